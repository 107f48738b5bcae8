"""Whom an item is about, and who can reach it."""

import memoryadmin_client as ma
import pytest

from agents.integrations.store.ownership import Rule
from tests.cast import Api, run_jobs
from tests.integrations.items import ANN, read, record
from tests.visitors import through_review_link


@pytest.mark.parametrize(
    ("namespace", "user_id", "subject"),
    [
        ("memories/ann", None, "ann"),
        ("ann/memories", None, "ann"),
        ("users/42", None, "42"),
        ("users/ann/memories/food", "bob", "ann"),
        ("users", None, None),
        ("users/memories", None, None),
        ("memories/Global", None, None),
        ("memories/acme/ann", None, None),
        ("memories/acme/ann", "ann", "ann"),
        ("docs/ann", None, None),
        ("docs/faq", "ann", None),
        ("teams/1", "1", None),
    ],
)
def test_the_default_rule_names_a_subject_only_where_the_layout_does(namespace, user_id, subject):
    assert Rule(user_id=user_id).subject_of(namespace.split("/")) == subject


def test_patterns_or_a_function_replace_the_default_rule(store_of, agent):
    by_pattern = store_of(agent, subjects=[("acme", "*", "{subject}", "**")])
    by_function = store_of(agent, subjects=lambda ns: ns[1].replace("_", ".") if ns[1:] else None)

    by_pattern.put(("acme", "eu", "ann", "notes"), "pattern", {})
    by_pattern.put(ANN, "unmatched", {})
    by_function.put(("users", "ann@example_com"), "function", {})

    owners = {m["store_item"]["key"]: m["subject_id"] for m in agent.get("memories/")["results"]}
    assert owners == {"pattern": "ann", "unmatched": None, "function": "ann@example.com"}
    with pytest.raises(ma.InvalidError, match=r"subject_patterns\[0\]"):
        store_of(agent, subjects=[("users", "{user_id}")]).put(ANN, "k", {})

    store_of(agent).put(ANN, "unmatched", {})
    store_of(agent).put(("users", "ann@example_com"), "function", {"n": 2})
    assert record(agent, "unmatched")["subject_id"] == "ann"
    assert record(agent, "function")["subject_id"] == "ann@example.com"
    assert agent.get("subjects/", subject_id="ann@example_com")["results"] == []


def test_an_item_with_no_subject_is_in_nobodys_recall(store_of, acme, agent, anns_agent, operator):
    store = store_of(agent)
    store.put(("cache",), "k", {"text": "pizza"})
    store.put(ANN, "own", {"text": "pizza at home"})
    item = record(agent)

    assert [hit["text"] for hit in agent.search("pizza")] == ["pizza at home"]
    assert agent.search("pizza", subject_id=None) == []
    assert (agent.profile(), agent.get("memories/", shared="true")["results"]) == ({}, [])
    assert [m["statement"] for m in anns_agent.get("memories/")["results"]] == ["pizza at home"]
    assert store_of(anns_agent).list_namespaces() == [ANN]
    anns_agent.get(f"memories/{item['id']}/", 404)
    assert through_review_link(acme, "ann").get(f"/memories/{item['id']}/").status_code == 404
    for subject in ("ann", None):
        agent.remember("Derived", 400, subject_id=subject, derived_from=[item["id"]])

    operator.act("correct", item, value={"text": "pasta"})
    store.put(("cache",), "k", {"text": "pizza", "n": 1})
    assert read(store, namespace=("cache",)) == {"text": "pasta", "n": 1}


def test_bound_keys_keep_their_items_apart(store_of, acme, agent, anns_agent, outsider):
    everyones, anns = store_of(agent), store_of(anns_agent)
    bobs = store_of(Api(acme, "agent", subject="bob"), subjects=[])
    for name, store in {"bob": bobs, "ann": anns, "all": everyones}.items():
        store.put(("prefs",), "k", {"by": name})
    bobs.put((*ANN, "bob"), "k", {"by": "bob"})
    bobs.put(ANN, "k", {"by": "bob"})
    anns.put(ANN, "k", {"by": "ann"})

    found = [read(store, namespace=("prefs",))["by"] for store in (bobs, anns, everyones)]
    assert found == ["bob", "ann", "all"]
    assert [item.value for item in everyones.search(ANN)] == [{"by": "ann"}]
    assert agent.statements() == ["by: ann"] * 2
    bobs.delete(ANN, "k")
    assert (read(anns), store_of(outsider).search(())) == ({"by": "ann"}, [])
    with pytest.raises(ma.ForbiddenError, match="names another"):
        anns.put(("users", "bob"), "k", {})

    store_of(agent, subjects=lambda _: "ann").put(("notes",), "k", {"by": "all"})
    assert read(anns, namespace=("notes",)) == {"by": "all"}


def test_a_reader_reads_and_neither_writes_nor_refreshes(store, store_of, reader, clock):
    store.put(ANN, "k", {}, ttl=10)
    clock.advance(minutes=8)

    assert read(store_of(reader)) == {}
    with pytest.raises(ma.ForbiddenError):
        store_of(reader).delete(ANN, "k")
    clock.advance(minutes=3)
    assert read(store) is None


def test_items_follow_a_merge_and_go_with_an_erasure(store, store_of, acme, anns_agent, operator):
    anns, visitors = store_of(anns_agent), store_of(Api(acme, "agent", subject="visitor"))
    store.put(("users", "visitor"), "k", {"n": 1})
    store.put(("users", "bob"), "bobs", {})
    for key in ("plain", "corrected"):
        anns.put(("prefs",), key, {"by": "ann"})
        visitors.put(("prefs",), key, {"by": "visitor"})
    operator.act("correct", record(operator, "corrected"), value={"by": "a person"})

    (visitor,) = operator.get("subjects/", subject_id="visitor")["results"]
    operator.post(f"subjects/{visitor['id']}/merge/", into="ann")
    store.put(("users", "visitor"), "k", {"n": 2})

    found = {item.key: item.value for item in anns.search(())}
    assert found == {"k": {"n": 2}, "plain": {"by": "ann"}, "corrected": {"by": "a person"}}
    assert operator.post("erasures/", subject_id="ann")["counts"]["store_items"] == 3
    assert store.list_namespaces() == [("users", "bob")]
    store.put(("users", "visitor"), "k", {"n": 3})
    run_jobs()
    assert read(store, namespace=("users", "visitor")) == {"n": 3}
