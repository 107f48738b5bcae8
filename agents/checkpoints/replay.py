"""What a fork would do again. Going back in a thread undoes nothing in the outside world."""

from dataclasses import dataclass
from typing import Any

from agents.checkpoints import conversation, lists, messages, reading, sql
from agents.checkpoints.folding import length
from agents.checkpoints.models import Checkpoint
from agents.checkpoints.packing import Node
from agents.checkpoints.shelf import Shelf
from agents.threads.models import Message, Speaker

LOOK_BACK = 200  # messages; a step's calls and their results stand together at the end
_BATCH = 10


@dataclass(frozen=True)
class Call:
    call: dict[str, Any]
    has_run: bool  # the thread has its result


@dataclass(frozen=True)
class Replay:
    queued: list[Call]  # unanswered at the checkpoint, so they run when the agent goes on
    later: list[Call]  # made after it on the latest branch; the model may ask for them again
    is_cut: bool = False  # the branch goes on past what was read, so `later` may lack some


def replay_from(checkpoint: Checkpoint, *, look_ahead: int | None = None) -> Replay:
    """`look_ahead` is how many of the messages after the checkpoint are read, by default all."""
    shelf = Shelf(checkpoint.thread_id)
    entries = conversation.entries_at(shelf, checkpoint)
    queued = queued_in(shelf, entries)

    latest = reading.find_checkpoint(checkpoint.thread, checkpoint.namespace)[1] or checkpoint
    newest = entries if latest == checkpoint else conversation.entries_at(shelf, latest)
    count = length(entries)
    is_cut = look_ahead is not None and length(newest) > count + look_ahead
    if is_cut:
        added = lists.stretch(shelf, newest, count, count + (look_ahead or 0))
    else:
        added = [item for _, item in lists.changes(shelf, entries, newest).added]
    since = list(filter(None, map(messages.read, shelf.expand(added))))
    waiting = {messages.call_id(call) for call in queued}
    later = [c for m in since for c in m.tool_calls or [] if messages.call_id(c) not in waiting]

    ids = [messages.call_id(call) for call in queued + later]
    results = Message.objects.filter(thread_id=checkpoint.thread_id, tool_call_id__in=ids)
    done = {message.tool_call_id for message in since if message.tool_call_id}
    done.update(results.exclude(tool_call_id="").values_list("tool_call_id", flat=True))
    if queued:
        done.update(_finished_beside(shelf, checkpoint))
    return Replay(
        queued=[Call(call, messages.call_id(call) in done) for call in queued],
        later=[Call(call, True) for call in later if messages.call_id(call) in done],
        is_cut=is_cut,
    )


def queued_in(shelf: Shelf, entries: list[Node]) -> list[dict[str, Any]]:
    """The calls at the end of a conversation that have no result in it."""
    count, answered = length(entries), set()
    for stop in range(count, max(count - LOOK_BACK, 0), -_BATCH):
        for placed in reversed(conversation.read(shelf, entries, stop - _BATCH, stop)):
            if placed.message.role != Speaker.TOOL:
                calls = placed.message.tool_calls or []
                return [call for call in calls if messages.call_id(call) not in answered]
            answered.add(placed.message.tool_call_id)
    return []


def _finished_beside(shelf: Shelf, checkpoint: Checkpoint) -> set[str]:
    """Calls that finished while another of their step failed or waits. A fork drops the results."""
    writes = sql.writes_of(checkpoint.thread_id, [checkpoint.id])
    items = []
    for write in writes:
        if write.channel == checkpoint.messages_key:
            # A subgraph writes the whole conversation back, with what it added at the end.
            entries = conversation.entries_in_update(shelf, write.value)
            items += lists.stretch(shelf, entries, length(entries) - LOOK_BACK, length(entries))
    said = map(messages.read, shelf.expand(items))
    return {message.tool_call_id for message in said if message and message.tool_call_id}
