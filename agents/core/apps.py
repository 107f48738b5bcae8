from django.apps import AppConfig
from django.db.models.signals import pre_migrate


class CoreConfig(AppConfig):
    name = "agents.core"

    def ready(self) -> None:
        from agents.core.migrating import join_additions

        pre_migrate.connect(join_additions, sender=self)
