"""Whatever people and agents do to an item's records, the store and the records agree."""

from random import Random

import pytest

from agents.memory.models import Record
from tests.integrations.items import ANN, exactly
from tests.memory.seeds import seeds
from tests.visitors import through_review_link

STEPS = 25
NAME = {"namespace": ANN, "key": "k"}
ACTS = ["confirm", "expire", "retract", "restore", "correct", "correct", "supersede"]


@pytest.mark.parametrize("seed", seeds(1))
def test_a_get_gives_the_one_record_in_force(acme, agent, operator, clock, seed):
    random, ann = Random(seed), through_review_link(acme, "ann")

    def value():
        names = random.sample("abc", random.randint(1, 3))
        return {name: random.choice([1, 1.0, "x", {"d": 1}, {"d": 2, "e": 3}]) for name in names}

    def in_force():
        (item,) = agent.post("store/read/", gets=[NAME])["gets"]
        records = agent.get("memories/")["results"]
        got = [(item["memory_id"], exactly(item["value"]))] if item else []
        assert got == [(memory["id"], exactly(memory["value"])) for memory in records]
        return records[0] if records else None

    def put(before):
        wanted = value()
        sent = NAME | {"value": wanted, "ttl": random.choice([None, 5])}
        (written,) = agent.post("store/write/", puts=[sent])["puts"]
        after = in_force()
        if written["outcome"] in ("created", "changed", "repeat") and after:
            assert exactly(after["value"]) == exactly(wanted)
        for path in before["corrected_fields"] if before else []:
            assert exactly(field(after["value"], path)) == exactly(field(before["value"], path))
        disputes = agent.disputes()
        agent.post("store/write/", puts=[sent])
        assert [d["version"] for d in agent.disputes()] == [d["version"] for d in disputes]

    def act(before):
        name, who = random.choice(ACTS), random.choice([operator, operator, agent])
        everything = agent.get("memories/", status="all")["results"]
        target = before if before and random.random() < 0.6 else random.choice(everything)
        body = {"version": target["version"]}
        if name in ("correct", "supersede"):
            body |= {"statement": target["statement"], "value": value()}
        path = f"memories/{target['id']}/"
        sent = ("PATCH", path) if name == "correct" else ("POST", f"{path}{name}/")
        assert who.send(*sent, body).status_code in (200, 400, 403, 409)

    def decide(before):
        for dispute in agent.disputes()[:1]:
            path, decision = (
                f"/disputes/{dispute['id']}/resolve/",
                random.choice(["keep", "accept"]),
            )
            ann.submit(path, decision=decision, version=dispute["version"])
            if random.random() < 0.3:
                ann.act("undo", agent.read(dispute["held"]))
            elif decision == "accept" and dispute["request"] == "correct":
                assert in_force() or Record.objects.get(id=dispute["held"]["id"]).superseded_by

    def delete(before):
        agent.post("store/write/", puts=[NAME | {"value": None}])
        assert bool(in_force()) == bool(before and before["decided_at"])

    def wait(before):
        clock.advance(minutes=6)

    put(None)
    for step in random.choices([put, act, decide, delete, wait], [4, 4, 3, 1, 1], k=STEPS):
        step(in_force())
    in_force()


def field(value, path):
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value
