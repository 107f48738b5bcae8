"""The guard while the ledger is away, answers are lost, or the caller is stopped."""

import asyncio
import pickle
import threading
import time
from types import SimpleNamespace

import pytest
from memoryadmin_client import (
    AsyncClient,
    Client,
    LeaseExpired,
    NetworkError,
    NoEffect,
    OperationPending,
    OutcomeUnknown,
    ReceiptNotRecorded,
)
from memoryadmin_client._guard import blocks, heartbeats, protocol

from tests.guard.rig import after, broken, down, lost, stored


@pytest.fixture
def delay(monkeypatch):
    """Moves the guard's clock on."""
    delays = []
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + sum(delays))
    monkeypatch.setattr(protocol, "time", clock)
    return delays.append


@pytest.fixture
def quick_pulse(monkeypatch):
    """Heartbeats come at once, though the lease is long."""
    monkeypatch.setattr(heartbeats, "BEATS_PER_LEASE", 6000)
    monkeypatch.setattr(heartbeats, "SHORTEST_TIMEOUT", 60)


def beats_end():
    for thread in threading.enumerate():
        if thread.name == heartbeats.THREAD_NAME:
            thread.join(60)
            assert not thread.is_alive()


def test_nothing_runs_if_the_ledger_cannot_be_reached(call, line):
    line.plan("operations", down, down)
    with pytest.raises(NetworkError):
        call()
    assert call.keys == []


def test_a_wait_outlasts_a_restart(call, line):
    line.plan("operations", down, down, broken, down)
    assert call(wait=600).execute


def test_nothing_runs_if_the_answer_to_the_start_is_lost(call, line, desk):
    line.plan("operations", lost)
    with pytest.raises(OperationPending) as pending:
        call()
    line.let_lease_end(pending.value.operation)

    assert (stored(desk).outcome, call.keys) == ("unknown", [])


def test_a_slow_answer_is_acted_on_once_the_lease_is_renewed(call, line, desk, delay):
    line.plan("operations", after(lambda: delay(40)))
    assert call(lambda: stored(desk).attempts[0].heartbeats).receipt == 1


def test_an_answer_that_outlived_its_lease_is_given_back_unused(call, line, desk, delay):
    def stall():
        delay(61)
        line.let_lease_end(stored(desk))

    line.plan("operations", after(stall))
    with pytest.raises(LeaseExpired):
        call()
    assert call.keys == []

    assert call().operation.attempt == 2


def test_a_receipt_outlasts_the_ordinary_retries(call, line, desk):
    line.plan("receipts", down, down, broken, lost, down, down)
    assert call().receipt == {"ticket": 7}
    assert len(stored(desk).receipts) == 1


def test_a_receipt_that_cannot_be_delivered_is_handed_to_the_caller(call, line, client):
    line.plan("receipts", down, down)
    with pytest.raises(ReceiptNotRecorded, match="happened") as raised:
        call(receipt_timeout=0)

    error = pickle.loads(pickle.dumps(raised.value))
    assert error.attempt_token not in repr(error)
    client.operations.add_receipt(
        error.operation.id,
        attempt_token=error.attempt_token,
        outcome="succeeded",
        receipt=error.result,
    )
    assert (call().receipt, len(call.keys)) == ({"ticket": 7}, 1)


@pytest.mark.parametrize(("error", "raised"), [(NoEffect, NoEffect), (OSError, OutcomeUnknown)])
def test_an_absent_ledger_does_not_hide_how_the_effect_ended(call, line, error, raised):
    line.plan("receipts", down, down)
    with pytest.raises(raised):
        call(error(), receipt_timeout=0)


def test_ctrl_c_goes_on_as_it_is_and_leaves_an_unknown_outcome(call, desk):
    with pytest.raises(KeyboardInterrupt):
        call(KeyboardInterrupt(), verify=lambda op: "never asked")
    assert stored(desk).outcome == "unknown"


def test_a_cancelled_effect_is_unknown(async_client, desk):
    async def agent():
        async with asyncio.timeout(None) as limit, async_client.guard("op-1", action="pay"):
            limit.reschedule(0)
            await asyncio.Event().wait()

    with pytest.raises(TimeoutError):
        asyncio.run(agent())

    [receipt] = stored(desk).receipts
    assert (receipt.outcome, receipt.receipt["error"]) == ("unknown", "CancelledError")


def test_cancelling_after_the_effect_does_not_lose_its_receipt(async_client, line, desk):
    line.plan("receipts", down, down, down)

    async def agent():
        async with async_client.guard("op-1", action="pay") as op:
            op.succeeded("paid")
            asyncio.current_task().cancel()

    async def main():
        with pytest.raises(asyncio.CancelledError):
            await asyncio.create_task(agent())
        await asyncio.gather(*blocks._under_way)

    asyncio.run(main())
    assert stored(desk).receipt == "paid"


def test_heartbeats_outlast_a_restart_and_end_with_the_block(client, line, quick_pulse):
    line.plan("heartbeat", down, lost, down)
    with client.guard("op-1", action="pay") as op:
        line.wait_for("heartbeat", 3)
    beats_end()

    [attempt] = op.operation.attempts
    assert (attempt.lease_ends_at - attempt.started_at).total_seconds() > 60


def test_a_callers_own_async_http_client_carries_the_heartbeats(async_client, line, quick_pulse):
    line.plan("heartbeat", down)

    async def agent():
        async with async_client.guard("op-1", action="pay") as op:
            await asyncio.to_thread(line.wait_for, "heartbeat", 2)
        return op.operation

    assert asyncio.run(agent()).attempts[0].heartbeats >= 2


def test_heartbeats_go_on_while_an_effect_blocks_the_loop(live_server, agent, quick_pulse):
    async def main(watcher):
        async with (
            AsyncClient(live_server.url, agent.secret) as client,
            client.guard("op-1", action="pay") as op,
        ):
            deadline = time.monotonic() + 60
            while not stored(watcher).attempts[0].heartbeats:
                assert time.monotonic() < deadline
        return op.operation

    with Client(live_server.url, agent.secret) as watcher:
        assert asyncio.run(main(watcher)).attempts[0].heartbeats
    beats_end()
