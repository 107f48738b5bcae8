"""Erasure reaches an archive by taking its rows out first. The other holders then do as always.

So they are counted, and leave their tombstones, and nothing erased is left to be restored.
"""

from uuid import UUID

from django.db.models import Sum
from django.utils.translation import gettext_lazy as _

from agents.archives import moving
from agents.archives.models import Archive, Table
from agents.erasure.models import TargetType
from agents.erasure.registry import Holder, Plan
from agents.threads import archived
from agents.threads.models import Thread

_OWNERS: dict[str, str] = {TargetType.THREAD: "thread", TargetType.SUBJECT: "thread__subject"}


def _hide(plan: Plan) -> None:
    target = plan.target
    if target.type == TargetType.MESSAGE:
        threads = Thread.objects.filter(messages__in=plan.target_ids)
        archived.restore_with_copies(plan.actor, *threads.only("copy_of"))
    elif owner := _OWNERS.get(target.type):
        for archive in Archive.objects.filter(**{f"{owner}__in": plan.target_ids}):
            # Writes and pieces leave no tombstone, and need not come back only to be deleted.
            moving.unpack(archive, [Table.MESSAGES, Table.CHECKPOINTS])
            plan.counts["archives"] += 1


def _packed(workspace_id: UUID) -> dict[str, int]:
    archives = Archive.objects.filter(workspace_id=workspace_id)
    return {"messages": archives.aggregate(count=Sum("messages", default=0))["count"]}


HOLDER = Holder(
    hide=_hide,
    models=[],
    count_labels={"archives": _("Archives")},
    totals={"archives": Archive},
    packed=_packed,
)
