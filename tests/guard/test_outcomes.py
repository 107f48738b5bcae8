"""What a guard records, runs and raises, in both clients."""

import pickle
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest
from memoryadmin_client import (
    ConflictError,
    MismatchError,
    NoEffect,
    OperationConflict,
    OperationFailed,
    OperationPending,
    OutcomeUnknown,
)

from agents.core import limits
from tests.execution import ledger
from tests.guard.rig import after, decide, stored


@dataclass
class Ticket:
    due: date
    cost: Decimal


def test_the_effect_runs_once_and_a_replay_gives_the_same_receipt(call, desk):
    ticket = {1: (Ticket(date(2026, 1, 2), Decimal("1.50")),)}
    about = {"task_id": "task-1", "thread_id": "t1", "subject_id": "ann"}

    first, again = call(lambda: ticket, **about), call(**about)

    assert call.keys == ["op-1"]
    assert first.receipt == again.receipt == {"1": [{"due": "2026-01-02", "cost": "1.50"}]}
    assert (first.result, again.execute) == (ticket, False)
    assert stored(desk, **about).outcome == "succeeded"


def test_the_intent_is_stored_before_the_effect(call, desk):
    assert call(lambda: stored(desk).outcome).receipt == "pending"


def test_a_block_that_ends_without_an_exception_has_succeeded(call, desk):
    assert call.within(lambda op: None).receipt is None
    assert stored(desk).outcome == "succeeded"


def test_an_exception_after_the_effect_does_not_unsay_it(call, desk):
    def block(op):
        op.succeeded(7)
        raise NoEffect

    with pytest.raises(NoEffect):
        call.within(block)

    assert call().receipt == 7


def test_other_arguments_under_the_same_id_never_run(call):
    call()
    with pytest.raises(MismatchError):
        call(arguments={"title": "Another"})
    assert len(call.keys) == 1


@pytest.mark.parametrize("error", [NoEffect("No such queue"), KeyError("No such queue")])
def test_a_definite_failure_is_raised_and_runs_again_only_if_asked(call, error):
    with pytest.raises(type(error)):
        call(error, definite=LookupError)
    with pytest.raises(OperationFailed) as replay:
        call()

    assert replay.value.operation.receipt == {"error": type(error).__name__, "message": str(error)}
    assert call(retry_failed=True).operation.attempt == 2
    assert call.keys == ["op-1", "op-1"]


def test_any_other_exception_is_unknown_and_is_never_repeated(call):
    with pytest.raises(OutcomeUnknown) as first:
        call(TimeoutError())
    with pytest.raises(OutcomeUnknown) as replay:
        call(retry_failed=True)

    assert isinstance(first.value.__cause__, TimeoutError)
    copy = pickle.loads(pickle.dumps(replay.value))
    assert (copy.operation.outcome, str(copy)) == ("unknown", str(replay.value))
    assert len(call.keys) == 1


def test_the_doubt_of_an_inner_guard_is_never_definite(call, client, desk):
    def inner():
        with client.guard("inner", action="pay"):
            raise TimeoutError

    with pytest.raises(OutcomeUnknown):
        call(inner, definite=Exception)

    assert stored(desk, operation_id="op-1").outcome == "unknown"


def test_an_exceptions_text_is_stored_short_and_without_a_urls_secrets(call, desk):
    with pytest.raises(OutcomeUnknown):
        call(OSError("\0\ud800 for 'https://me:pw@desk.test/new?key=abc' " + "x" * 9000))

    message = stored(desk).receipts[0].receipt["message"]
    assert message.startswith("\ufffd\ufffd for 'https://…@desk.test/new?…' xx")
    assert len(message) == 500


def test_an_operators_decision_is_what_a_replay_follows(call, agent, desk):
    ledger.abandoned(agent)
    decide(desk, "succeeded", receipt="T-9")

    assert (call().receipt, call.keys) == ("T-9", [])


def test_a_decided_failure_needs_the_operators_permit(call, agent, desk):
    ledger.abandoned(agent)
    decide(desk, "failed")
    with pytest.raises(OperationFailed):
        call(retry_failed=True, wait=600)
    failed = stored(desk)

    desk.operations.retry(failed.id, version=failed.version, reason="Still needed")

    assert (call().receipt, call.keys) == ({"ticket": 7}, ["op-1"])


def test_a_replay_waits_for_an_attempt_under_way_only_if_asked(call, agent, desk, line):
    started = ledger.start(agent)
    with pytest.raises(OperationPending):
        call()
    receipt = {"attempt_token": started["attempt_token"], "outcome": "succeeded", "receipt": "T-1"}
    line.plan("operations", after(lambda: desk.operations.add_receipt(started["id"], **receipt)))

    assert (call(wait=600).receipt, call.keys) == ("T-1", [])


def test_a_caller_can_wait_for_the_operator(call, agent, desk, line):
    ledger.abandoned(agent)
    line.plan("operations", after(lambda: decide(desk, "failed", allow_retry=True)))

    assert call(wait=600).operation.attempt == 2


def test_a_wait_ends(call, agent):
    ledger.abandoned(agent)
    with pytest.raises(OutcomeUnknown):
        call(wait=0.01)


def test_a_success_that_contradicts_a_decision_is_not_hidden(call, desk, line):
    def slow():
        line.let_lease_end(stored(desk))
        decide(desk, "failed")
        return "T-1"

    with pytest.raises(OperationConflict) as first:
        call(slow)
    with pytest.raises(OperationConflict):
        call()

    assert (first.value.result, len(call.keys)) == ("T-1", 1)


def test_a_failure_that_contradicts_a_decision_is_not_hidden(call, desk, line):
    def slow():
        line.let_lease_end(stored(desk))
        decide(desk, "succeeded")
        raise NoEffect

    with pytest.raises(OperationConflict):
        call(slow)


def test_a_replanned_effect_is_warned_of_or_refused(call, agent, caplog):
    first = ledger.abandoned(agent, "earlier")
    with pytest.raises(ConflictError, match="similar_unresolved"):
        call(refuse_similar=True)
    assert call.keys == []

    assert [similar.operation_id for similar in call().warnings] == ["earlier"]
    assert first["id"] in caplog.text


def nested(depth):
    return [nested(depth - 1)] if depth else 0


@pytest.mark.parametrize(
    ("result", "why"),
    [
        (object, "not_json"),
        (lambda: float("nan"), "not_json"),
        (lambda: iter(int, 1), "not_json"),
        (lambda: "x" * limits.RECEIPT_BYTES, "too_large"),
        (lambda: "a\0b", "unstorable"),
        (lambda: "\ud800", "unstorable"),
        (lambda: nested(100), "unstorable"),
    ],
    ids=["object", "nan", "endless", "large", "nul", "surrogate", "deep"],
)
def test_a_result_that_cannot_be_stored_is_still_a_success(call, result, why):
    receipt = call(result).receipt

    assert receipt["memoryadmin_stand_in"] == why
    assert call().receipt == receipt


def test_the_largest_receipt_is_kept_whole(call):
    text = "x" * (limits.RECEIPT_BYTES - 2)
    assert call(lambda: text).receipt == text


def test_claiming_an_effect_on_a_replay_is_refused(call):
    call()
    with pytest.raises(RuntimeError, match=r"if op\.execute"):
        call.within(lambda op: op.succeeded("again"))


def test_a_result_that_was_never_awaited_is_no_success(call, desk):
    async def create():
        pass

    with pytest.raises(OutcomeUnknown):
        call(create)
    assert stored(desk).receipts[0].receipt["error"] == "TypeError"


@pytest.mark.parametrize(
    "mistake",
    [
        {"definite": [KeyError]},
        {"definite": KeyboardInterrupt},
        {"verify": "find"},
        {"wait": -1},
        {"in_flight_seconds": 0.5},
        {"lease": 5},
        {"arguments": {"file": object()}},
    ],
    ids=lambda mistake: next(iter(mistake)),
)
def test_a_mistake_is_refused_before_anything_is_sent(call, line, mistake):
    with pytest.raises((TypeError, ValueError)):
        call(**mistake)
    assert line.seen == []
