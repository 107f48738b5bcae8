"""Tells other systems what an edit did."""

from agents.access import events
from agents.access.events import Event, EventType
from agents.memory.edit import Edit


def publish(edit: Edit) -> None:
    erased = {event.id for event in edit.news if event.type == EventType.MEMORY_ERASED}
    changed = (
        Event(EventType.MEMORY_CHANGED, id, change.after.version)
        for id, change in edit.changes.items()
        if id not in erased
    )
    events.publish(edit.actor.workspace_id, *changed, *edit.news)
