"""A run in words: what each stage did, and what came of each message."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from uuid import UUID

from django.db.models import Count
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django_stubs_ext import StrOrPromise

from agents.access.actor import Actor
from agents.consolidation import capture, reading
from agents.consolidation.models import Decision, Run
from agents.consolidation.vocabulary import Outcome, RunStatus, Skipped, Stage
from agents.dashboard.cards import Card, cards_for, message_url
from agents.memory.reading import visible_records
from agents.recall.models import NO_SPACE, Passage

_TONES: dict[str, str] = {
    Outcome.CREATED: "good",
    Outcome.SUPERSEDED: "good",
    Outcome.DISPUTED: "warn",
    Outcome.PROPOSED: "accent",
}
_UNWRITTEN = (Outcome.SKIPPED, Outcome.OVERRULED)


@dataclass(frozen=True)
class Tally:
    label: StrOrPromise
    count: int
    tone: str = ""


@dataclass(frozen=True)
class Step:
    stage: Stage
    state: str  # done, failed, running or unreached
    headline: str = ""
    details: list[Tally] = field(default_factory=list)


@dataclass(frozen=True)
class Line:
    decision: Decision
    tone: str
    card: Card | None
    other: Card | None


@dataclass(frozen=True)
class Said:
    """The decisions on one message, or on none if the run derived something."""

    url: str
    lines: list[Line]


@dataclass(frozen=True)
class Backlog:
    messages: int
    ownerless: int  # in threads with no subject


def backlog(actor: Actor) -> Backlog:
    waiting = capture.waiting().filter(workspace_id=actor.workspace_id)
    return Backlog(
        waiting.exclude(thread__subject=None).count(),
        waiting.filter(thread__subject=None).count(),
    )


def tally(run: Run) -> list[Tally]:
    found = [outcome for outcome in Outcome if outcome in run.counts]
    found.sort(key=lambda outcome: outcome == Outcome.SKIPPED)
    return [Tally(o.label, run.counts[o], _TONES.get(o, "")) for o in found]


def steps(run: Run) -> list[Step]:
    if run.status == RunStatus.SUCCEEDED:
        done = _done(run)
        return done if run.thread_id else done[-3:]  # A derivation reads no messages.
    stages = list(Stage)
    reached = stages.index(Stage(run.stage))
    states = ["done"] * reached + [run.status] + ["unreached"] * (len(stages) - reached - 1)
    headlines = {Stage.CAPTURE: _messages(run.messages)} if run.messages else {}
    return [Step(s, state, headlines.get(s, "")) for s, state in zip(stages, states, strict=True)]


def passages(actor: Actor, run: Run, decisions: Sequence[Decision]) -> list[Said]:
    ids = {id for decision in decisions for id in (decision.record_id, decision.other_id) if id}
    records = list(visible_records(actor).filter(id__in=ids))
    cards: dict[UUID | None, Card] = {card.record.id: card for card in cards_for(actor, records)}
    return [
        Said(
            message_url(run.thread_id, message_id) if run.thread_id and message_id else "",
            [
                Line(d, _TONES.get(d.outcome, ""), cards.get(d.record_id), cards.get(d.other_id))
                for d in on_it
            ],
        )
        for message_id, on_it in groupby(decisions, lambda decision: decision.message_id)
    ]


def _done(run: Run) -> list[Step]:
    decisions = reading.standing_decisions().filter(run=run)
    skipped: Counter[str] = Counter()
    dropped: Counter[str] = Counter()
    found: Counter[bool] = Counter()
    for reason, by_model, n in decisions.values_list("reason", "by_model").annotate(Count("id")):
        if not reason:
            found[by_model] += n
        else:
            (dropped if by_model else skipped)[reason] += n
    kept = decisions.exclude(outcome__in=_UNWRITTEN).values("record_id").distinct()
    indexed = Passage.objects.filter(record__in=kept).values("record_id").distinct()
    by = [Tally(_("By the rules"), found[False]), Tally(_("By the model"), found[True])]
    told = {
        Stage.CAPTURE: (_messages(run.messages), []),
        Stage.SELECT: (_("Skipped: %(count)d") % {"count": skipped.total()}, _reasons(skipped)),
        Stage.EXTRACT: (
            _("Found: %(count)d") % {"count": found.total()},
            [*by, *_reasons(dropped)] if run.model else [],
        ),
        Stage.RECONCILE: ("", [t for t in tally(run) if t.label != Outcome.SKIPPED.label]),
        Stage.WRITE: (_memories(kept.count()), []),
        Stage.INDEX: (
            _("Searchable: %(count)d") % {"count": indexed.count()},
            [Tally(_("Also by meaning"), n)]
            if (n := indexed.exclude(space=NO_SPACE).count())
            else [],
        ),
    }
    return [Step(stage, "done", *told[stage]) for stage in Stage]


def _reasons(counted: Counter[str]) -> list[Tally]:
    return [Tally(Skipped(reason).label, count) for reason, count in counted.most_common()]


def _messages(count: int) -> str:
    return ngettext("%(count)d message", "%(count)d messages", count) % {"count": count}


def _memories(count: int) -> str:
    return ngettext("%(count)d memory", "%(count)d memories", count) % {"count": count}
