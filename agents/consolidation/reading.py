"""Reading the log of runs. A decision's words are read from its message, as that now stands."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Case, F, Q, QuerySet, When
from django.db.models.functions import Least, Substr

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.consolidation.models import Decision, Run
from agents.consolidation.vocabulary import Outcome, Skipped
from agents.core import limits
from agents.core.errors import NotFound
from agents.memory.describe import Memory, describe
from agents.memory.reading import visible_records

WORDS_SHOWN = 500
_NOT_SHOWN = [Skipped.SECRET, Skipped.ERASED, Skipped.PAUSED, Skipped.EXCLUDED]


@dataclass(frozen=True)
class Harvest:
    runs: list[Run]
    memories: list[Memory]


def list_runs(
    actor: Actor,
    *,
    subject: str | None = None,
    thread: str | None = None,
    status: str | None = None,
    changed: bool | None = None,
) -> QuerySet[Run]:
    """Newest first. `changed` picks those that did more than skip."""
    actor.require(Right.INSPECT)
    wanted = {"subject__name": subject, "thread__name": thread, "status": status}
    runs = actor.narrow(Run.objects.filter(**{k: v for k, v in wanted.items() if v is not None}))
    if changed is not None:
        kept = Q(counts__has_any_keys=[o for o in Outcome.values if o != Outcome.SKIPPED])
        runs = runs.filter(kept if changed else ~kept)
    return runs.select_related("subject", "thread").order_by("-id")


def get_run(actor: Actor, run_id: UUID) -> Run:
    if run := list_runs(actor).filter(id=run_id).first():
        return run
    raise NotFound


def list_decisions(actor: Actor, run_id: UUID) -> QuerySet[Decision]:
    """In the order in which the words were said. Each has its `words` and `message_name`."""
    words = Substr("message__text", F("start") + 1, Least(F("stop") - F("start"), WORDS_SHOWN))
    is_shown = ~Q(reason__in=_NOT_SHOWN) & Q(message__withheld=False)
    decisions = standing_decisions().filter(run=get_run(actor, run_id)).order_by("id")
    return decisions.annotate(
        words=Case(When(is_shown, then=words)), message_name=F("message__name")
    )


def harvest_of_messages(actor: Actor, message_ids: Sequence[UUID]) -> Harvest:
    decisions = standing_decisions().filter(message__in=message_ids)
    return _harvest(actor, list_runs(actor).filter(id__in=decisions.values("run_id")), decisions)


def harvest_of_runs(actor: Actor, runs: QuerySet[Run]) -> Harvest:
    return _harvest(actor, runs, standing_decisions().filter(run__in=runs))


def _harvest(actor: Actor, runs: QuerySet[Run], decisions: QuerySet[Decision]) -> Harvest:
    kept = decisions.exclude(outcome__in=[Outcome.SKIPPED, Outcome.OVERRULED])
    records = visible_records(actor).filter(id__in=kept.values("record_id")).order_by("id")
    return Harvest(
        runs=list(runs.order_by("id")[: limits.PAGE_SIZE_MAX]),
        memories=describe(actor, list(records[: limits.PAGE_SIZE_MAX])),
    )


def standing_decisions() -> QuerySet[Decision]:
    return Decision.objects.filter(message__erasure_id=None, record__erasure_id=None)
