"""Shares the budget among the sections.

What is required comes off the top. Each of the others then has a share, so that none starves
another, and room that one leaves goes to the next.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from agents.contexts import window
from agents.contexts.asking import Ask
from agents.contexts.block import Block
from agents.contexts.dialogue import Dialogue, Step, Turn
from agents.contexts.lines import Line
from agents.contexts.meter import PER_REPLY, Meter
from agents.contexts.profile import Profile
from agents.contexts.recalled import Recalled
from agents.contexts.summaries import Summary
from agents.contexts.task import TaskState
from agents.contexts.vocabulary import Section
from agents.core.errors import Refusal

_TASK_DETAILS, _PROFILE, _SUMMARY, _RECALLED = 0.15, 0.25, 0.10, 0.25
_FEW_RECALLED_TOKENS = 300  # what a share of a small budget is raised to
_FEW_SUMMARY_TOKENS = 200  # likewise, or its heading alone would fill the share
_LONG_RESULTS = 0.7  # of the conversation's room, for results that can't be given whole


class BudgetTooSmall(Refusal):
    status = 422
    code = "budget_too_small"

    def __init__(self, needed: int, room: int) -> None:
        detail = _(
            "The instructions, the task's state and the request need %(needed)d tokens. "
            "The budget less the reserve is %(room)d."
        )
        detail, field = detail % {"needed": needed, "room": max(room, 0)}, "budget_tokens"
        if room <= 0:
            self.status, field = 400, "reserve_tokens"
            detail = f"{_('The reserve must be less than the budget.')} {detail}"
        super().__init__(detail, field=field)


@dataclass(frozen=True)
class Material:
    """All that could go in. `recall` searches, leaving out the messages that it is given."""

    task: TaskState
    profile: Profile
    summary: Summary
    dialogue: Dialogue
    recall: Callable[[list[Line]], Recalled]


@dataclass
class Choice:
    blocks: dict[str, Block]
    turns: list[Turn]
    request: Line
    following: list[Step]
    relevant: bool = False
    recalled: Sequence[Line] = ()  # of the caller's own messages

    @property
    def earlier(self) -> list[Line]:
        return [line for turn in self.turns for line in window.flat(turn)]

    @property
    def current(self) -> list[Line]:
        return [self.request, *window.flat(self.following)]

    @property
    def in_full(self) -> list[Line]:
        return [line for line in self.earlier + self.current if not line.is_abridged]

    @property
    def positions(self) -> set[int]:
        return {line.position for line in self.in_full}


def share(material: Material, ask: Ask, meter: Meter) -> Choice:
    dialogue, most_turns = material.dialogue, ask.settings.max_turns
    turns = dialogue.turns
    if most_turns is not None:
        turns = turns[max(len(turns) - most_turns, 0) :]
    blocks: dict[str, Block] = {Section.TASK: material.task.block(meter, 0)}
    newest = [window.least(step, meter) for step in dialogue.following[-1:]]
    choice = Choice(blocks, [], dialogue.request, newest)
    fixed = meter.system(ask.instructions) + PER_REPLY

    def left() -> int:
        said = window.cost(choice.earlier + choice.current, meter)
        return meter.room - fixed - said - sum(block.tokens for block in blocks.values())

    def room_of(section: str) -> int:
        return left() + blocks[section].tokens

    free = left()
    if free < 0:
        raise BudgetTooSmall(meter.room - free, meter.room)

    # These shares don't depend on the request unless it is very long, so their text stays the same.
    base = meter.room - fixed - blocks[Section.TASK].tokens

    def stable(part: float) -> int:
        return int(part * min(base, 1.5 * free))

    blocks[Section.TASK] = material.task.block(meter, stable(_TASK_DETAILS))
    blocks[Section.PROFILE] = material.profile.block(meter, stable(_PROFILE))
    held = min(max(int(_RECALLED * free), _FEW_RECALLED_TOKENS), int(0.6 * left()))

    def converse(held: int) -> None:
        """The conversation takes what is left, but for `held`."""
        choice.turns, choice.following = [], newest
        spare, least = left() - held, window.cost(window.flat(newest), meter)
        if turns and window.cost(window.flat(dialogue.following), meter) > least + spare:
            spare = int(_LONG_RESULTS * spare)
        choice.following = window.latest_steps(dialogue.following, meter, least + spare)
        choice.turns = window.latest_turns(turns, meter, left() - held)

    def recall() -> None:
        blocks.pop(Section.RECALLED, None)
        shown = blocks[Section.PROFILE]
        block = found.block(meter, left(), material.profile, shown, choice.in_full)
        blocks[Section.RECALLED] = block
        choice.recalled = [match.line for match in found.matches if match.item in block.items]

    def summarise(room: int) -> None:
        shown = [blocks[name] for name in (Section.PROFILE, Section.RECALLED) if name in blocks]
        said = choice.earlier + choice.current
        blocks[Section.SUMMARY] = material.summary.block(meter, room, said, *shown)

    # The summary takes room from the conversation only if that does not fit anyway.
    held = held if ask.settings.limit else 0
    unheld = left() - held
    for_summary = min(max(stable(_SUMMARY), min(_FEW_SUMMARY_TOKENS, unheld // 2)), unheld)
    converse(held)
    summarise(for_summary)
    if blocks[Section.SUMMARY].items:
        converse(held)
    skipped = choice.positions
    found = material.recall(choice.in_full)
    choice.relevant = found.relevant
    recall()

    # Room that is still left passes on, except to the task: all that follows it would miss caches.
    before = choice.turns, choice.following
    converse(0)
    if not skipped.issubset(choice.positions):  # A longer result took an earlier turn's place.
        choice.turns, choice.following = before
    if blocks[Section.PROFILE].dropped:
        # In steps, or the profile's end would move with every request.
        step = max(int(_PROFILE * base), 1)
        if (room := room_of(Section.PROFILE) // step * step) > stable(_PROFILE):
            blocks[Section.PROFILE] = material.profile.block(meter, room)
    recall()
    summarise(room_of(Section.SUMMARY))
    return choice
