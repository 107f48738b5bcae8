from django.apps import AppConfig


class MemoryConfig(AppConfig):
    name = "agents.memory"

    def ready(self) -> None:
        from agents.access import subjects
        from agents.erasure import registry
        from agents.erasure.models import TargetType
        from agents.memory import editing, erasing, evidence, merging, news
        from agents.threads import writing

        registry.HOLDERS.append(erasing.HOLDER)
        registry.LOCATORS[TargetType.MEMORY] = erasing.LOCATOR
        subjects.on_merge.append(merging.move_records)
        editing.on_edited.append(news.publish)
        writing.on_stored.append(evidence.link_late_messages)
