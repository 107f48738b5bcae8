"""Where a record was used, for its own page and for the news of its correction."""

from dataclasses import dataclass

from django.urls import reverse
from django.utils.translation import ngettext

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.contexts import reading
from agents.contexts.models import Context
from agents.dashboard.contexts.items import Wording, wording, wordings
from agents.dashboard.counting import capped_count
from agents.dashboard.visit import Link
from agents.memory.models import Record

_SHOWN = 5


@dataclass(frozen=True)
class Row:
    context: Context
    wording: Wording | None  # of the version that was used


@dataclass(frozen=True)
class Usage:
    latest: list[Row]
    total: int
    wrong: int
    wording: Wording  # as it is now


def usage_of(actor: Actor, record: Record) -> Usage | None:
    """None for someone who may see no contexts."""
    if not actor.may(Right.INSPECT):
        return None
    contexts = reading.list_contexts(actor, memory_id=record.id)
    found = list(contexts[: _SHOWN + 1])
    total, wrong = len(found), sum(vars(context)["outdated"] for context in found)
    if total > _SHOWN:
        misled = reading.list_contexts(actor, memory_id=record.id, outdated=True)
        total, wrong = capped_count(contexts), capped_count(misled)
    latest = [(context, vars(context)["used_version"]) for context in found[:_SHOWN]]
    then = wordings((record.id, version) for _context, version in latest)
    rows = [Row(context, then.get((record.id, version))) for context, version in latest]
    return Usage(rows, total, wrong, wording(record))


def aftermath_of(actor: Actor, old: Record) -> Link | None:
    """A link to the contexts that were given the value of `old`, which proved wrong."""
    if not actor.may(Right.INSPECT):
        return None
    count = reading.count_misled(actor, old)
    aftermath = ngettext(
        "%(count)s earlier context had the old value.",
        "%(count)s earlier contexts had the old value.",
        count,
    )
    url = reverse("contexts", query={"memory": str(old.id), "outdated": 1})
    return Link(aftermath % {"count": count}, url) if count else None
