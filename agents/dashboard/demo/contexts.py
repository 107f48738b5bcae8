"""Contexts for the demo, made from its memory as an agent would ask for them."""

from typing import Any

from agents.access.actor import Actor
from agents.contexts.asking import Ask, Settings
from agents.contexts.feedback import give_feedback
from agents.contexts.making import make_context
from agents.contexts.models import Context
from agents.contexts.vocabulary import Verdict
from agents.memory.correct import Correction, correct
from agents.memory.models import Record

_TRAVEL = "You are the travel assistant of Acme Travel. Ask before you book anything."
_OFFICE = "Ты помощник аналитика. Отвечай коротко и по делу."


def load_contexts(agent: Actor, desk: Actor) -> None:
    def ask(query: str, settings: Settings, instructions: str = _TRAVEL, **where: Any) -> Context:
        asked = Ask(query=query, instructions=instructions, settings=settings, **where)
        return make_context(agent, asked)

    def judge(context: Context, words: str, verdict: str) -> None:
        if record := _used(context, words):
            give_feedback(agent, context.id, memory_id=record.id, verdict=verdict)

    tight = Settings(budget_tokens=1_400, reserve_tokens=200, max_turns=2, keep_tool_results=0)
    trip = ask("Which station does my train leave from?", tight, thread="lisbon-to-porto")
    judge(trip, "take trains", Verdict.HELPFUL)
    judge(trip, "in euros", Verdict.IRRELEVANT)
    if station := _used(trip, "Campanhã"):
        fix = Correction(fields={"statement": "Her nearest train station is Santa Apolónia"})
        correct(desk, station.id, version=station.version, correction=fix)

    usual = Settings(budget_tokens=2_000, reserve_tokens=400)
    ask("Did you report my suitcase to the airline?", usual, task="lost-suitcase")
    ask("When did I leave Bristol?", usual, subject="alice.sample")
    report = ask(
        "Когда сдавать квартальный отчёт?",
        usual,
        _OFFICE,
        thread="отчёт-за-квартал",
        scope="mayak/reports",
    )
    judge(report, "русский язык", Verdict.HELPFUL)
    judge(report, "до 5-го числа", Verdict.WRONG)


def _used(context: Context, words: str) -> Record | None:
    """What is recalled depends on the embedder, so a record may be missing."""
    uses = context.uses.filter(record__statement__contains=words).select_related("record")
    return next((use.record for use in uses), None)
