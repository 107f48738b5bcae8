from django.apps import AppConfig


class CheckpointsConfig(AppConfig):
    name = "agents.checkpoints"

    def ready(self) -> None:
        from agents.checkpoints import erasing
        from agents.erasure import registry

        registry.HOLDERS.append(erasing.HOLDER)
