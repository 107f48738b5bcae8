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
    """Whole turns, with no gap between them and the request. Only the newest may be abridged."""
    kept: list[Turn] = []
    for turn in reversed(turns):
        if cost(flat(turn), meter) > room:
            if cost(flat(least(step, meter) for step in turn), meter) > room:
                if not kept and (abridged := _abridged(turn, meter, room)):
                    kept.append(abridged)
                break
            turn = _filled(turn, meter, room, _EARLIER_RESULT_TOKENS)
        room -= cost(flat(turn), meter)
        kept.append(turn)
    return kept[::-1]


def _abridged(turn: Turn, meter: Meter, room: int) -> Turn | None:
    """The request mostly refers to the turn before it, so part of that is better than none."""
    lines = flat(turn)
    chosen = [
        line
        if line.is_result
        else min(line, line.excerpt(meter, _LEAST_EXCERPT_TOKENS), key=lambda f: f.cost(meter))
        for line in least(lines, meter)
    ]
    if (spare := room - cost(chosen, meter)) < 0:
        return None
    _grow(lines, chosen, meter, spare, spare)
    remaining = iter(chosen)
    return [[next(remaining) for _line in step] for step in turn]


def _filled(steps: Sequence[Step], meter: Meter, room: int, most: int) -> list[Step]:
    """The newest results get the room first, and those of one step share it evenly."""
    filled = [least(step, meter) for step in steps]
    room -= cost(flat(filled), meter)
    for step, chosen in zip(reversed(steps), reversed(filled), strict=True):
        room = _grow(step, chosen, meter, room, most)
    return filled


def _grow(lines: Sequence[Line], chosen: list[Line], meter: Meter, room: int, most: int) -> int:
    """Shares the room evenly among the shortened forms in `chosen`, and gives what is left."""
    shortened = [n for n, line in enumerate(lines) if chosen[n] is not line]
    shortened.sort(key=lambda n: lines[n].cost(meter))
    for done, n in enumerate(shortened):
        before = chosen[n].cost(meter)
        share = before + min(room // (len(shortened) - done), most)
        chosen[n] = _within(lines[n], meter, share) or chosen[n]
        room -= chosen[n].cost(meter) - before
    return room


def _within(line: Line, meter: Meter, room: int) -> Line | None:
    if line.cost(meter) <= room:
        return line
    most = room - line.excerpt(meter, 0).cost(meter)
    while most >= _LEAST_EXCERPT_TOKENS:
        excerpt = line.excerpt(meter, most)
        if (excess := excerpt.cost(meter) - room) <= 0:
            return excerpt
        most = max(most - excess, most // 2)
    return None
