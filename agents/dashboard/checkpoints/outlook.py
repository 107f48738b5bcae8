"""What the agent would do after a fork, said before the fork is made."""

from dataclasses import dataclass

from agents.checkpoints import conversation
from agents.checkpoints.folding import length
from agents.checkpoints.models import Checkpoint
from agents.checkpoints.replay import replay_from
from agents.checkpoints.shelf import Shelf
from agents.dashboard.tool_calls import ToolCall, read_call

_LOOK_AHEAD = 100  # messages


@dataclass(frozen=True)
class Outlook:
    again: list[ToolCall]  # queued, and they have run once
    first_time: list[ToolCall]
    later: list[ToolCall]
    is_cut: bool
    can_tell: bool  # The calls are read from messages, which a state may lack or hide.

    @property
    def repeats(self) -> bool:
        return bool(self.again or self.later or self.is_cut)


def outlook_from(checkpoint: Checkpoint, latest: Checkpoint) -> Outlook:
    replay = replay_from(checkpoint, look_ahead=_LOOK_AHEAD)
    shelf = Shelf(latest.thread_id)
    entries = conversation.entries_at(shelf, latest)
    return Outlook(
        again=[read_call(each.call) for each in replay.queued if each.has_run],
        first_time=[read_call(each.call) for each in replay.queued if not each.has_run],
        later=[read_call(each.call) for each in replay.later],
        is_cut=replay.is_cut,
        can_tell=bool(conversation.read(shelf, entries, length(entries) - 1, length(entries))),
    )
