"""What a fork would do again. Going back in a thread undoes nothing in the outside world."""

from dataclasses import dataclass
from typing import Any

from agents.checkpoints import conversation, lists, messages, reading, sql
from agents.checkpoints.folding import length
from agents.checkpoints.models import Checkpoint
from agents.checkpoints.shelf import Shelf
from agents.threads.models import Message, Speaker

_LOOK_BACK = 200  # messages; a step's calls and their results stand together at the end


@dataclass(frozen=True)
class Call:
    call: dict[str, Any]
    has_run: bool  # the thread has its result


@dataclass(frozen=True)
class Replay:
    queued: list[Call]  # unanswered at the checkpoint, so they run when the agent goes on
    later: list[Call]  # made after it on the latest branch; the model may ask for them again


def replay_from(checkpoint: Checkpoint) -> Replay:
    shelf = Shelf(checkpoint.thread_id)
    entries = conversation.entries_at(shelf, checkpoint)
    count = length(entries)
    answered, queued = set(), []
    for placed in reversed(conversation.read(shelf, entries, count - _LOOK_BACK, count)):
        if placed.message.role != Speaker.TOOL:
            calls = placed.message.tool_calls or []
            queued = [call for call in calls if messages.call_id(call) not in answered]
            break
        answered.add(placed.message.tool_call_id)

    latest = reading.find_checkpoint(checkpoint.thread, checkpoint.namespace)[1] or checkpoint
    added = lists.changes(shelf, entries, conversation.entries_at(shelf, latest)).added
    since = list(filter(None, map(messages.read, shelf.expand([item for _, item in added]))))
    waiting = {messages.call_id(call) for call in queued}
    later = [c for m in since for c in m.tool_calls or [] if messages.call_id(c) not in waiting]

    ids = [messages.call_id(call) for call in queued + later]
    results = Message.objects.filter(thread_id=checkpoint.thread_id, tool_call_id__in=ids)
    done = {message.tool_call_id for message in since if message.tool_call_id}
    done.update(results.exclude(tool_call_id="").values_list("tool_call_id", flat=True))
    done.update(_finished_beside(shelf, checkpoint))
    return Replay(
        queued=[Call(call, messages.call_id(call) in done) for call in queued],
        later=[Call(call, True) for call in later if messages.call_id(call) in done],
    )


def _finished_beside(shelf: Shelf, checkpoint: Checkpoint) -> set[str]:
    """Calls that finished while another of their step failed or waits. A fork drops the results."""
    writes = sql.writes_of(checkpoint.thread_id, [checkpoint.id])
    updates = shelf.expand([w.value for w in writes if w.channel == checkpoint.messages_key])
    said = (messages.read(item) for update in updates for item in messages.items_of(update))
    return {message.tool_call_id for message in said if message and message.tool_call_id}
