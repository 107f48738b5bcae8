import asyncio
import inspect

import pytest
from memoryadmin_client import OutcomeUnknown

from tests.guard.rig import stored


def by_order(order, **_):
    return f"ticket-{order}"


def test_a_call_is_one_operation_however_its_arguments_are_passed(client, desk):
    ran = []

    @client.guarded(operation_id=by_order, task_id="task-1", subject_id=lambda who, **_: who)
    def create_ticket(order, idempotency_key, title="Broken", **more):
        ran.append((order, idempotency_key, title, more))
        return (order, title)

    assert create_ticket(1, who="ann") == [1, "Broken"]
    assert create_ticket(who="ann", title="Broken", order=1) == [1, "Broken"]
    assert ran == [(1, "ticket-1", "Broken", {"who": "ann"})]
    operation = stored(desk, action="create_ticket", task_id="task-1", subject_id="ann")
    assert operation.arguments == {"order": 1, "title": "Broken", "who": "ann"}
    assert "idempotency_key" not in inspect.signature(create_ticket).parameters


def test_an_async_method_is_guarded_without_its_object(async_client, desk):
    class Desk:
        ran = 0

        @async_client.guarded(operation_id=by_order, action="open")
        async def create(self, order):
            self.ran += 1
            raise TimeoutError

    service = Desk()
    for _ in range(2):
        with pytest.raises(OutcomeUnknown):
            asyncio.run(service.create(1))

    assert (service.ran, stored(desk, action="open").arguments) == (1, {"order": 1})


def test_what_is_recorded_can_be_chosen(client, desk):
    @client.guarded(operation_id=by_order, arguments=lambda order, **_: {"order": order})
    def create(order, session):
        return "T-1"

    assert (create(1, object()), stored(desk).arguments) == ("T-1", {"order": 1})


@pytest.mark.parametrize("wrong", [{}, {"order": 1, "idempotency_key": "mine"}])
def test_a_wrong_call_starts_nothing(client, line, wrong):
    create = client.guarded(operation_id=by_order)(lambda order, idempotency_key: None)
    with pytest.raises(TypeError):
        create(**wrong)
    assert line.seen == []


def test_what_would_run_outside_the_guard_is_refused(client, async_client):
    async def later(order):
        pass

    def lazily(order):
        yield

    for owner, function in [(client, later), (client, lazily), (async_client, by_order)]:
        with pytest.raises(TypeError):
            owner.guarded(operation_id=by_order)(function)
    with pytest.raises(TypeError, match="only one call"):
        client.guarded(operation_id="ticket")
