"""Chooses as much of the conversation as fits. A call and its results stay or go together."""

from collections.abc import Iterable, Sequence

from agents.contexts.dialogue import Step, Turn
from agents.contexts.lines import Line
from agents.contexts.meter import Meter

_EARLIER_RESULT_TOKENS = 300  # of each result, in an earlier turn that does not fit as it is
_LEAST_EXCERPT_TOKENS = 20


def cost(lines: Iterable[Line], meter: Meter) -> int:
    return sum(line.cost(meter) for line in lines)


def flat(steps: Iterable[Step]) -> list[Line]:
    return [line for step in steps for line in step]


def least(step: Step, meter: Meter) -> Step:
    """With its results cleared, unless they are shorter than the words that say so."""
    return [
        min(line, line.cleared(), key=lambda form: form.cost(meter))
        if line.is_result and line.whole
        else line
        for line in step
    ]


def latest_steps(steps: Sequence[Step], meter: Meter, room: int) -> list[Step]:
    """A model that forgets a call may make it again, so results shrink before a call goes."""
    kept, left = 0, room
    for step in reversed(steps):
        left -= cost(least(step, meter), meter)
        if left < 0:
            break
        kept += 1
    return _filled(steps[len(steps) - kept :], meter, room, room)


def latest_turns(turns: Sequence[Turn], meter: Meter, room: int) -> list[Turn]:
    """Whole turns, with no gap between them and the request."""
    kept = []
    for turn in reversed(turns):
        if cost(flat(turn), meter) > room:
            if cost(flat(least(step, meter) for step in turn), meter) > room:
                break
            turn = _filled(turn, meter, room, _EARLIER_RESULT_TOKENS)
        room -= cost(flat(turn), meter)
        kept.append(turn)
    return kept[::-1]


def _filled(steps: Sequence[Step], meter: Meter, room: int, most: int) -> list[Step]:
    """The newest results get the room first, and those of one step share it evenly."""
    filled = [least(step, meter) for step in steps]
    room -= cost(flat(filled), meter)
    for step, chosen in zip(reversed(steps), reversed(filled), strict=True):
        cleared = [n for n, line in enumerate(step) if chosen[n] is not line]
        cleared.sort(key=lambda n: step[n].cost(meter))
        for done, n in enumerate(cleared):
            before = chosen[n].cost(meter)
            share = before + min(room // (len(cleared) - done), most)
            chosen[n] = _within(step[n], meter, share) or chosen[n]
            room -= chosen[n].cost(meter) - before
    return filled


def _within(result: Line, meter: Meter, room: int) -> Line | None:
    if result.cost(meter) <= room:
        return result
    most = room - result.excerpt(meter, 0).cost(meter)
    while most >= _LEAST_EXCERPT_TOKENS:
        excerpt = result.excerpt(meter, most)
        if (excess := excerpt.cost(meter) - room) <= 0:
            return excerpt
        most -= excess
    return None
