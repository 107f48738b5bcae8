from django.apps import AppConfig


class IntegrationsConfig(AppConfig):
    name = "agents.integrations"

    def ready(self) -> None:
        from agents.access import subjects
        from agents.erasure import registry
        from agents.integrations.store import following
        from agents.memory import documents, editing

        registry.HOLDERS.append(following.HOLDER)
        subjects.on_merge.append(following.move_items)
        editing.on_edited.append(following.index_changes)
        documents.locators.append(following.locate)
