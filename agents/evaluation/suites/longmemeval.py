"""LongMemEval, by Wu et al. (github.com/xiaowu0162/LongMemEval): a history for each question."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from agents.core import limits
from agents.evaluation.suite import Case, Clue, Line, Say, Step
from agents.evaluation.suites.fields import Fields
from agents.evaluation.suites.published import Benchmark, moment, require_as_many

_SESSIONS, _DATES = "haystack_sessions", "haystack_dates"
_TIME = "%Y/%m/%d (%a) %H:%M"
_UNANSWERABLE = "_abs"
_WITH_RUBRIC = "single-session-preference"


def _steps(row: Fields, id: str) -> Iterator[Step]:
    row.require("question", "answer")
    sessions = sorted(_sessions(row), key=lambda session: session[0])
    if not sessions:
        raise row.refuse(_SESSIONS, _("It has no messages."))
    yield from (said for _at, said, _clues in sessions)
    last_at, last, _clues = sessions[-1]
    is_dated, abstain = "question_date" in row, id.endswith(_UNANSWERABLE)
    category = row.text("question_type", limits.LABEL_CHARS)
    yield Case(
        id=id,
        question=row.text("question", limits.CONTEXT_GIVEN_CHARS),
        category=category,
        thread=last.thread,
        at=moment(row, "question_date", _TIME) if is_dated else last_at + timedelta(days=1),
        answer=row.text("answer"),
        is_rubric=category == _WITH_RUBRIC and not abstain,
        abstain=abstain,
        evidence=[] if abstain else [clue for _at, _said, clues in sessions for clue in clues],
    )


def _sessions(row: Fields) -> Iterator[tuple[datetime, Say, list[Clue]]]:
    """Named by their place in the file: its own ids repeat, and tell which hold the answer."""
    require_as_many(row, _DATES, _SESSIONS)
    session_label, turn_label = _("session %(number)d"), _("message %(number)d")
    for index, (date, turns) in enumerate(
        zip(row.items(_DATES), row.items(_SESSIONS), strict=True)
    ):
        where = (*row.where, session_label % {"number": index + 1})
        session = Fields({_DATES: date, _SESSIONS: turns}, where)
        thread, lines, clues = f"session-{index}", [], []
        for place, turn in enumerate(session.each(_SESSIONS, turn_label)):
            role = turn.choice("role", ("user", "assistant"))
            lines.append(Line(id=str(place), role=role, text=turn.text("content")))
            if turn.flag("has_answer"):
                clues.append(Clue(thread=thread, message=str(place)))
        if lines:
            at = moment(session, _DATES, _TIME)
            yield at, Say(thread=thread, lines=lines, at=at), clues


BENCHMARK = Benchmark(
    format="longmemeval",
    marks=frozenset({_SESSIONS}),
    id_key="question_id",
    steps_of=_steps,
    notice=gettext_noop(
        "LongMemEval and its labels are by Wu et al. (2024), under the MIT licence. To compare "
        "with published figures, give the hypothesis file to its own judge."
    ),
)
