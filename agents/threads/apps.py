from django.apps import AppConfig


class ThreadsConfig(AppConfig):
    name = "agents.threads"

    def ready(self) -> None:
        from agents.access import subjects
        from agents.erasure import registry
        from agents.threads import erasing, withholding, writing

        registry.HOLDERS.append(erasing.HOLDER)
        registry.LOCATORS.update(erasing.LOCATORS)
        writing.on_assigned.append(withholding.after_assigning)
        subjects.on_merge.append(writing.move_threads)
