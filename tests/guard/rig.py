"""A way to the real server that fails on demand, and one `with` block for both clients."""

import threading

import httpx
from memoryadmin_client import AsyncClient

from tests.execution.ledger import TICKET, age


class Line(httpx.BaseTransport, httpx.AsyncBaseTransport):
    """Requests are known by the last part of their path: `operations`, `receipts`, `heartbeat`."""

    def __init__(self, wire):
        self._wire, self._plans, self.seen = wire, {}, []
        self._answered = threading.Condition()

    def plan(self, route, *faults):
        """Each of the next requests goes to a function, which gets the one that sends it on."""
        self._plans.setdefault(route, []).extend(faults)

    def handle_request(self, request):
        route = request.url.path.split("/")[-2]
        plans = self._plans.get(route)
        fault = plans.pop(0) if plans else lambda send: send()
        response = fault(lambda: self._wire.handle_request(request))
        with self._answered:
            self.seen.append(route)
            self._answered.notify_all()
        return response

    async def handle_async_request(self, request):
        return self.handle_request(request)

    def let_lease_end(self, operation):
        """On the server's thread, since Django refuses queries from within an event loop."""
        self._wire._server.submit(age, {"id": operation.id}, 61).result()

    def wait_for(self, route, count=1):
        with self._answered:
            assert self._answered.wait_for(lambda: self.seen.count(route) >= count, 60)


def down(send):
    raise httpx.ConnectError("Connection refused")


def broken(send):
    return httpx.Response(500)


def lost(send):
    send()
    raise httpx.ReadError("Connection reset")


def through(send):
    return send()


def after(act):
    """The answer is on its way while `act` happens."""

    def fault(send):
        response = send()
        act()
        return response

    return fault


class Caller:
    """An agent that wants one ticket. `keys` has an entry for each time that its effect ran."""

    def __init__(self, client, runner):
        self.client, self._runner, self.keys = client, runner, []

    def __call__(self, effect=lambda: {"ticket": 7}, name="op-1", **options):
        """An `effect` that is an exception is raised."""

        def block(op):
            if op.execute:
                self.keys.append(op.idempotency_key)
                if isinstance(effect, BaseException):
                    raise effect
                op.succeeded(effect())

        return self.within(block, name, **options)

    def within(self, block, name="op-1", **options):
        options = {"action": "create_ticket", "arguments": TICKET, **options}
        guard = self.client.guard(name, **options)

        async def awaiting():
            async with guard as op:
                block(op)
            return op

        if isinstance(self.client, AsyncClient):
            return self._runner.run(awaiting())
        with guard as op:
            block(op)
        return op


def stored(client, **filters):
    """The only operation, in full."""
    [operation] = client.operations.list(**filters)
    return client.operations.get(operation.id)


def decide(client, outcome, **options):
    operation = stored(client, needs_person=True)
    client.operations.resolve(
        operation.id, version=operation.version, outcome=outcome, reason="Looked", **options
    )
