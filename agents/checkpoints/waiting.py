"""Whether a thread's agent waits for a person."""

from typing import Any

from django.utils import timezone

from agents.checkpoints import sql
from agents.checkpoints.models import INTERRUPT_INDEX, ROOT, Checkpoint, Write
from agents.checkpoints.packing import object_parts
from agents.checkpoints.plain import as_json
from agents.checkpoints.shelf import Shelf
from agents.threads.models import Thread


def open_interrupts(checkpoint: Checkpoint) -> list[Write]:
    """An interrupt stays stored once it is answered. By then its task has a result."""
    writes = sql.writes_of(checkpoint.thread_id, [checkpoint.id])
    finished = {write.task_id for write in writes if write.index >= 0}
    return [w for w in writes if w.index == INTERRUPT_INDEX and w.task_id not in finished]


def waits_at(checkpoint: Checkpoint) -> bool:
    return checkpoint.inherits_wait or bool(open_interrupts(checkpoint))


def refresh(thread: Thread) -> None:
    """Call it with the thread locked, after its checkpoints or writes have changed."""
    latest = sql.latest_and(thread.id, ROOT, ())
    since = (thread.waiting_since or timezone.now()) if latest and waits_at(latest[0]) else None
    # One that was set aside may be asking something else now.
    if since != thread.waiting_since or not thread.was_interrupted or thread.is_set_aside:
        thread.waiting_since, thread.was_interrupted, thread.is_set_aside = since, True, False
        thread.save(update_fields=["waiting_since", "was_interrupted", "is_set_aside"])


def questions(shelf: Shelf, checkpoint: Checkpoint) -> list[Any]:
    """What the agent asks, as JSON. After an edit it has not asked again yet, so there is none."""
    asked = []
    for value in shelf.expand([write.value for write in open_interrupts(checkpoint)]):
        # LangGraph writes a list of `Interrupt` objects, each with the question as its value.
        parts = [object_parts(item) for item in value] if isinstance(value, list) else []
        if parts and all(part and isinstance(part[1], dict) for part in parts):
            asked += [part[1].get("value") for part in parts if part]
        else:
            asked.append(value)
    return [as_json(question) for question in asked]
