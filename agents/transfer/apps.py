from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class TransferConfig(AppConfig):
    name = "agents.transfer"

    def ready(self) -> None:
        from agents.access import subjects
        from agents.erasure import registry
        from agents.jobs import kinds, runner
        from agents.transfer.exporting import wiring
        from agents.transfer.importing import applying, erasing, lifecycle, staging

        label, bulk = _("Reading a file to import"), kinds.Queue.BULK
        kinds.register(kinds.Kind(lifecycle.READ_JOB, label, staging.run, bulk, is_unbroken=True))
        kinds.register(kinds.Kind(lifecycle.WORK_JOB, _("Importing"), applying.run, bulk))
        runner.on_tidy.append(lifecycle.tidy)
        registry.HOLDERS.append(erasing.HOLDER)
        subjects.on_merge.append(erasing.follow_merge)
        wiring.connect()
