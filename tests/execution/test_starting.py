import pytest

from agents.core import limits
from agents.execution.models import Attempt, Operation, Task
from tests.execution.ledger import TICKET, abandoned, decide, permit, read, report, start


def in_state(state, agent, operator):
    started = abandoned(agent) if state in ("unknown", "conflict") else start(agent)
    if state in ("succeeded", "failed"):
        report(agent, started, state, {"ticket": 7})
    elif state == "conflict":
        decide(operator, started, "failed")
        report(agent, started, "succeeded")
    return started


def test_only_the_call_that_creates_an_attempt_may_execute(agent):
    first, again = start(agent, expect=201), start(agent, expect=200)

    assert (first["execute"], first["outcome"], first["version"]) == (True, "pending", 1)
    assert (again["execute"], again["attempt_token"], again["id"]) == (False, None, first["id"])
    assert first["attempt_token"] not in str(read(agent, first))
    assert first["attempt_token"] not in str(list(Attempt.objects.values()))


def test_an_idempotency_key_does_not_replay_the_permission(agent):
    body = {"operation_id": "op-1", "action": "create_ticket", "arguments": TICKET}

    answers = [
        agent.send("POST", "operations/", body, headers={"Idempotency-Key": "k"}) for _ in range(2)
    ]

    assert [answer.json()["execute"] for answer in answers] == [True, False]


@pytest.mark.parametrize("state", ["pending", "succeeded", "failed", "unknown", "conflict"])
def test_a_repeat_never_executes_and_other_arguments_are_refused(agent, operator, state):
    in_state(state, agent, operator)

    again = start(agent, expect=200)

    assert (again["outcome"], again["execute"]) == (state, False)
    assert start(agent, expect=422, arguments={"title": "Other"})["code"] == "mismatch"
    assert start(agent, expect=422, action="close_ticket")["code"] == "mismatch"
    assert Attempt.objects.count() == 1


def test_a_replay_gets_the_receipt_exactly_as_it_was_given(agent):
    receipt = {"z": 1e30, "a": [1.0, 2**70], "текст": "№ 7"}
    report(agent, start(agent), "succeeded", receipt)

    assert repr(start(agent)["receipt"]) == repr(receipt)


def test_arguments_are_compared_by_value(agent):
    start(agent, arguments={"a": 5, "b": [1.5]})

    assert start(agent, expect=200, arguments={"b": [1.50], "a": 5.0})["execute"] is False
    start(agent, expect=422, arguments={"a": "5", "b": [1.5]})
    start(agent, "flag", arguments=1)
    start(agent, "flag", expect=422, arguments=True)


def test_names_that_only_look_alike_are_different_operations(agent, outsider):
    names = ["op-1", "op_1", "op-1 ", "OP-1", "%", "я" * limits.NAME_CHARS]

    assert all(start(agent, name)["execute"] for name in names)
    assert start(outsider, "op-1")["warnings"] == []
    assert [found["operation_id"] for found in listed(agent, operation_id="%")] == ["%"]


def listed(api, **query):
    return api.get("operations/", **query)["results"]


def test_a_new_id_for_an_unresolved_intent_is_warned_of(agent, operator):
    first = abandoned(agent)
    start(agent, "other-arguments", arguments={"title": "Other"})

    replanned = start(agent, "op-2", 201)

    assert [(w["code"], w["id"], w["operation_id"]) for w in replanned["warnings"]] == [
        ("similar_unresolved", first["id"], "op-1")
    ]
    assert replanned["warnings"][0]["outcome"] == "unknown"
    decide(operator, first, "succeeded")
    report(agent, replanned, "succeeded")
    assert start(agent, "op-3")["warnings"] == []


def test_the_warning_can_be_a_refusal_that_leaves_nothing(agent):
    abandoned(agent)

    refusal = start(agent, "op-2", 409, refuse_similar=True, task_id="new")

    assert refusal["code"] == "similar_unresolved"
    assert "op-1" in refusal["detail"]
    assert (Operation.objects.count(), Task.objects.count()) == (1, 0)


def test_the_same_intent_for_another_subject_is_not_similar(agent):
    start(agent, subject_id="bob")

    assert start(agent, "op-2", subject_id="ann")["warnings"] == []


def test_a_permit_is_used_once(agent):
    first = start(agent)
    report(agent, first, "failed", {"error": "quota"})
    permit(agent, first)
    permit(agent, first)

    second, third = start(agent, expect=201), start(agent, expect=200)

    assert (second["execute"], second["attempt"], second["receipt"]) == (True, 2, None)
    assert second["attempt_token"] != first["attempt_token"]
    report(agent, second, "failed")
    assert third["execute"] is start(agent)["execute"] is False


def test_nobody_gets_the_receipt_of_another_subject(agent, anns_agent):
    bobs = start(agent, subject_id="bob")
    report(agent, bobs, "succeeded", "Bob's ticket")

    start(anns_agent, expect=404)
    start(anns_agent, expect=404, arguments="a guess")
    assert start(agent, expect=409, subject_id="ann")["code"] == "subject_differs"
    assert start(anns_agent, "op-2")["subject_id"] == "ann"
    assert [found["operation_id"] for found in listed(anns_agent)] == ["op-2"]


def test_the_subject_comes_from_the_thread_or_the_task(agent, anns_agent):
    agent.say("Hello", thread="bobs", subject="bob")

    first = start(agent, thread_id="bobs", task_id="help-bob")
    second = start(agent, "op-2", task_id="help-bob")

    assert first["subject_id"] == second["subject_id"] == "bob"
    assert second["thread_id"] == "bobs"
    start(agent, "op-3", 409, thread_id="bobs", subject_id="ann")
    start(anns_agent, "op-3", 404, thread_id="bobs")
    start(anns_agent, "op-3", 404, task_id="help-bob")


def test_naming_a_thread_does_not_create_it(agent):
    assert start(agent, thread_id="t1")["thread_id"] == "t1"

    assert agent.get("threads/")["results"] == []
    assert len(listed(agent, thread_id="t1")) == 1


@pytest.mark.parametrize(
    ("field", "value", "named"),
    [
        ("operation_id", "", "operation_id"),
        ("operation_id", "x" * 513, "operation_id"),
        ("action", None, "action"),
        ("arguments", {"a": "b\0"}, "arguments.a"),
        ("arguments", {"a": float("nan")}, "arguments.a"),
        ("arguments", "x" * limits.ARGUMENTS_BYTES, "arguments"),
        ("lease_seconds", 0, "lease_seconds"),
        ("lease_seconds", "nan", "lease_seconds"),
        ("lease_seconds", 10**400, "lease_seconds"),
        ("lease_seconds", 86_401, "lease_seconds"),
        ("outcome", "succeeded", "outcome"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_its_field_and_starts_nothing(agent, field, value, named):
    refusal = start(agent, expect=400, **{field: value})

    assert [error["field"] for error in refusal["errors"]] == [named]
    assert not Operation.objects.exists()
