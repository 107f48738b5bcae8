from typing import Any
from uuid import UUID

from django.utils import timezone

from agents.access.rest import Call, Endpoint, route
from agents.consolidation import asked, reading, shapes
from agents.consolidation.asked import Standing, Waited
from agents.consolidation.derive import api as derive
from agents.consolidation.privacy import api as privacy
from agents.core.errors import Invalid
from agents.core.fields import Paging
from agents.threads import api as threads

_NO_SUBJECT = Waited(Standing.PENDING, "Nothing is drawn until the thread is given a subject.")


def _wait_for_messages(call: Call, answer: dict[str, Any]) -> dict[str, Any]:
    thread = answer["thread"]
    if thread and thread["subject_id"] is None:
        waited = _NO_SUBJECT
    else:
        waited = asked.wait_for([UUID(thread["id"])] if thread else [])
    stored = [UUID(message["uid"]) for message in answer["messages"] if message["uid"]]
    harvest = reading.harvest_of_messages(call.actor, stored)
    return answer | {"consolidation": _shown(waited, harvest)}


@Endpoint(shapes.Delivery, takes=shapes.NewMessages, statuses=(201,), wait=_wait_for_messages)
def store_messages(call: Call) -> object:
    """Add messages to a thread, which is created if new.

    A repeat is ignored. The same id with other content is a 409, and then nothing is stored.
    """
    return threads.deliver(call.actor, {k: v for k, v in call.given.items() if k != "wait"})


def _wait_for_threads(call: Call, answer: dict[str, Any]) -> dict[str, Any]:
    meant, began = asked.threads_meant(call.actor, **_names(call)), timezone.now()
    ids = [thread.id for thread in asked.with_work(meant)]
    waited = asked.wait_for(ids, rules_only=call.given["rules_only"])
    runs = reading.list_runs(call.actor).filter(thread__in=ids, finished_at__gte=began)
    return _shown(waited, reading.harvest_of_runs(call.actor, runs))


@Endpoint(shapes.Consolidation, takes=shapes.ConsolidationRequest, wait=_wait_for_threads)
def consolidate(call: Call) -> object:
    """Read the messages that wait in a thread, in a subject's threads, or in all.

    Reading a message again changes nothing that it gave before, and undoes no decision.
    """
    if call.given["rules_only"] and not call.given["wait"]:
        raise Invalid("This goes with `wait`.", field="rules_only")
    queued = asked.request(call.actor, **_names(call), again=call.given["again"])
    status = Standing.PENDING if queued else Standing.DONE
    return {"status": status, "detail": "", "runs": [], "memories": []}


@Endpoint(shapes.Run, takes=shapes.RunFilter)
def list_consolidation_runs(call: Call) -> object:
    """List runs, newest first."""
    return reading.list_runs(call.actor, **call.given)


@Endpoint(shapes.Run)
def get_consolidation_run(call: Call, id: UUID) -> object:
    """Read a run."""
    return reading.get_run(call.actor, id)


@Endpoint(shapes.RunDecision, takes=Paging)
def list_consolidation_decisions(call: Call, id: UUID) -> object:
    """List what a run kept and skipped, and why."""
    return reading.list_decisions(call.actor, id)


def _names(call: Call) -> dict[str, Any]:
    return {name: call.given.get(name) for name in ("thread", "subject")}


def _shown(waited: Waited, harvest: reading.Harvest) -> dict[str, Any]:
    return dict(shapes.Consolidation(vars(waited) | vars(harvest)).data)


urlpatterns = [
    # It is served from here since a caller may wait for the facts, which threads know nothing of.
    route("messages/", get=threads.list_messages, post=store_messages),
    route("consolidations/", get=list_consolidation_runs, post=consolidate),
    route("consolidations/<uuid:id>/", get=get_consolidation_run),
    route("consolidations/<uuid:id>/decisions/", get=list_consolidation_decisions),
    *derive.urlpatterns,
    *privacy.urlpatterns,
]
