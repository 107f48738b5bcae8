from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ArchivesConfig(AppConfig):
    name = "agents.archives"

    def ready(self) -> None:
        from agents.archives import archiving, erasing, reading, retention
        from agents.erasure import registry
        from agents.jobs import kinds, runner
        from agents.threads import archived

        keeper = archived.Keeper(archiving.restore, reading.holding, reading.archived_messages)
        archived.KEEPERS.append(keeper)
        label = _("Tidying a thread")
        kinds.register(kinds.Kind(archiving.JOB, label, retention.tidy_thread, kinds.Queue.BULK))
        registry.HOLDERS.insert(0, erasing.HOLDER)  # The others must find what it brings out.
        runner.on_tidy.append(retention.go_round)
