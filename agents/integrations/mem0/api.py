"""The routes that Mem0's `MemoryClient` calls. docs/mem0.md has the mapping and the differences."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django.urls import re_path
from rest_framework.utils.urls import replace_query_param

from agents.access.rest import Call
from agents.consolidation import asked
from agents.core.errors import Invalid
from agents.integrations.mem0 import (
    adding,
    changing,
    deleting,
    entities,
    events,
    originals,
    reading,
    shapes,
    showing,
)
from agents.integrations.mem0.serving import Mem0View, endpoint, route
from agents.memory.reading import get_record

_ADDED = {
    events.SUCCEEDED: "The messages were read.",
    events.PENDING: "The messages are stored, and are being read in the background.",
    events.FAILED: "The messages are stored. Reading them failed, and will be tried again.",
}
_ENTITY_NAMES = {entities.type_of(name): name for name in entities.NAMES}


@endpoint()
def ping(call: Call) -> object:
    workspace = call.actor.workspace_id
    return {"status": "ok", "org_id": workspace, "project_id": workspace, "user_email": None}


@endpoint(body=shapes.Mem0Add)
def add(call: Call) -> object:
    waits = not call.given.pop("async_mode") and call.given["infer"]
    addition = adding.add(call.actor, **call.given)
    if waits:
        asked.wait_for([addition.conversation.thread_id])
    event = events.event_of(call.actor, addition)
    return {
        "message": _ADDED[event["status"]],
        "status": event["status"],
        "event_id": event["id"],
        "results": event["results"],
    }


@endpoint(body=shapes.Mem0Search)
def search(call: Call) -> object:
    options = {name: call.given[name] for name in ("query", "top_k", "threshold", "rerank")}
    then = call.given["reference_date"]
    found = reading.search(call.actor, call.given["wanted"], today=then and then.date(), **options)
    return {"results": found}


@endpoint(body=shapes.Selecting, query=shapes.Mem0Page)
def get_all(call: Call) -> object:
    return _page(call, *reading.get_all(call.actor, call.given["wanted"], _window(call)))


@endpoint()
def get(call: Call, id: UUID) -> object:
    record = get_record(call.actor, originals.record_id(call.actor, id))
    return showing.memories(call.actor, [record])[0]


@endpoint(body=shapes.Mem0Update)
def update(call: Call, id: UUID) -> object:
    change = changing.Update(originals.record_id(call.actor, id), call.given)
    record = changing.update(call.actor, change)
    return showing.memories(call.actor, [record])[0] | {"text": record.statement}


@endpoint()
def history(call: Call, id: UUID) -> object:
    return reading.history(call.actor, originals.record_id(call.actor, id))


@endpoint(query=shapes.Mem0Delete)
def delete(call: Call, id: UUID) -> object:
    id = originals.record_id(call.actor, id)
    deleting.delete(call.actor, id, linked=call.given["delete_linked"])
    return {"message": "Memory deleted successfully!"}


@endpoint(query=shapes.Mem0DeleteAll)
def delete_all(call: Call) -> object:
    deleting.delete_all(call.actor, call.given["ids"])
    return {"message": "Memories deleted successfully!"}


@endpoint(body=shapes.Mem0BatchUpdate)
def batch_update(call: Call) -> object:
    changes = call.given["memories"]
    ids = originals.record_ids(call.actor, [change.memory_id for change in changes])
    changing.update_batch(call.actor, [replace(c, memory_id=ids[c.memory_id]) for c in changes])
    return {"message": f"Successfully updated {len(changes)} memories"}


@endpoint(body=shapes.Mem0BatchDelete)
def batch_delete(call: Call) -> object:
    ids = [named["memory_id"] for named in call.given["memories"]]
    record_ids = originals.record_ids(call.actor, ids)
    deleting.delete_batch(call.actor, [record_ids[id] for id in ids])
    return {"message": f"Successfully deleted {len(set(ids))} memories"}


@endpoint(body=shapes.Mem0Verdict)
def feedback(call: Call) -> object:
    id, verdict, reason = (call.given[n] for n in ("memory_id", "feedback", "feedback_reason"))
    record_id = originals.record_id(call.actor, id)
    changing.give_feedback(call.actor, record_id, verdict=verdict, reason=reason or "")
    return {"id": id, "feedback": verdict, "feedback_reason": reason}


@endpoint()
def list_entities(call: Call) -> object:
    found = [vars(entity) for entity in entities.list_entities(call.actor)]
    return {"count": len(found), "next": None, "previous": None, "results": found}


@endpoint()
def delete_entity(call: Call, type: str, name: str) -> object:
    if type not in _ENTITY_NAMES:
        raise Invalid(f"An entity's type is one of: {', '.join(_ENTITY_NAMES)}.")
    if name == entities.ANY and _ENTITY_NAMES[type] != entities.USER:
        raise Invalid(f"Name one {type}. Only delete_all takes the wildcard “{entities.ANY}”.")
    deleting.delete_entity(call.actor, _ENTITY_NAMES[type], name)
    return {"message": "Entity deleted successfully."}


@endpoint(query=shapes.Mem0EventPage)
def list_events(call: Call) -> object:
    additions = events.list_additions(call.actor)
    shown = [events.event_of(call.actor, addition) for addition in additions[_window(call)]]
    return _page(call, additions.count(), shown)


@endpoint()
def get_event(call: Call, id: UUID) -> object:
    return events.event_of(call.actor, events.get_addition(call.actor, id))


def _window(call: Call) -> slice:
    page, size = call.given["page"], call.given["page_size"]
    return slice((page - 1) * size, page * size)


def _page(call: Call, count: int, results: list[dict[str, Any]]) -> object:
    page, has_more = call.given["page"], _window(call).stop < count
    return {
        "count": count,
        "next": replace_query_param(call.url, "page", page + 1) if has_more else None,
        "previous": replace_query_param(call.url, "page", page - 1) if page > 1 else None,
        "results": results,
    }


urlpatterns = [
    route("v1/ping/", get=ping),
    route("v3/memories/", post=get_all),
    route("v3/memories/add/", post=add),
    route("v3/memories/search/", post=search),
    route("v1/memories/", delete=delete_all),
    route("v1/memories/<str:id>/", get=get, put=update, delete=delete),
    route("v1/memories/<str:id>/history/", get=history),
    route("v1/batch/", put=batch_update, delete=batch_delete),
    route("v1/feedback/", post=feedback),
    route("v1/entities/", get=list_entities),
    route("v2/entities/<str:type>/<path:name>/", delete=delete_entity),
    route("v1/events/", get=list_events),
    route("v1/event/<str:id>/", get=get_event),
    re_path("", Mem0View.as_view()),
]
