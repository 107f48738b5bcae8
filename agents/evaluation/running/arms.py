"""What each arm gives the model for a case. All of them use the product's own contexts."""

import time
from dataclasses import dataclass, field
from typing import Any

from django.utils.text import Truncator

from agents.access.actor import Actor
from agents.contexts import making
from agents.contexts.asking import Ask, Settings
from agents.contexts.meter import Meter
from agents.contexts.models import Context
from agents.contexts.sharing import BudgetTooSmall
from agents.contexts.vocabulary import ItemType, Section
from agents.core.errors import Conflict, Invalid, NotFound
from agents.evaluation.metrics import Measures, Metric
from agents.evaluation.options import Options
from agents.evaluation.running import oracle, shown
from agents.evaluation.running.past import Past
from agents.evaluation.running.shown import Piece
from agents.evaluation.suite import Case
from agents.evaluation.vocabulary import Arm
from agents.memory.reading import visible_records

_KEPT = ("messages", "origins", "sections", "included", "dropped", "more_dropped", "tokens")
_UNSAID_CHARS = 300
_ORACLE_SHARE = 0.8  # of the room that the instructions and the question leave
_warm: set[Arm] = set()


@dataclass(frozen=True, kw_only=True)
class Given:
    kept: dict[str, Any]  # a context's `_KEPT` fields and `unsaid` or, with none, the `problem`
    pieces: list[Piece] = field(default_factory=list)
    has_relevant: bool | None = None  # None for an arm that does not search
    costs: Measures = field(default_factory=dict)

    @property
    def messages(self) -> list[dict[str, Any]]:
        return list(self.kept.get("messages", []))


def give(
    agent: Actor, arm: Arm, case: Case, past: Past, options: Options, instructions: str
) -> Given:
    """It stores nothing, so no question can be recalled for a later one."""
    settings = Settings(
        budget_tokens=options.budget_tokens,
        max_turns=options.max_turns,
        limit=options.limit if arm == Arm.MEMORY else 0,
        rerank=options.rerank,
    )
    handed: list[Piece] = []
    if arm == Arm.ORACLE:
        meter = Meter(settings.tokenizer, settings.room)
        room = settings.room - meter.system(instructions) - meter.system(case.question)
        evidence, handed = oracle.evidence_for(case, past, meter, int(_ORACLE_SHARE * room))
        instructions = f"{instructions}\n\n{evidence}".strip()
    asked_on = case.moment(past.now)
    ask = Ask(
        query=case.question,
        instructions=instructions,
        subject=case.subject,
        scope=case.scope,
        thread=case.thread or None,
        task=case.task or None,
        settings=settings,
        today=asked_on.date() if asked_on else None,
        with_summary=arm in (Arm.SUMMARY, Arm.MEMORY),
        with_memory=arm == Arm.MEMORY,
    )
    try:
        context, seconds = _timed(agent, arm, ask)
    except (BudgetTooSmall, Conflict, Invalid, NotFound) as refusal:
        return Given(kept={"problem": refusal.detail})
    tokens = {section["name"]: section["tokens"] for section in context.sections}
    return Given(
        kept={name: getattr(context, name) for name in _KEPT}
        | {"unsaid": _dropped_statements(agent, context)},
        pieces=[*handed, *shown.pieces_of(context, past.lengths)],
        has_relevant=context.relevant if arm == Arm.MEMORY else None,
        costs={
            Metric.CONTEXT_MS: 1000 * seconds,
            Metric.CONTEXT_TOKENS: context.tokens,
            Metric.SUMMARY_TOKENS: tokens.get(Section.SUMMARY, 0),
        },
    )


def _dropped_statements(agent: Actor, context: Context) -> dict[str, str]:
    """The statements of the dropped records, by id. They go with the scratch workspace."""
    ids = [entry["id"] for entry in context.dropped if entry["type"] == ItemType.MEMORY]
    rows = visible_records(agent).filter(id__in=ids).values_list("id", "statement")
    return {str(id): Truncator(statement).chars(_UNSAID_CHARS) for id, statement in rows}


def _timed(agent: Actor, arm: Arm, ask: Ask) -> tuple[Context, float]:
    """A process's first context loads vocabularies and models, which is no cost of its arm."""
    if arm not in _warm:
        making.preview(agent, ask)
        _warm.add(arm)
    began = time.perf_counter()
    return making.preview(agent, ask), time.perf_counter() - began
