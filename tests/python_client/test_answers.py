"""Answers that today's server does not give on demand: a proxy's, and a later server's."""

import pickle
from datetime import UTC, datetime

import httpx
import memoryadmin_client as ma
import pytest
import time_machine

STATUS = {"jobs": {"pending": 0, "failed": 0}, "worker": "up", "embedder": "off"}


class Script:
    """Gives or raises each step in turn, and then answers as `GET status/` does."""

    def __init__(self, *steps):
        self.steps, self.requests = iter(steps), []

    def __call__(self, request):
        self.requests.append(request)
        step = next(self.steps, None) or httpx.Response(200, json=STATUS)
        if isinstance(step, Exception):
            raise step
        return step


def refusal(status, **headers):
    problem = {"code": "why", "detail": "No.", "errors": [{"field": "a", "message": "No."}]}
    return httpx.Response(status, json=problem, headers=headers)


def busy(retry_after, status=503):
    return refusal(status, **{"Retry-After": retry_after})


@pytest.mark.parametrize(
    ("status", "kind"),
    [
        (400, ma.InvalidError),
        (401, ma.AuthenticationError),
        (403, ma.ForbiddenError),
        (404, ma.NotFoundError),
        (408, ma.APIError),
        (409, ma.ConflictError),
        (410, ma.ErasedError),
        (413, ma.TooLargeError),
        (422, ma.MismatchError),
        (500, ma.ServerError),
    ],
)
def test_a_lasting_error_has_its_own_type_and_is_not_retried(connect, status, kind):
    server = Script(busy("1", status))

    with pytest.raises(ma.APIError) as raised:
        connect(answer=server).memories.create("Likes tea")

    error = raised.value
    assert (type(error), str(error), error.errors[0].field) == (kind, f"{status} why: No.", "a")
    assert len(server.requests) == 1


def test_an_error_survives_the_trip_between_processes(connect):
    with pytest.raises(ma.ConflictError) as raised:
        connect(answer=Script(refusal(409))).memories.create("Likes tea", idempotency_key="k")

    copy = pickle.loads(pickle.dumps(raised.value))

    assert (type(copy), vars(copy)) == (ma.ConflictError, vars(raised.value))
    assert copy.idempotency_key == "k"


def test_waits_double_up_to_a_bound_and_then_the_client_gives_up(connect, waits):
    server = Script(*[httpx.ConnectError("refused")] * 20)

    with pytest.raises(ma.NetworkError, match=r"No answer from http://memory\.test"):
        connect(answer=server, max_retries=8).status()

    assert len(server.requests) == 9
    # Tenacity works out one more wait before it gives up, and does not take it.
    for wait, bound in zip(waits[:-1], [0.25, 0.5, 1, 2, 4, 8, 8, 8], strict=True):
        assert 0.75 * bound <= wait <= bound


@time_machine.travel(datetime(2026, 6, 1, 12, tzinfo=UTC), tick=False)
def test_retry_after_is_honoured_as_seconds_or_as_a_date(connect, waits):
    server = Script(busy("7", 429), busy("Mon, 01 Jun 2026 12:00:30 GMT"), busy("soon"))

    assert connect(answer=server).status().worker == "up"

    assert waits[:2] == [7, 30]
    assert waits[2] <= 1


def test_a_long_retry_after_is_left_to_the_caller(connect, waits):
    with pytest.raises(ma.ThrottledError) as raised:
        connect(answer=Script(busy("900", 429))).status()

    assert (raised.value.retry_after, waits) == (900, [])


def test_a_proxys_error_page_is_a_server_error(connect):
    server = Script(httpx.Response(502, html="<h1>Oops</h1>"))

    with pytest.raises(ma.ServerError, match="502 http_error: Bad Gateway"):
        connect(answer=server, max_retries=0).status()


def test_a_redirect_is_not_followed(connect):
    server = Script(httpx.Response(307, headers={"Location": "http://elsewhere.test/"}))

    with pytest.raises(ma.UnexpectedResponseError, match=r"elsewhere\.test"):
        connect(answer=server).status()

    assert len(server.requests) == 1


def test_a_page_that_is_not_the_api_is_reported_as_such(connect):
    with pytest.raises(ma.UnexpectedResponseError, match="Check the client's URL"):
        connect(answer=Script(httpx.Response(200, html="<h1>Sign in</h1>"))).status()


def test_a_later_servers_fields_and_values_are_accepted(connect):
    later = httpx.Response(200, json=STATUS | {"worker": "draining", "translator": "ready"})

    status = connect(answer=Script(later)).status()

    assert (status.worker, status.model_extra) == ("draining", {"translator": "ready"})
