"""Settling an unknown outcome by looking at the receiver."""

import asyncio

import pytest
from memoryadmin_client import OperationConflict, OperationFailed, OperationPending, OutcomeUnknown

from tests.execution import ledger
from tests.guard.rig import decide, down, stored


def nothing(operation):
    return None


def test_a_replay_takes_what_verify_finds(call, agent, desk):
    ledger.abandoned(agent)

    op = call(verify=lambda op: {"key": op.idempotency_key, **op.arguments})

    assert (op.receipt, call.keys) == ({"key": "op-1", **ledger.TICKET}, [])
    assert stored(desk).settled_by == "check"


def test_verify_runs_straight_after_an_unknown_exception(call):
    assert call(TimeoutError(), verify=lambda op: "T-1").receipt == "T-1"


def test_an_attempt_under_way_is_not_verified(call, agent):
    ledger.start(agent)
    looks = []
    with pytest.raises(OperationPending):
        call(verify=looks.append)
    assert looks == []


@pytest.mark.parametrize("in_flight", [None, 600])
def test_finding_nothing_settles_nothing_while_the_request_may_arrive(call, agent, desk, in_flight):
    ledger.abandoned(agent)
    with pytest.raises(OutcomeUnknown):
        call(verify=nothing, in_flight_seconds=in_flight)
    assert [finding.settled for finding in stored(desk).findings] == [False]


def test_finding_nothing_afterwards_is_a_failure_that_only_an_operator_may_retry(call, desk):
    with pytest.raises(OperationFailed):
        call(TimeoutError(), verify=nothing, in_flight_seconds=0)
    with pytest.raises(OperationFailed):
        call(retry_failed=True)
    assert (stored(desk, needs_person=True).settled_by, len(call.keys)) == ("check", 1)


def test_a_look_counts_from_before_it_began(call, agent, wire):
    ledger.abandoned(agent)
    starts = []

    with pytest.raises(OutcomeUnknown):
        call(verify=starts.append, in_flight_seconds=600)

    [report] = [request for request, _ in wire.exchanges if "not-found" in request.url.path]
    assert starts[0].as_of.isoformat().encode() in report.content


def test_what_is_found_speaks_only_of_the_attempt_that_was_looked_for(call, agent, desk):
    ledger.abandoned(agent)

    def slow(operation):
        decide(desk, "failed", allow_retry=True)
        desk.operations.start("op-1", action="create_ticket", arguments=ledger.TICKET)
        return "T-1"

    with pytest.raises(OperationConflict):
        call(verify=slow)
    assert [receipt.attempt for receipt in stored(desk).receipts] == [1]


@pytest.mark.parametrize(
    "verify",
    [lambda op: 1 / 0, lambda op: next(iter([])), lambda op: False, lambda op: []],
    ids=["raises", "stops", "false", "empty"],
)
def test_a_verify_with_no_clear_answer_settles_nothing(call, agent, desk, verify, caplog):
    ledger.abandoned(agent)
    with pytest.raises(OutcomeUnknown):
        call(verify=verify, in_flight_seconds=0)
    assert (stored(desk).receipts, stored(desk).findings) == ([], [])
    assert "could not be verified" in caplog.text


def test_a_find_that_cannot_be_recorded_leaves_the_doubt(call, agent, line):
    ledger.abandoned(agent)
    line.plan("receipts", down, down)
    with pytest.raises(OutcomeUnknown):
        call(verify=lambda op: "T-1")


def test_a_waiting_caller_looks_again(call, agent):
    ledger.abandoned(agent)
    answers = [None, None, "T-1"]
    assert call(verify=lambda op: answers.pop(0), wait=600).receipt == "T-1"


def test_an_async_verify_needs_the_async_client(client, async_client, agent):
    ledger.abandoned(agent)

    async def find(operation):
        return "T-1"

    async def replay():
        guard = async_client.guard(
            "op-1", action="create_ticket", arguments=ledger.TICKET, verify=find
        )
        async with guard as op:
            return op.receipt

    with pytest.raises(TypeError, match="AsyncClient"):
        client.guard("op-1", action="create_ticket", verify=find)
    assert asyncio.run(replay()) == "T-1"
