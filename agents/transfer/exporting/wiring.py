"""What exporting adds to the earlier apps when Django starts."""

from django.utils.translation import pgettext_lazy

from agents.access import subjects
from agents.erasure import registry
from agents.jobs import kinds, runner
from agents.threads import writing
from agents.transfer.exporting import discarding, erasing, job, requesting
from agents.transfer.importing import undoing
from agents.transfer.markdown import correcting


def connect() -> None:
    making, deleting = pgettext_lazy("job", "Export"), pgettext_lazy("job", "Deleting exports")
    kinds.register(kinds.Kind(requesting.JOB, making, job.run, kinds.Queue.BULK, is_unbroken=True))
    kinds.register(kinds.Kind(discarding.JOB, deleting, discarding.run, kinds.Queue.QUICK))
    runner.on_tidy.append(discarding.discard_expired)
    registry.HOLDERS.append(erasing.HOLDER)
    subjects.on_merge.append(erasing.follow_merge)
    writing.on_assigned.append(erasing.follow_thread)
    undoing.UNDOERS[correcting.CORRECTION] = correcting.take_back
