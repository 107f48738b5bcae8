"""Runs follow their subject and their thread, go when those are erased, and are kept for a time."""

from contextlib import suppress
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.access import locks
from agents.access.actor import Actor
from agents.access.models import Subject
from agents.consolidation import runs
from agents.consolidation.models import Run
from agents.core import limits
from agents.core.errors import WorkspaceErased
from agents.erasure.models import TargetType
from agents.erasure.registry import Holder, Plan
from agents.threads.models import Thread

_BATCH = 200
_BATCHES = 200


def follow_merge(actor: Actor, source: Subject, target: Subject) -> None:
    logged = Run.with_hidden.filter(subject=source)
    runs.fail_running(logged, "Its subject was merged into another.")
    logged.update(subject=target)


def follow_thread(thread: Thread, previous: UUID | None) -> None:
    """A run that joins one subject's records to another's conversation can be neither's."""
    if previous != thread.subject_id:
        Run.objects.filter(thread=thread).only("id").delete()


def delete_old() -> None:
    runs.fail_lost(Run.objects.all())
    long_ago = timezone.now() - limits.RUN_LIFETIME
    old = Run.objects.filter(started_at__lt=long_ago, workspace__erasure_id=None)
    for _batch in range(_BATCHES):
        if (oldest := old.order_by("started_at").only("workspace_id").first()) is None:
            return
        with suppress(WorkspaceErased), transaction.atomic():
            locks.join_writers(oldest.workspace_id)  # An erasure meets these rows in another order.
            ids = old.filter(workspace_id=oldest.workspace_id).values_list("id", flat=True)
            old.filter(id__in=list(ids[:_BATCH])).only("id").delete()


def _hide(plan: Plan) -> None:
    owner = {TargetType.SUBJECT.value: "subject", TargetType.THREAD.value: "thread"}
    if column := owner.get(plan.target.type):
        logged = Run.objects.filter(**{f"{column}__in": plan.target_ids})
        runs.fail_running(logged, "")  # The subject's other threads need not wait for it.
        plan.touched.update(logged.values_list("id", flat=True))
        plan.counts["runs"] = logged.update(erasure_id=plan.id)


HOLDER = Holder(
    hide=_hide, models=[Run], count_labels={"runs": _("Consolidation runs")}, totals={"runs": Run}
)
