"""Writing a record and reading it back."""

import pytest

from tests.cast import at_once

SAID = "explicit_user_statement"


def test_the_documented_example_reads_back_as_it_was_written(agent):
    body = {
        "kind": "semantic",
        "subject_id": "user-example",
        "scope": "project-example",
        "statement": "Для отчётов этого проекта использовать русский язык",
        "evidence_ref": "conversation-4/message-8",
        "evidence_kind": SAID,
        "valid_from": "2026-10-16",
        "valid_to": None,
    }
    stored = agent.read(agent.post("memories/", 201, **body))

    assert {name: stored[name] for name in body} == body | {"valid_from": "2026-10-16T00:00:00Z"}
    assert stored["evidence"][0]["verified"] is False


def test_only_a_statement_is_required(agent):
    memory = agent.post("memories/", 201, statement="The office closes at six")

    assert (memory["status"], memory["version"], memory["kind"]) == ("active", 1, "semantic")
    assert (memory["subject_id"], memory["evidence_kind"]) == (None, "agent_claim")


def test_every_field_of_a_procedure_reads_back(agent):
    fields = {
        "kind": "procedural",
        "external_id": "p-1",
        "key": "deploy",
        "value": {"steps": [1, True, None]},
        "confidence": 0.5,
        "pinned": True,
        "review_after": "2040-01-01T00:00:00Z",
        "valid_to": "2041-01-01T00:00:00Z",
        "metadata": {"topic": "ops"},
        "preconditions": ["CI is green"],
        "pitfalls": "Not on Fridays",
        "verification": ["/healthz answers"],
    }
    stored = agent.read(agent.remember("Deploy with the script", **fields))

    assert {name: stored[name] for name in fields} == fields


def test_evidence_is_linked_to_its_message_and_dates_the_record(agent):
    agent.say("Well, I live in Kazan.", thread="web/chat", id="m-8", at="2024-03-03T09:00:00Z")
    cited = {"thread_id": "web/chat", "message_id": "m-8", "quote": "i live in  Kazan"}

    memory = agent.remember("Lives in Kazan", evidence_ref="web/chat/m-8", evidence=[cited])

    assert [(e["thread_id"], e["verified"]) for e in memory["evidence"]] == [("web/chat", True)]
    assert memory["valid_from"] == "2024-03-03T09:00:00Z"


def test_a_quote_that_the_message_does_not_hold_is_unverified(agent):
    agent.say("Nice weather")
    cited = {"thread_id": "t1", "message_id": "m1", "quote": "I am the king"}

    assert agent.remember("Is the king", evidence=[cited])["evidence"][0]["verified"] is False


def test_a_message_that_arrives_after_its_fact_is_linked(agent):
    memory = agent.remember("Has a cat", evidence_ref="t1/m1")
    agent.say("My cat is asleep")

    assert agent.read(memory)["evidence"][0]["verified"] is True


def test_a_fact_from_a_subjects_thread_is_not_shared_by_accident(agent):
    ref = agent.say("I have asthma")

    assert agent.post("memories/", statement="Has asthma", evidence_ref=ref)["subject_id"] == "ann"
    assert agent.post("memories/", statement="Coughs", evidence_ref="t1/m2")["subject_id"] == "ann"


def test_a_shared_record_does_not_show_one_subjects_words_to_another(agent, anns_agent):
    agent.say("Bob says the lift is broken", subject="bob")
    cited = {"thread_id": "t1", "message_id": "m1", "quote": "Bob says"}
    shared = agent.remember("The lift is broken", subject_id=None, evidence=[cited])

    seen = anns_agent.read(shared)

    assert (seen["evidence"], seen["evidence_ref"]) == ([], None)


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"statement": "  "}, "statement"),
        ({"statement": "x" * 10_001}, "statement"),
        ({"status": "active"}, "status"),
        ({"recorded_at": "2020-01-01"}, "recorded_at"),
        ({"evidence_kind": "human_edit"}, "evidence_kind"),
        ({"valid_from": "2026-03-02", "valid_to": "2026-03-01"}, "valid_to"),
        ({"valid_from": "tomorrow"}, "valid_from"),
        ({"valid_from": "0001-01-01T00:00:00+05:00"}, "valid_from"),
        ({"confidence": 1.5}, "confidence"),
        ({"metadata": [1]}, "metadata"),
        ({"value": "x" * 70_000}, "value"),
        ({"pitfalls": "only procedures have these"}, "pitfalls"),
        ({"evidence": [{"thread_id": "t1"}]}, "evidence[0]"),
        ({"derived_from": ["01900000-0000-7000-8000-000000000000"]}, "derived_from[0]"),
        ({"statment": "typo"}, "statment"),
    ],
)
def test_a_bad_field_is_named_and_nothing_is_written(agent, fields, field):
    error = agent.post("memories/", 400, **{"statement": "Fine", "subject_id": "new"} | fields)

    assert [e["field"] for e in error["errors"]] == [field]
    assert agent.get("memories/", status="all")["results"] == []
    assert agent.get("subjects/")["results"] == []


def test_names_that_look_alike_stay_apart(agent):
    names = ["ann-lee", "ann_lee", "%", "ann lee", "Ann-Lee", "ж" * 512]
    for name in names:
        agent.remember(f"About {name}", subject_id=name, key="😀" * 512, scope="😀" * 512)

    for name in names:
        assert agent.statements(subject_id=name) == [f"About {name}"]


def test_a_scope_applies_there_and_below(agent):
    for scope in ["", "org", "org/red", "org/red-2", "org/red/team", "org/r%"]:
        agent.remember(f"in {scope}", scope=scope)

    assert agent.statements(scope="org/red") == ["in ", "in org", "in org/red"]
    assert agent.statements(scope="/org/red-2/") == ["in ", "in org", "in org/red-2"]
    assert agent.statements(scope="") == ["in "]


def test_the_profile_prefers_the_subjects_value_and_then_the_narrowest_scope(agent):
    agent.remember("Shared, narrow", subject_id=None, key="language", value="de", scope="a/b")
    agent.remember("Shared", subject_id=None, key="units", value="metric")
    agent.remember("Wide", key="language", value="en")
    narrow = agent.remember("Narrow", key="language", value="ru", scope="a")

    values = agent.get("profile/", subject_id="ann", scope="a/b/c")["values"]

    entry = {"value": "ru", "memory_id": narrow["id"], "scope": "a", "disputed": False}
    assert values["language"] == entry
    assert agent.profile() == {"language": "en", "units": "metric"}
    assert list(agent.get("profile/")["values"]) == ["units"]


def test_an_external_id_finds_its_record_and_cannot_name_two(agent):
    first = agent.remember("Has a cat", external_id="a")
    agent.remember("Has a cat", 200, external_id="b")

    assert agent.get("memories/", external_id="b")["results"][0]["id"] == first["id"]
    assert agent.remember("Has a dog", 409, external_id="a")["code"] == "external_id_differs"


def test_paging_visits_each_record_once(agent):
    ids = [agent.remember(f"Fact {n}")["id"] for n in range(7)]

    seen, page = [], agent.get("memories/", limit=3)
    while True:
        seen += [memory["id"] for memory in page["results"]]
        if page["next"] is None:
            break
        page = agent.get(page["next"])

    assert seen == ids[::-1]


def test_a_page_takes_the_same_number_of_queries_whatever_its_length(
    agent, django_assert_max_num_queries
):
    for n in range(20):
        agent.home(f"City {n}", evidence_ref=agent.say("Moved", id=f"m{n}"))

    with django_assert_max_num_queries(6):
        assert len(agent.get("memories/", status="all")["results"]) == 20


def test_an_external_id_follows_its_record_through_a_correction_or_a_successor(agent):
    first = agent.remember("Has a cat", external_id="a")
    agent.act("correct", first, statement="Has two cats")
    assert agent.remember("Has two cats", 200, external_id="a")["id"] == first["id"]

    second = agent.act("supersede", first, statement="Has a dog", external_id="a")
    assert agent.remember("Has a dog", 200, external_id="a")["id"] == second["id"]

    other = agent.remember("Likes tea")
    agent.act("supersede", other, 409, statement="Likes coffee", external_id="a")


def test_a_fact_and_its_message_sent_at_once_are_linked(transactional_db, agent):
    agent.say("Hello", thread="first")
    for n in range(10):
        at_once(
            lambda n=n: agent.remember(f"Fact {n}", evidence_ref=f"t{n}/m1"),
            lambda n=n: agent.say("It is so", thread=f"t{n}"),
        )

    assert [m["evidence"][0]["verified"] for m in agent.get("memories/")["results"]] == [True] * 10


def test_a_bound_key_cannot_supply_the_message_that_a_shared_record_cites(agent, anns_agent):
    shared = agent.remember("Closes at six", subject_id=None, evidence_ref="handbook/7")

    anns_agent.say("Mine now", thread="handbook", id="7")
    anns_agent.post("erasures/", thread_id="handbook")

    assert agent.read(shared)["evidence"][0]["verified"] is False


def test_a_write_takes_the_same_number_of_queries_however_much_it_cites(
    agent, django_assert_max_num_queries
):
    cited = [{"ref": agent.say("Moved", id=f"m{n}", thread=f"t{n % 3}")} for n in range(20)]

    with django_assert_max_num_queries(30):
        assert len(agent.home("Perm", evidence=cited)["evidence"]) == 20
