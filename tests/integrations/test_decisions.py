"""What people do to an item is what the agent reads, and the agent's writes respect it."""

import pytest

from agents.access.actor import Actor
from agents.access.workspaces import require_approval
from tests.cast import run_jobs
from tests.integrations.items import ANN, decide, exactly, read, record


@pytest.fixture
def corrected(store, operator):
    store.put(ANN, "k", {"home": {"city": "Omsk", "floor": 1}, "visits": 1})
    value = {"home": {"city": "Perm", "floor": 1}, "visits": 1}
    return operator.act("correct", record(operator), value=value)


def home(city, floor=1, visits=1):
    return {"home": {"city": city, "floor": floor}, "visits": visits}


def test_a_corrected_field_stays_and_the_others_update(corrected, store_of, operator):
    store = store_of(operator)  # Its role makes no difference.
    assert corrected["corrected_fields"] == [["home", "city"]]

    store.put(ANN, "k", home("Perm", visits=2))
    assert (read(store), operator.disputes()) == (home("Perm", visits=2), [])

    store.put(ANN, "k", home("Omsk", floor=5))
    (dispute,) = operator.disputes()
    store.put(ANN, "k", home("Omsk", floor=5))
    assert (read(store), operator.disputes()) == (home("Perm", floor=5), [dispute])
    assert dispute["challenger"]["statement"] == "home › city: Omsk"

    store.put(ANN, "k", {"home": "unknown"})
    assert read(store) == {"home": {"city": "Perm", "floor": 5}}
    (changed,) = operator.disputes()
    assert (changed["id"], changed["challenger"]["value"]) == (dispute["id"], {"home": "unknown"})


def test_accepting_takes_the_contested_field_alone_and_frees_it(corrected, store, operator):
    store.put(ANN, "k", home(1e16))
    store.put(ANN, "k", home("Perm", visits=7.0))

    decide(operator, "accept")
    assert exactly(read(store)) == exactly(home(1e16, visits=7.0))
    store.put(ANN, "k", home("Tver"))
    assert (read(store), operator.disputes()) == (home("Tver"), [])


def test_a_value_that_was_turned_down_is_not_asked_about_again(corrected, store, operator):
    store.put(ANN, "k", home("Omsk"))
    decide(operator, "keep")

    store.put(ANN, "k", home("Omsk", visits=2))
    assert (read(store), operator.disputes()) == (home("Perm", visits=2), [])
    store.put(ANN, "k", home("Tver"))
    (dispute,) = operator.disputes()
    operator.act("correct", dispute["challenger"], 409, value={})
    operator.act("retract", dispute["challenger"])
    operator.act("restore", dispute["challenger"], 409)
    assert read(store) == home("Perm")


def test_fields_that_a_person_added_or_removed_stay_so(store, operator):
    store.put(ANN, "k", {"secret": "x", "n": 1})
    operator.act("correct", record(operator), value={"n": 1, "diet": {"kind": "vegan"}})

    store.put(ANN, "k", {"secret": "x", "n": 2})

    assert read(store) == {"n": 2, "diet": {"kind": "vegan"}}
    assert operator.disputes()[0]["challenger"]["statement"] == "diet: —; secret: x"


@pytest.mark.parametrize("act", ["expire", "retract"])
def test_a_put_does_not_bring_back_what_a_person_ended(store, operator, act):
    store.put(ANN, "k", home("Omsk"))
    operator.act(act, record(operator))
    assert (read(store), store.search(ANN), store.list_namespaces()) == (None, [], [])

    store.delete(ANN, "k")
    store.put(ANN, "k", home("Omsk"))
    decide(operator, "keep")
    store.put(ANN, "k", home("Omsk"))
    assert (read(store), operator.disputes()) == (None, [])

    store.put(ANN, "k", home("Tver"))
    decide(operator, "accept")
    assert read(store) == home("Tver")


def test_deleting_a_corrected_item_waits_for_a_person(corrected, store, operator):
    store.delete(ANN, "k")
    store.delete(ANN, "k")
    assert read(store) == home("Perm")

    assert decide(operator, "accept")["request"] == "expire"
    assert read(store) is None
    store.put(ANN, "k", home("Omsk"))
    assert (read(store), operator.disputes()) == (home("Omsk"), [])


def test_a_time_to_live_does_not_end_what_a_person_decided_on(store, operator, clock):
    for key in ("corrected", "confirmed", "rewritten", "lapsed"):
        store.put(ANN, key, {"n": 1}, ttl=5)
    operator.act("correct", record(operator, "corrected"), value={"n": 2})
    for key in ("confirmed", "rewritten"):
        operator.act("confirm", record(operator, key))
    store.put(ANN, "rewritten", {"n": 2}, ttl=5)
    clock.advance(minutes=6)

    operator.act("correct", record(operator, "lapsed"), value={"n": 3})
    assert [item.key for item in store.search(ANN)] == ["corrected", "confirmed"]
    operator.act("restore", record(operator, "rewritten"))
    assert read(store, "rewritten") == {"n": 2}


def test_a_successor_takes_over_on_its_date_and_gives_way_if_retracted(store, operator, clock):
    store.put(ANN, "k", home("Omsk"))
    successor = operator.act(
        "supersede", record(operator), statement="-", value=home("Perm"), valid_from="2026-07-01"
    )
    assert read(store) == home("Omsk")

    clock.advance(days=31)
    store.put(ANN, "k", home("Omsk", visits=2))
    assert (read(store), len(operator.disputes())) == (home("Perm", visits=2), 1)
    assert store.search(ANN, query="perm")[0].score > 0
    operator.act("retract", successor)
    assert (read(store), operator.disputes()) == (home("Omsk"), [])

    operator.post("erasures/", memory_id=successor["id"])
    assert (read(store), operator.statements(status="all")) == (None, [])
    store.put(ANN, "k", home("Tver"))
    run_jobs()
    assert read(store) == home("Tver")


def test_an_agent_gets_no_further_through_the_memories_api(corrected, store, agent):
    assert agent.act("correct", corrected, value=home("Omsk", visits=2))["outcome"] == "disputed"
    moved = agent.act("supersede", corrected, statement="-", value=home("Tver", visits=3))
    agent.act("correct", corrected, 403, valid_to="2999-01-01")
    for act in ("expire", "retract"):
        assert agent.act(act, corrected)["outcome"] == "disputed"

    assert (moved["outcome"], read(store)) == ("disputed", home("Perm", visits=3))


def test_a_correction_keeps_an_item_an_item(store, operator):
    store.put(ANN, "text", {"text": "Likes tea"})
    store.put(ANN, "k", home("Omsk"))
    item = record(operator)

    operator.act("correct", record(operator, "text"), statement="Likes coffee")
    wrong = {"statement": "Lives in Perm", "value": "Perm", "key": "home"}
    for field, value in (
        wrong | {"evidence": [{"ref": "a"}], "derived_from": [item["id"]]}
    ).items():
        assert operator.act("correct", item, 400, **{field: value})["errors"][0]["field"] == field

    assert (read(store, "text"), read(store)) == ({"text": "Likes coffee"}, home("Omsk"))
    large = {"text": "x" * 100_000}
    assert operator.act("correct", item, value=large)["value"] == large
    operator.act("correct", operator.remember("No item"), 400, value=large)


def test_where_claims_need_approval_so_do_puts(store, acme, operator):
    require_approval(Actor.command_line(acme.id), evidence_kinds=["agent_claim"])
    store.put(ANN, "k", home("Omsk"))
    store.put(ANN, "k", home("Perm"))
    assert read(store) is None

    operator.act("confirm", record(operator))
    store.put(ANN, "k", home("Tver"))
    assert read(store) == home("Perm")
    decide(operator, "accept")
    assert read(store) == home("Tver")
