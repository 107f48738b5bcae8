"""An export is a copy, so whatever erases a part of it withdraws it whole."""

import time
from datetime import UTC, datetime, timedelta
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.erasure.models import TargetType
from agents.erasure.registry import Holder, Plan
from agents.erasure.tombstones import bury
from agents.jobs.kinds import Progress
from agents.memory.models import Record
from agents.threads.models import Thread
from agents.transfer.exporting import discarding
from agents.transfer.exporting.vocabulary import Format, Reason, Status
from agents.transfer.models import Export, ExportFile

_CLOCKS_DIFFER_BY = timedelta(minutes=1)  # at most, between the web process and a worker


def follow_merge(actor: Actor, source: Subject, target: Subject) -> None:
    exports = Export.objects.filter(subject=source)
    # One that has not started must not come to export the target, which nobody asked for.
    exports.filter(state=Status.QUEUED).update(state=Status.WITHDRAWN, cause=Reason.MOVED)
    _disown(actor.workspace_id, exports)
    exports.update(subject=target)


def follow_thread(thread: Thread, previous: UUID | None) -> None:
    """The thread's erasure would look for its copies under the new subject."""
    if previous and previous != thread.subject_id:
        _disown(thread.workspace_id, Export.objects.filter(subject=previous, format=Format.ARCHIVE))


def _disown(workspace_id: UUID, exports: QuerySet[Export]) -> None:
    files = ExportFile.objects.filter(export__in=exports)
    discarding.discard(workspace_id, files)
    files.update(export=None)  # So any erasure deletes them, whoever it is about.
    _withdraw(exports, Reason.MOVED)


def _hide(plan: Plan) -> None:
    workspace_id = plan.actor.workspace_id
    exports = Export.objects.filter(workspace_id=workspace_id)
    files = ExportFile.objects.filter(workspace_id=workspace_id)
    touched = exports.none()
    if files.exists():
        touched = exports.filter(_touched_by(plan)).exclude(_older_than_all_of(plan))
    files.filter(Q(export__in=touched) | Q(export=None)).update(
        erasure_id=plan.id, is_discarded=True
    )
    plan.counts["exports"] = _withdraw(touched, Reason.ERASED)
    if plan.target.type == TargetType.SUBJECT:
        theirs = exports.filter(subject__in=plan.target_ids)
        ids = list(theirs.values_list("id", flat=True))
        plan.touched.update(ids)
        bury(plan, ((id, plan.target.id) for id in ids))
        theirs.delete()


def _touched_by(plan: Plan) -> Q:
    """A record can rest on another subject's message, or on a shared record."""
    target = plan.target
    records = Record.with_hidden.filter(id__in=plan.touched)
    owners = set(records.values_list("subject_id", flat=True).distinct())
    if target.type == TargetType.SUBJECT:
        owners |= plan.target_ids
    whole = Q(subject=None)
    archives = Q(format=Format.ARCHIVE)
    if target.subject_id:
        archives &= whole | Q(subject__in=plan.subject_ids)
    return archives | whole | Q(subject__in=owners - {None}) if owners else archives


def _older_than_all_of(plan: Plan) -> Q:
    """By the time in each id. One that is a hash, or lies in the future, tells nothing."""
    ids = {plan.target.id, *plan.touched}
    seconds = [(id.int >> 80) / 1000 if id.version == 7 else 0 for id in ids]
    oldest = min(seconds) if max(seconds) <= time.time() else 0
    return Q(finished_at__lt=datetime.fromtimestamp(oldest, UTC) - _CLOCKS_DIFFER_BY)


def _withdraw(exports: QuerySet[Export], reason: Reason) -> int:
    """One that has not started holds nothing yet."""
    holding = exports.filter(state__in=[Status.RUNNING, Status.READY])
    return holding.filter(expires_at__gt=timezone.now()).update(
        state=Status.WITHDRAWN, cause=reason, size=0, sha256="", counts={}
    )


def _release(erasure_ids: list[UUID]) -> Progress:
    return discarding.delete(ExportFile.with_hidden.filter(erasure_id__in=erasure_ids))


HOLDER = Holder(
    hide=_hide, models=[ExportFile], count_labels={"exports": _("Exports")}, release=_release
)
