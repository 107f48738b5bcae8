"""Filters narrow what is ranked, so a limit is never spent on what they leave out."""

import pytest

from tests.recall.asking import texts


def test_better_matches_outside_the_filter_do_not_use_up_the_limit(agent):
    for n in range(5):
        agent.act("expire", agent.remember(f"Green tea {n}"))
        agent.remember(f"Green tea {n}", scope="elsewhere")
    agent.remember("Tea")

    assert texts(agent, "green tea", scope="here", limit=1) == ["Tea"]


def test_a_kind_or_metadata_finds_records_alone(agent):
    agent.say("Tea was said")
    agent.remember("Tea was spilt", kind="episodic")
    for cups in (2, 9, 10, 100):
        agent.remember(f"Tea {cups}", metadata={"cups": cups, "pot": {"clay": cups < 9}})

    assert texts(agent, "tea", kind="episodic") == ["Tea was spilt"]
    assert sorted(texts(agent, "tea", metadata={"cups": {"$gte": 10}})) == ["Tea 10", "Tea 100"]
    assert texts(agent, "tea", metadata={"pot": {"clay": True}}) == ["Tea 2"]
    assert texts(agent, "tea", metadata={"%s'; --": "100%"}) == []


def test_since_and_until_are_half_open_and_compare_instants(agent):
    for thread, at in enumerate(["09:00Z", "13:00+03:00", "11:00Z"]):
        ref = agent.say(f"Tea {thread}", thread=str(thread), at=f"2026-03-01T{at}")
        agent.remember(f"Drank tea {thread}", evidence_ref=ref)

    found = texts(agent, "tea", since="2026-03-01T10:00", until="2026-03-01T11:00")

    assert sorted(found) == ["Drank tea 1", "Tea 1"]


def test_a_search_as_of_a_date_finds_what_held_and_had_been_said(agent):
    agent.home("Kazan", evidence_ref=agent.say("I live in Kazan", at="2020-01-01"))
    agent.home("Perm", evidence_ref=agent.say("I live in Perm", thread="t2", at="2024-01-01"))

    record, message = agent.search("lives", valid_at="2022-01-01")

    assert (record["text"], record["memory"]["status"]) == ("Lives in Kazan", "superseded")
    assert (message["text"], message["outdated"][0]["reason"]) == ("I live in Kazan", "superseded")


def test_a_thread_finds_its_messages_and_the_records_that_cite_them(agent):
    for thread in ("t1", "t2"):
        agent.remember(f"Tea from {thread}", evidence_ref=agent.say(f"Tea {thread}", thread=thread))
    agent.say("Tea of Bob", thread="bobs", subject="bob")

    assert sorted(texts(agent, "tea", thread_id="t2")) == ["Tea from t2", "Tea t2"]
    assert texts(agent, "tea", thread_id="bobs", subject_id=None) == ["Tea of Bob"]
    assert texts(agent, "tea", thread_id="bobs") == texts(agent, "tea", thread_id="none") == []


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"since": "2026-02-01", "until": "2026-01-01"}, "until"),
        ({"metadata": {"cups": {"$near": 1}}}, "metadata.cups.$near"),
        ({"kind": "dream"}, "kind"),
    ],
)
def test_a_filter_that_makes_no_sense_is_refused_by_name(agent, body, field):
    assert agent.post("search/", 400, query="tea", **body)["errors"][0]["field"] == field
