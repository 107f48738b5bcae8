from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class ExecutionConfig(AppConfig):
    name = "agents.execution"

    def ready(self) -> None:
        from agents.access import subjects
        from agents.erasure import registry
        from agents.execution import belonging, erasing
        from agents.execution.artifacts import erasing as files
        from agents.execution.artifacts import uploading
        from agents.execution.checks import running
        from agents.execution.operations import changing, leases
        from agents.jobs import kinds, runner
        from agents.threads import writing

        label = _("Check of an operation")
        kinds.register(kinds.Kind(changing.CHECK_JOB, label, running.run, kinds.Queue.OUTBOUND))
        runner.on_sweep += [leases.end_overdue, running.queue_due]
        runner.on_tidy.append(uploading.discard_stale)
        registry.HOLDERS.append(erasing.HOLDER)
        registry.LOCATORS.update(erasing.LOCATORS)
        subjects.on_merge += [belonging.follow_merge, files.move_uploads]
        writing.on_assigned.append(belonging.follow_thread)
