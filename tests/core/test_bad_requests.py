"""Whatever is sent, the answer is a refusal that says why. It is never a 500 or half a write."""

import base64
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from urllib.parse import parse_qs, urlsplit

import pytest
from django.db import connection, connections, transaction
from django.test import Client

from agents.core import limits

MEMORY = {
    "statement": "Deploys with care",
    "subject_id": "ann",
    "kind": "procedural",
    "scope": "org",
    "key": "deploy",
    "value": {"a": 1},
    "metadata": {"a": 1},
    "confidence": 0.5,
    "pinned": True,
    "valid_from": "2020-01-01",
    "external_id": "x",
    "pitfalls": ["None"],
    "evidence_kind": "imported",
    "evidence": [{"ref": "t1/m1"}],
    "derived_from": [],
    "supersedes": None,
}
MESSAGE = {"id": "m1", "role": "user", "content": "Hi", "created_at": None, "tool_calls": []}
BODIES = {
    "memories/": MEMORY,
    "messages/": {"thread_id": "t1", "subject_id": "ann", "scope": "", "messages": [MESSAGE]},
    "search/": {"query": "tea", "subject_id": "ann", "sources": ["memories"], "limit": 1},
    "erasures/": {"memory_id": None, "dry_run": True},
}
ODD_VALUES = [None, True, -1, 10**400, 1e308, "", " ", "nan", "T", "/", [[]], [None], {"id": []}]


def field_of(response, status=400):
    error = response.json()
    assert (response.status_code, set(error)) == (status, {"code", "detail", "errors"})
    return error["errors"][0]["field"] if error["errors"] else error["code"]


def places(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for name, item in items:
        yield (*path, name)
        if isinstance(item, dict | list):
            yield from places(item, (*path, name))


def with_value(body, path, value):
    holder = body = deepcopy(body)
    for name in path[:-1]:
        holder = holder[name]
    holder[path[-1]] = value
    return body


@pytest.mark.parametrize("bad", ["a\0b", "\ud83d", float("nan"), float("inf")], ids=ascii)
@pytest.mark.parametrize(
    ("route", "path", "field"),
    [
        ("memories/", ["statement"], "statement"),
        ("memories/", ["key"], "key"),
        ("memories/", ["metadata", "a"], "metadata.a"),
        ("messages/", ["messages", 0, "content"], "messages[0].content"),
        ("search/", ["query"], "query"),
    ],
)
def test_what_cannot_be_stored_is_refused_by_its_field(agent, bad, route, path, field):
    assert field_of(agent.send("POST", route, with_value(BODIES[route], path, bad))) == field
    assert agent.get("subjects/")["results"] == []


def test_a_nul_is_refused_in_an_objects_key_and_in_a_filter(agent):
    body = MEMORY | {"metadata": {"a\0": 1}}

    assert field_of(agent.send("POST", "memories/", body)) == "metadata.a\ufffd"
    assert field_of(agent.send("GET", "memories/", query={"key": "a\0"})) == "key"


@pytest.mark.parametrize("route", BODIES)
def test_no_value_in_any_field_breaks_the_server(agent, route):
    for path in places(BODIES[route]):
        for value in ODD_VALUES:
            with transaction.atomic():
                response = agent.send("POST", route, with_value(BODIES[route], path, value))
                transaction.set_rollback(True)
            assert response.status_code < 500, (path, value)


def test_a_value_that_postgresql_spells_out_at_length_is_stored(agent):
    value = [float(f"{n}e300") for n in range(1, 5_000)]

    assert len(agent.remember("Counts far", key="far", value=value)["value"]) == len(value)


@pytest.mark.parametrize("depth", [limits.JSON_DEPTH, 100_000])
def test_deep_json_is_refused_with_the_limit(agent, depth):
    body = f'{{"statement": "Deep", "value": {"[" * depth}{"]" * depth}}}'

    assert str(limits.JSON_DEPTH) in agent.send("POST", "memories/", body).json()["detail"]


def test_a_long_key_over_many_items_is_refused_without_being_copied_for_each(agent):
    body = {"statement": "Wide", "metadata": {"k" * 4_000_000: [0] * 1_000_000 + ["\0"]}}

    assert len(field_of(agent.send("POST", "memories/", body))) < 1_000


def test_a_list_that_is_too_long_is_refused_for_that_and_not_item_by_item(agent):
    error = agent.post("messages/", 400, thread_id="t1", messages=[{}] * 5_000)

    assert [problem["field"] for problem in error["errors"]] == ["messages"]


def test_a_refusal_stays_short_however_much_is_wrong(agent):
    many = agent.post("store/read/", 400, listings=[{"prefixes": [[None] * 32] * 100}] * 100)
    long = agent.post("messages/", 400, thread_id="t1", messages=[{"role": "r" * 100_000}])

    assert len(many["errors"]) == limits.ERRORS_SHOWN
    assert many["errors"][-1]["field"] == "listings[0].prefixes[3][3]"
    assert len(long["errors"][0]["message"]) <= limits.ERROR_CHARS
    assert "is none of: user" in long["detail"]


def test_a_body_over_the_limit_is_refused(agent):
    assert field_of(agent.send("POST", "memories/", b" " * (limits.BODY_BYTES + 1)), 413)


@pytest.mark.parametrize(
    "body",
    ["{", "[]", "null", '{"a": 1} x', b'{"a": "\xff"}', b"\xff\xfe{", "1" * 5_000],
    ids=range(7),
)
def test_a_body_that_is_not_a_json_object_is_refused(agent, body):
    assert field_of(agent.send("POST", "memories/", body)) == "malformed_json"


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("subject=ann", "subject"),
        ("format=json", "format"),
        ("kind=a", "kind"),
        ("key=a&key=b", "key"),
        ("limit=0", "limit"),
        ("valid_at=yesterday", "valid_at"),
        ("known_at=9999-12-31T23:59:59-10:00", "known_at"),
    ],
)
def test_a_filter_that_is_unknown_or_wrong_is_never_ignored(agent, query, field):
    assert field_of(agent.send("GET", f"memories/?{query}")) == field


def test_a_plus_in_a_time_filter_needs_no_escaping(agent):
    agent.remember("Has a cat", valid_from="2026-03-01T10:00")

    assert agent.get("memories/?valid_at=2026-03-01T12:00+03:00")["results"] == []
    assert len(agent.get("memories/?valid_at=2026-03-01T13:00+03:00")["results"]) == 1


def test_a_cursor_that_is_forged_or_from_another_list_is_refused(agent):
    for n in range(2):
        agent.remember(f"Fact {n}")
    (foreign,) = parse_qs(urlsplit(agent.get("memories/", limit=1)["next"]).query)["cursor"]
    values = ["2026-01-01 00:00+23:59", "1", "01900000-0000-7000-8000-000000000000"]
    forged = base64.urlsafe_b64encode(json.dumps(values).encode()).decode()

    for cursor in [foreign, forged, f"{forged}.{foreign.partition('.')[2]}", "!", "я.я"]:
        assert field_of(agent.send("GET", "messages/", query={"cursor": cursor})) == "cursor"


def test_a_wrong_method_path_or_media_type_gets_the_usual_error_shape(agent):
    key = {"Authorization": f"Bearer {agent.secret}"}

    assert field_of(agent.send("DELETE", "memories/"), 405) == "method_not_allowed"
    assert field_of(agent.send("GET", "memories/7/"), 404) == "not_found"
    assert "slash" in agent.send("POST", "memories", {}).json()["detail"]
    assert field_of(Client().post("/api/v1/memories/", {"statement": "A form"}, headers=key), 415)
    assert field_of(Client().get("/api/v1/memories/"), 401) == "not_authenticated"
    assert agent.send("GET", "memories/", headers={"Accept": "text/html"}).json()["results"] == []


def test_an_unreachable_database_is_a_503_and_the_process_stays_healthy(agent):
    def with_database_at(port):
        # Connections belong to a thread, so the test's own is left as it is.
        broken = connections["default"] = connection.copy()
        broken.settings_dict |= {"HOST": "127.0.0.1", "PORT": port}
        return (
            agent.send("POST", "memories/", MEMORY),
            Client().get("/readyz"),
            Client().get("/healthz"),
        )

    with socket.socket() as closed, ThreadPoolExecutor(1) as pool:
        closed.bind(("127.0.0.1", 0))
        write, ready, alive = pool.submit(with_database_at, closed.getsockname()[1]).result()

    assert (field_of(write, 503), write["Retry-After"]) == ("unavailable", "2")
    assert (ready.status_code, alive.status_code) == (503, 200)
