"""Walks Mem0's routes as every role, as another subject and as another workspace."""

import json

from django.db import transaction
from django.test import Client

from agents.access.models import AuditEntry
from agents.integrations.mem0.api import urlpatterns

SECRET = "zqxsecret"
ANYONES = {"OR": [{"user_id": "*"}, {"agent_id": "*"}]}
ADD = {"user_id": "ann", "messages": [{"role": "user", "content": "Hello"}], "infer": False}
READS, WRITES = False, True
# What each sends, whether it writes, and the status for Bob's agent and for an outsider.
ROUTES = {
    "GET v1/ping/": ({}, READS, 200, 200),
    "POST v3/memories/": ({"filters": ANYONES}, READS, 200, 200),
    "POST v3/memories/add/": (ADD, WRITES, 403, 200),
    "POST v3/memories/search/": ({"query": "cat", "filters": ANYONES}, READS, 200, 200),
    "DELETE v1/memories/?user_id=ann": ({}, WRITES, 200, 200),
    "GET v1/memories/<str:id>/": ({}, READS, 404, 404),
    "PUT v1/memories/<str:id>/": ({"text": "New"}, WRITES, 404, 404),
    "DELETE v1/memories/<str:id>/": ({}, WRITES, 404, 404),
    "GET v1/memories/<str:id>/history/": ({}, READS, 404, 404),
    "PUT v1/batch/": ({"memories": [{"memory_id": "<str:id>", "text": "New"}]}, WRITES, 404, 404),
    "DELETE v1/batch/": ({"memories": [{"memory_id": "<str:id>"}]}, WRITES, 404, 404),
    "POST v1/feedback/": ({"memory_id": "<str:id>", "feedback": "NEGATIVE"}, WRITES, 404, 404),
    "GET v1/entities/": ({}, READS, 200, 200),
    "DELETE v2/entities/<str:type>/<path:name>/": ({}, WRITES, 404, 404),
    "GET v1/events/": ({}, READS, 200, 200),
    "GET v1/event/<str:id>/": ({}, READS, 404, 404),
}


def send(api, method, path, body):
    headers = {"Authorization": f"Token {api.secret}"} if api else {}
    return Client().generic(method, f"/mem0/{path}", body, "application/json", headers=headers)


def test_the_walk_has_every_route():
    served = {
        f"{method.upper()} {route.pattern}"
        for route in urlpatterns
        for method in ("get", "post", "put", "patch", "delete")
        if hasattr(route.callback.cls, method)
    }

    assert served == {name.partition("?")[0] for name in ROUTES}


def test_each_mem0_route_serves_only_those_who_may_use_it(
    acme, reader, agent, anns_agent, operator, outsider
):
    bobs_agent = type(agent)(acme, "agent", subject="bob")
    said = [{"role": "user", "content": f"Has a cat {SECRET}"}]
    planted = json.dumps(ADD | {"messages": said, "agent_id": SECRET})
    added = send(agent, "POST", "v3/memories/add/", planted).json()
    entries = AuditEntry.objects.filter(workspace=acme)
    audited = entries.count()

    for name, (body, writes, for_bob, for_outsider) in ROUTES.items():
        id = added["event_id"] if "event/" in name else added["results"][0]["id"]
        method, path = name.replace("<str:type>/<path:name>", "user/ann").split()
        path, body = (text.replace("<str:id>", id) for text in (path, json.dumps(body)))
        for api, status, has_access in [
            (None, 401, False),
            (reader, 403 if writes else 200, not writes),
            (agent, 200, True),
            (anns_agent, 200, True),
            (operator, 200, True),
            (bobs_agent, for_bob, False),
            (outsider, for_outsider, False),
        ]:
            with transaction.atomic():
                response = send(api, method, path, body)
                case = (name, api and api.actor, response.json())
                assert response.status_code == status, case
                assert (entries.count() > audited) == (writes and has_access), case
                if not (writes or "ping" in name):
                    assert (SECRET in response.text) == has_access, case
                transaction.set_rollback(True)
