"""MemoryAdminStore as a graph uses it."""

import asyncio
import re
from datetime import date
from functools import partial

import memoryadmin_client as ma
import pytest
from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp

from agents.core import limits
from agents.memory.models import Record
from tests.cast import at_once
from tests.integrations.items import ANN, exactly, read, record


def keys(items):
    return [item.key for item in items]


def test_values_come_back_exactly(store, agent):
    value = {
        "zebra": [1, 1.0, True, -0.0, 1e16, 1e300, 5e-324, 0.1 + 0.2, 2**53 + 1, -(10**400)],
        "a": {"b": {}, "": None, "$gt": []},
        "text": " é e\u0301 🍵 \u2028 \\u0000 \r\n ",
    }
    large = {"file": " ".join(f"w{number}" for number in range(130_000))}

    store.batch([PutOp(ANN, "k", value), PutOp(ANN, "large", large), PutOp(ANN, "empty", {})])

    assert exactly(read(store)) == exactly(record(agent)["value"]) == exactly(value)
    assert (read(store, "large"), read(store, "empty")) == (large, {})
    for changed in ({"a": 1, "b": 1}, {"b": 1, "a": 1}, {"b": 1.0, "a": True}):
        store.put(ANN, "k", changed)
        assert exactly(read(store)) == exactly(changed)


def test_what_cannot_be_kept_is_refused_by_name_and_nothing_is_written(store):
    fine = PutOp(ANN, "fine", {})
    refused = {
        "puts[1].value.note": [{"note": bad} for bad in ("a\0b", "\ud83d", float("nan"))],
        "puts[1].value": [{"text": "x" * limits.STORE_VALUE_BYTES}, "text"],
    }
    cases = [(field, PutOp(ANN, "k", bad)) for field, bads in refused.items() for bad in bads]
    cases += [
        ("puts[1].key", PutOp(ANN, "k" * 513, {})),
        ("puts[1].namespace", PutOp(("n",) * 33, "k", {})),
        ("puts[1].ttl", PutOp(ANN, "k", {}, ttl=-1)),
        ("puts[1].ttl", PutOp(ANN, "k", {}, ttl="nan")),
    ]
    for field, op in cases:
        with pytest.raises(ma.InvalidError) as error:
            store.batch([fine, op])
        assert [problem.field for problem in error.value.errors] == [field]
    for inexact in (date(2026, 1, 1), (1, 2), {1: "one"}):
        with pytest.raises(TypeError, match=r"value\.note\[0\]"):
            store.batch([fine, PutOp(ANN, "k", {"note": [inexact]})])
    with pytest.raises(InvalidNamespaceError):
        store.batch([fine, PutOp(("a.b",), "k", {})])
    with pytest.raises(ma.InvalidError, match="1000"):
        store.batch([fine] * 1_001)

    assert store.list_namespaces() == []


def test_similar_namespaces_stay_apart_and_equal_values_are_not_merged(store, agent):
    labels = ["ann-lee", "ann_lee", "%", "ann"]
    store.batch([PutOp(("users", n), k, {"text": "Likes tea"}) for n in labels for k in "ab"])

    for label in labels:
        assert [(i.namespace[1], i.key) for i in store.search(("users", label))] == [
            (label, "a"),
            (label, "b"),
        ]
    assert agent.remember("Likes tea")["outcome"] == "created"
    assert agent.statements() == ["Likes tea"] * 3


def test_orderings_compare_numbers_as_numbers_and_text_as_text(store):
    values = [2, 9, 10, 100, None, "2026-03-01", "2026-11-01"]
    store.batch([PutOp(ANN, str(value), {"n": value}) for value in values])

    assert keys(store.search(ANN, filter={"n": {"$gte": 10}})) == ["10", "100"]
    assert keys(store.search(ANN, filter={"n": {"$gt": "2026-04-01"}})) == ["2026-11-01"]
    for wrong in ("$in", "$gt"):
        with pytest.raises(ma.InvalidError) as error:
            store.search(ANN, filter={"n": {wrong: [1]}})
        assert error.value.errors[0].field == f"searches[0].filter.n.{wrong}"


def test_an_answer_that_would_be_too_large_is_refused(store, monkeypatch):
    store.batch([PutOp(ANN, key, {"text": "x" * 100}) for key in "abc"])

    for name, limit in (("STORE_ANSWER_ROWS", 2), ("STORE_ANSWER_BYTES", 250)):
        with monkeypatch.context() as patch:
            patch.setattr(limits, name, limit)
            assert keys(store.search(ANN, limit=10**9, offset=1)) == ["b", "c"]
            with pytest.raises(ma.InvalidError, match="Ask for less"):
                store.search(ANN)


def test_ten_identical_writes_at_once_give_one_record_with_one_version(store):
    at_once(*[partial(store.put, ANN, "k", {"text": "Likes tea"})] * 10)

    assert [stored.version for stored in Record.objects.all()] == [1]


def test_batches_that_cross_subjects_in_opposite_orders_all_finish(store_of, agent):
    store = store_of(agent, max_retries=0)
    puts = [PutOp(namespace, "k", {}, ttl=5) for namespace in (ANN, ("users", "bob"), ("n",))]

    at_once(*(partial(store.batch, puts[::step]) for step in (1, -1, 1, -1)))

    assert len(store.search(())) == Record.objects.count() == 3


def test_a_query_ranks_by_the_indexed_fields_and_follows_corrections(store, operator):
    notes = {"title": "Trips", "notes": [{"text": "Я живу в Москве"}, {"text": "pizzas"}]}
    store.batch(
        [
            PutOp(ANN, "hidden", {"text": "pizza"}, index=False),
            PutOp(ANN, "other", {"text": "Likes tea", "aside": "pizza"}, index=["text"]),
            PutOp(ANN, "nested", notes, index=["notes[*].text"]),
            PutOp(ANN, "whole", {"favourite_food": "pizza"}),
        ]
    )

    def matches(query):
        return {item.key for item in store.search(ANN, query=query) if item.score}

    found = store.search(ANN, query="Any pizza for food? " * 500)
    assert keys(found) == ["whole", "nested", "other", "hidden"]
    assert found[0].score > found[1].score > found[2].score == 0
    assert found[3].score is None
    assert (matches("москва"), matches("trips"), matches("?!")) == ({"nested"}, set(), set())

    operator.act("correct", record(operator, "other"), value={"text": "coffee", "aside": "tea"})
    assert (matches("coffee"), matches("tea")) == ({"other"}, set())
    store.put(ANN, "hidden", {"text": "pizza"})
    assert "hidden" in matches("pizza")


def test_a_time_to_live_ends_on_read_and_reads_extend_it_without_versions(store_of, agent, clock):
    store = store_of(agent, ttl={"default_ttl": 10})
    for key in ("got", "found", "peeked", "put"):
        store.put(ANN, key, {"name": key})
    store.put(("users", "bob"), "lasting", {}, ttl=None)

    clock.advance(minutes=8)
    store.get(ANN, "got")
    store.search(ANN, filter={"name": "found"})
    store.get(ANN, "peeked", refresh_ttl=False)
    store_of(agent, ttl={"refresh_on_read": False}).search(ANN)
    store.put(ANN, "put", {"name": "put"})
    clock.advance(minutes=8)

    assert keys(store.search(ANN, refresh_ttl=False)) == ["got", "found", "put"]
    assert agent.statements() == agent.statements(known_at=clock.now())
    assert agent.statements(status="expired") == ["name: peeked"]
    assert set(Record.objects.values_list("version", flat=True)) == {1}
    clock.advance(minutes=3)
    assert (read(store, "got"), store.list_namespaces()) == (None, [("users", "bob")])
    store.put(ANN, "got", {"name": "again"})
    assert read(store, "got") == {"name": "again"}


def test_an_update_keeps_the_creation_time_and_a_delete_does_not(store):
    store.put(ANN, "k", {"n": 1})
    first = store.get(ANN, "k")
    store.put(ANN, "k", {"n": 2})
    second = store.get(ANN, "k")
    store.delete(ANN, "k")
    store.put(ANN, "k", {"n": 2})

    assert first.created_at == second.created_at < second.updated_at
    assert store.get(ANN, "k").created_at > second.updated_at


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def test_an_agent_uses_it_blocking_and_from_several_event_loops(store, agent):
    @tool
    def note(text: str, runtime: ToolRuntime) -> str:
        """Remember something."""
        runtime.store.put(
            ("notes", runtime.config["configurable"]["user_id"]), text, {"text": text}
        )
        return "Noted."

    def graph(text):
        call = {"id": "c1", "name": "note", "args": {"text": text}}
        model = Scripted(messages=iter([AIMessage("", tool_calls=[call]), AIMessage("Done.")]))
        return create_agent(model, [note], store=store)

    asked = {"messages": [("user", "Hi")]}, {"configurable": {"user_id": "ann"}}
    graph("Likes tea").invoke(*asked)
    asyncio.run(graph("Has a cat").ainvoke(*asked))
    asyncio.run(store.adelete(("notes", "ann"), "Likes tea"))
    (item,) = asyncio.run(store.abatch([GetOp(("notes", "ann"), "Has a cat")]))

    assert [item.value["text"]] == agent.statements() == ["Has a cat"]


def test_the_manuals_examples_run(live_server, agent, pytestconfig, monkeypatch, capsys):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("MEMORYADMIN_URL", live_server.url)
    monkeypatch.setenv("MEMORYADMIN_API_KEY", agent.secret)
    names = {"model": Scripted(messages=iter([])), "tools": []}
    manual = (pytestconfig.rootpath / "docs/store.md").read_text()

    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(compile(example, "docs/store.md", "exec"), names)

    assert capsys.readouterr().out == "{'city': 'Kazan', 'likes': ['tea']}\n"
    assert agent.statements(subject_id="alice") == ["city: Kazan; likes: tea"]
