import asyncio
import json

import pytest

from memoryadmin.observing import Observed


def answer_of(application, given=b""):
    events = []

    async def send(event):
        events.append(event)

    scope = {"method": "GET", "path": "/", "headers": [(b"x-request-id", given)]}
    asyncio.run(Observed(application, [])(scope, None, send))
    return events[0]["status"], dict(events[0]["headers"])[b"x-request-id"], events[-1].get("body")


async def fine(scope, receive, send):
    await send({"type": "http.response.start", "status": 204, "headers": []})


@pytest.mark.parametrize(
    ("given", "is_kept"),
    [
        (b"0af7651916cd43dd8448eb211c80319c", True),
        (b"F058EBD6-02F7-4D3F-942E-904344E8CDE5", True),
        (b"", False),
        (b"ann.smith", False),
        (b"4111111111111111", False),
        (b"0af7651916cd43dd8448eb211c80319c" * 2, False),
        (b"0af7651916cd43dd8448eb211c80319c\n", False),
    ],
)
def test_a_callers_id_is_kept_only_if_it_has_no_room_for_words(given, is_kept):
    first, second = (answer_of(fine, given)[1] for _ in range(2))

    assert (first == given, first == second) == (is_kept, is_kept)


def test_a_failure_outside_django_is_a_500_with_an_id_to_quote(caplog):
    async def broken(*_):
        raise ValueError("Kazan")

    status, request_id, body = answer_of(broken)

    assert (status, json.loads(body)["code"]) == (500, "server_error")
    assert (request_id in body, b"Kazan" in body) == (True, False)
    assert [record.exc_info[0] for record in caplog.records if record.exc_info] == [ValueError]
