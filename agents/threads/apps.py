from django.apps import AppConfig


class ThreadsConfig(AppConfig):
    name = "agents.threads"

    def ready(self) -> None:
        from agents.access import subjects
        from agents.erasure import registry
        from agents.threads import erasing, writing

        registry.HOLDERS.append(erasing.HOLDER)
        registry.LOCATORS.update(erasing.LOCATORS)
        subjects.on_merge.append(writing.move_threads)
