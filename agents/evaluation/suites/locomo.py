"""LoCoMo, by Maharana et al. (github.com/snap-research/locomo): two people talk over months."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Literal

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from agents.core import limits
from agents.evaluation.suite import Case, Clue, Line, Say, Step
from agents.evaluation.suites.fields import Fields, quoted, refusal, taken
from agents.evaluation.suites.published import Benchmark, moment

_Roles = Mapping[str, Literal["user", "assistant"]]  # by speaker

_CATEGORIES = {
    "1": "multi-hop",
    "2": "temporal",
    "3": "open-domain",
    "4": "single-hop",
    "5": "adversarial",
}
_UNANSWERABLE = "adversarial"
_SESSION = re.compile(r"session_([0-9]{1,6})")
_TURN = re.compile(r"D:?([0-9]{1,6}):([0-9]{1,6})")
_TIME = "%I:%M %p on %d %B, %Y"


def turn_ids(cited: str) -> list[str]:
    """Some citations are malformed: "D8:6; D9:17", "D:11:26", "D30:05"."""
    return [f"D{int(session)}:{int(turn)}" for session, turn in _TURN.findall(cited)]


def _steps(row: Fields, id: str) -> Iterator[Step]:
    talk = row.inner("conversation")
    threads: dict[str, str] = {}  # by the id of a turn
    sessions = list(_sessions(talk, threads))
    if not sessions:
        raise refusal(talk.where, _("It has no messages."))
    yield from sessions
    asked_at = max(session.at for session in sessions if session.at) + timedelta(days=1)
    for number, asked in enumerate(row.each("qa", _("question %(number)d")), start=1):
        yield _case(asked, f"{id}-{number}", threads, sessions[-1].thread, asked_at)


def _sessions(talk: Fields, threads: dict[str, str]) -> Iterator[Say]:
    talk.require("speaker_a", "speaker_b")
    roles: _Roles = {talk.name("speaker_b"): "assistant", talk.name("speaker_a"): "user"}
    numbers = [found[1] for key in talk.given if (found := _SESSION.fullmatch(key))]
    for number in sorted(numbers, key=int):
        key, thread, lines = f"session_{number}", f"session-{number}", []
        for turn in talk.each(key, f"{quoted(key)}, " + _("message %(number)d")):
            lines.append(line := _line(turn, roles))
            if line.id in threads:
                raise turn.refuse("dia_id", taken(line.id))
            threads[line.id] = thread
        if lines:
            yield Say(thread=thread, lines=lines, at=moment(talk, f"{key}_date_time", _TIME))


def _line(turn: Fields, roles: _Roles) -> Line:
    turn.require("dia_id")
    speaker, caption = turn.choice("speaker", roles), turn.text("blip_caption")
    if not caption and "text" not in turn:
        turn.require("text")
    return Line(
        id=turn.name("dia_id"),
        role=roles[speaker],
        name=speaker,
        text=turn.text("text") + (f"\n[Photo: {caption}]" if caption else ""),
    )


def _case(asked: Fields, id: str, threads: Mapping[str, str], thread: str, at: datetime) -> Case:
    """What an unanswerable question cites is the turn that it twists, and so no evidence."""
    asked.require("question")
    category = asked.text("category", limits.LABEL_CHARS)
    category = _CATEGORIES.get(category.removesuffix(".0"), category)
    abstain = category == _UNANSWERABLE
    if not abstain:
        asked.require("answer")
    cited = [] if abstain else asked.texts("evidence")
    turns = dict.fromkeys(turn for one in cited for turn in (one, *turn_ids(one)))
    return Case(
        id=id,
        question=asked.text("question", limits.CONTEXT_GIVEN_CHARS),
        category=category,
        thread=thread,
        at=at,
        answer="" if abstain else asked.text("answer"),
        abstain=abstain,
        evidence=[Clue(thread=threads[turn], message=turn) for turn in turns if turn in threads],
    )


BENCHMARK = Benchmark(
    format="locomo",
    marks=frozenset({"conversation", "qa"}),
    id_key="sample_id",
    steps_of=_steps,
    notice=gettext_noop(
        "LoCoMo and its labels are by Maharana et al. (2024), under CC BY-NC 4.0. The first "
        "speaker is the user, and a photo is its caption. Questions of category 5 are to be "
        "abstained on. The figures are not those of its own scoring."
    ),
)
