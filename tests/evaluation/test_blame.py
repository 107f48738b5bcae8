"""Each stage is broken on purpose, under the same suite, and the report must name that one."""

from dataclasses import replace

import pytest

from agents.contexts import profile, recalled
from agents.evaluation import reporting
from agents.evaluation.running import playing
from agents.evaluation.suite import Remember
from tests.evaluation.runs import ask, evaluated, say, suite_of, trials_of
from tests.evaluation.scripted import Parts

FACTS = {"What is my cat called?": "Barsik", "Which day is the weekly report due?": "Thursday"}
STEPS = [
    say("spring", "My cat is called Barsik.", "Lovely."),
    Remember(statement="The weekly report is due on Thursday"),
    ask("What is my cat called?", "Barsik", id="said", accept=["Barsik"]),
    ask("Which day is the weekly report due?", "Thursday", id="noted", answer="Thursday"),
]
NO_MISSES = {"not_stored": 0, "not_found": 0, "misapplied": 0}


def from_the_context(messages):
    fact = FACTS[messages[-1]["content"]]
    return f"It is {fact}." if fact in str(messages) else "I don't know."


def nothing(monkeypatch, model):
    pass


def storing(monkeypatch, model):
    for write in ("store_messages", "remember"):
        monkeypatch.setattr(playing, write, lambda *_, **__: None)


def retrieval(monkeypatch, model):
    search = recalled.search
    monkeypatch.setattr(recalled, "search", lambda *a, **k: replace(search(*a, **k), hits=[]))
    monkeypatch.setattr(profile, "read", lambda *_: profile.NONE)


def answering(monkeypatch, model):
    model.answer = lambda _messages: "It is Murka, on Monday."


@pytest.mark.parametrize(
    ("break_", "blamed", "stored_found_right", "oracle_right"),
    [
        (nothing, {}, (1, 1, 1), 1),
        (storing, {"not_stored": 2}, (0, 0, 0), 1),
        (retrieval, {"not_found": 2}, (1, 0, 0), 1),
        (answering, {"misapplied": 2}, (1, 1, 0), 0),
    ],
)
def test_the_report_blames_the_broken_stage_and_no_other(
    acme, scripted_llm, monkeypatch, break_, blamed, stored_found_right, oracle_right
):
    break_(monkeypatch, Parts(scripted_llm, from_the_context))

    run = evaluated(acme.id, suite_of(STEPS), arms=["memory", "oracle"])

    arms = reporting.report_of(run)["arms"]
    memory, oracle = arms["memory"], arms["oracle"]
    assert memory["misses"] == NO_MISSES | blamed
    stages = (*map(memory["retrieval"].get, ("stored", "found")), memory["answers"]["success"])
    assert tuple(stage["value"] for stage in stages) == stored_found_right
    assert oracle["answers"]["success"]["value"] == oracle_right
    assert oracle["misses"] == NO_MISSES | {"misapplied": 0 if oracle_right else 2}


def test_a_case_that_names_no_evidence_blames_the_model_only_if_it_had_the_answer(
    acme, scripted_llm
):
    Parts(scripted_llm, lambda _messages: "It is Murka.")
    steps = [STEPS[0], ask("What is my cat called?", accept=["Barsik"])]

    run = evaluated(acme.id, suite_of(steps), arms=["baseline", "memory"])

    assert [(t.miss, t.faults) for t in trials_of(run)] == [
        ("", ["answers.success"]),
        ("misapplied", ["answers.success"]),
    ]
