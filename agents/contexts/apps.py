from django.apps import AppConfig


class ContextsConfig(AppConfig):
    name = "agents.contexts"

    def ready(self) -> None:
        from agents.access import subjects
        from agents.contexts import erasing, unstored, upkeep
        from agents.erasure import registry
        from agents.erasure.models import TargetType
        from agents.jobs import runner
        from agents.threads import writing

        registry.HOLDERS.append(erasing.HOLDER)
        registry.LOCATORS[TargetType.THREAD] = unstored.LOCATOR
        registry.LOCATORS[TargetType.CONTEXT] = erasing.LOCATOR
        subjects.on_merge.append(upkeep.follow_merge)
        writing.on_assigned.append(upkeep.follow_thread)
        runner.on_tidy.append(upkeep.delete_old)
