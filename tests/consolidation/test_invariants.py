"""Random talk and random decisions, and what must hold after any of them."""

import random
from collections import Counter
from datetime import date, timedelta

import pytest
from django.db import connection

from agents.access.models import Workspace
from agents.memory.models import Dispute, Evidence, Version
from tests.cast import run_jobs
from tests.consolidation.telling import runs
from tests.memory.seeds import seeds

# The sayings of a group exclude each other.
GROUPS = [
    ["I love fish", "I hate fish", "I really love fish"],
    ["I smoke", "I no longer smoke"],
    ["I live in Kazan", "I live in Perm", "I moved to Omsk last month", "I moved to Perm in 2024"],
]
OTHERS = [
    *("I no longer live in Kazan", "I work as a nurse at Initech", "I left Initech last week"),
    "I no longer like fish",
    *("I now work at Globex", "I love steak", "I am vegan", "I have two children"),
    *("I have three children", "I have a Honda", "I sold my Honda yesterday"),
]


def say(agent, chance, day, sayings):
    text = ". ".join(chance.sample(sayings, chance.choice([1, 1, 2])))
    at = date(2025, 1, 1) + timedelta(days=day)
    messages = [{"role": "user", "content": text, "created_at": at.isoformat()}]
    thread = f"t{chance.randrange(2)}"
    sent = agent.post("messages/", thread_id=thread, subject_id="ann", messages=messages, wait=True)
    assert sent["consolidation"]["status"] == "done"
    return thread


def decide(operator, chance):
    disputes, records = operator.disputes(), operator.get("memories/", status="active")["results"]
    if disputes and chance.random() < 0.7:
        dispute = chance.choice(disputes)
        decision = chance.choice(["keep", "accept", *["both"] * (dispute["ground"] == "unsure")])
        operator.post(f"disputes/{dispute['id']}/resolve/", decision=decision)
    elif records:
        record = chance.choice(records)
        act = chance.choice(["retract", "confirm", "expire", "erase"])
        if act == "erase":
            operator.post("erasures/", memory_id=record["id"])
            run_jobs()
        else:
            operator.act(act, record)


def read_again(agent, threads):
    for thread in sorted(threads):
        agent.post("consolidations/", thread_id=thread, again=True, wait=True)


def written():
    return [model.objects.count() for model in (Version, Evidence, Dispute)]


@pytest.mark.parametrize("seed", seeds(3))
def test_no_talk_fails_a_run_or_leaves_opposites_or_changes_when_read_again(agent, operator, seed):
    chance = random.Random(seed)
    sayings = [*chance.choice(GROUPS), *chance.sample(OTHERS, 3)]
    threads, needs_approval = set(), seed % 3 == 2
    if needs_approval:
        Workspace.objects.update(needs_approval=["explicit_user_statement"])

    for day in chance.sample(range(0, 200, 10), 9):
        threads.add(say(agent, chance, day, sayings))
        if chance.random() < 0.3:
            decide(operator, chance)
        if needs_approval:
            for proposal in operator.get("memories/", status="proposed", limit=1)["results"]:
                operator.act("confirm", proposal)
        connection.check_constraints()
        active = agent.get("memories/", status="active")["results"]
        assert max(Counter(m["key"] or m["statement"] for m in active).values(), default=1) == 1
        for group in GROUPS:
            held = {m["statement"].rstrip(".") for m in active} & set(group)
            assert len(held) <= 1

    if any("overruled" in run["counts"] for run in runs(agent, limit=100)):
        read_again(agent, threads)  # The decision that stood in the way may have been taken back.
    before = written()
    read_again(agent, threads)
    assert written() == before
