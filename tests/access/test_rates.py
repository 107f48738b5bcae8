"""Rate limits, on every way in."""

import socket
import threading
from datetime import timedelta

import pytest
from django.test import Client, RequestFactory
from memoryadmin_client import Client as PythonClient
from memoryadmin_client.langgraph import MemoryAdminSaver
from redis import Redis

from agents.access import options, rates, tally
from agents.checkpoints.packed_api import ROUTES
from agents.core.proxy import client_address
from benchmarks.server import reserved_port
from tests import cast
from tests.mcp.conftest import server, url  # noqa: F401
from tests.mcp.test_access import post
from tests.running import eventually
from tests.visitors import through_review_link, with_account

READ = "checkpoints/packed/read/"


@pytest.fixture(autouse=True)
def three_a_minute(settings, monkeypatch, redis_url, time_machine):
    """The clock stands 20 seconds into a minute."""
    settings.RATE_LIMIT = 3
    time_machine.move_to(cast.Clock.START.replace(second=20), tick=False)
    monkeypatch.setattr(rates, "_tally", tally.Tally())
    monkeypatch.setattr(tally, "_PAUSE_SECONDS", 0)
    yield
    finish_sharing()


def finish_sharing():
    for thread in threading.enumerate():
        if thread.name == "tally":
            thread.join()


def statuses(api, times):
    return [api.send("GET", "status/").status_code for _ in range(times)]


def test_a_key_over_its_limit_is_told_when_to_come_back_and_writes_nothing(
    agent, reader, time_machine
):
    assert statuses(agent, 3) == [200] * 3

    refused = agent.send("POST", "memories/", {"statement": "Likes tea"})

    assert (refused.status_code, refused["Retry-After"]) == (429, "40")
    assert refused.json() == {
        "code": "throttled",
        "detail": "Too many requests: the limit is 3 a minute. Try again in 40 s.",
        "errors": [],
    }
    assert reader.get("memories/")["results"] == []
    time_machine.shift(timedelta(seconds=40))
    assert statuses(agent, 4) == [200, 200, 200, 429]


def test_rest_mem0_and_mcp_share_one_allowance(url, agent):  # noqa: F811
    def each_way():
        mem0 = Client().get("/mem0/v1/ping/", headers={"Authorization": f"Token {agent.secret}"})
        return [agent.send("GET", "status/"), mem0, post(url, agent.secret)]

    assert [answer.status_code for answer in each_way()] == [200] * 3
    assert [
        (answer.status_code, answer.headers["Retry-After"], answer.json()["code"])
        for answer in each_way()
    ] == [(429, "40", "throttled")] * 3


def test_the_shortcut_counts_a_request_once_even_if_django_answers_it(transactional_db, agent):
    def as_the_server_does(body):
        direct = ROUTES[READ].answer_directly(f"Bearer {agent.secret}", body)
        return "direct" if direct else agent.send("POST", READ, body).status_code

    good, bad = b'{"thread_id": "t"}', b"{}"

    assert [*map(as_the_server_does, [bad, good, good, good])] == [400, "direct", "direct", 429]


@pytest.fixture
def waits(time_machine, monkeypatch):
    """The client's pauses, which move the clock on and take no time."""
    waits = []

    def wait(seconds):
        waits.append(seconds)
        time_machine.shift(timedelta(seconds=seconds))

    monkeypatch.setattr("tenacity.nap.time", type("Time", (), {"sleep": wait}))
    return waits


def test_the_client_waits_as_long_as_it_is_told_and_then_writes_once(live_server, agent, waits):
    statuses(agent, 3)

    with PythonClient(live_server.url, agent.secret) as client:
        client.memories.create("Likes tea", subject_id="ann")

    assert waits == [40]
    assert len(agent.get("memories/")["results"]) == 1


def test_the_saver_waits_too(live_server, agent, waits):
    statuses(agent, 3)

    with MemoryAdminSaver(live_server.url, agent.secret) as saver:
        assert saver.get_tuple({"configurable": {"thread_id": "t"}}) is None

    assert waits == [40]


def test_a_guarded_effect_runs_once_and_its_receipt_waits(live_server, agent, waits):
    effects = []

    with (
        PythonClient(live_server.url, agent.secret) as client,
        client.guard("ticket-1", action="create_ticket") as operation,
    ):
        effects.append(statuses(agent, 3))
        operation.succeeded("T-1")

    assert (effects, waits) == ([[200, 200, 429]], [40])
    assert agent.get("operations/")["results"][0]["outcome"] == "succeeded"


def test_pages_are_limited_for_each_person_and_each_review_link(acme):
    for visitor in (with_account(acme, "reader"), through_review_link(acme, "ann")):
        *served, refused = (visitor.get("/threads/") for _ in range(4))

        assert [page.status_code for page in served] == [200] * 3
        assert (refused.status_code, refused["Retry-After"]) == (429, "40")
        assert "Try again in 40 s." in refused.text


def test_bad_keys_are_limited_by_address_and_never_lock_out_a_good_one(agent):
    def guess(n, address="127.0.0.1"):
        headers = {"Authorization": f"Bearer ma_{n}", "X-Forwarded-For": f"127.0.1.{n}"}
        return Client().get("/api/v1/status/", headers=headers, REMOTE_ADDR=address)

    assert [guess(n).status_code for n in range(4)] == [401, 401, 401, 429]
    assert guess(4).json()["detail"].startswith("This key is not known. Too many")
    assert guess(5, "127.0.0.2").status_code == 401
    assert statuses(agent, 1) == [200]


@pytest.mark.parametrize(
    ("forwarded", "address"),
    [
        ("", "127.0.0.1"),
        ("192.0.2.1, 192.0.2.2", "192.0.2.2"),
        ("192.0.2.2:5000", "192.0.2.2"),
        ("::ffff:192.0.2.2", "192.0.2.2"),
        ("2001:db8::1", "2001:db8::/64"),
        ("[2001:db8::2]:5000", "2001:db8::/64"),
    ],
)
def test_one_caller_has_one_address_however_the_proxy_spells_it(settings, forwarded, address):
    settings.BEHIND_PROXY = True

    request = RequestFactory().get("/", headers={"X-Forwarded-For": forwarded})

    assert client_address(request) == address


def test_processes_add_up_their_counts_under_names_that_tell_nothing(redis_url):
    one, other = tally.Tally(), tally.Tally()
    for _ in range(5):
        one.add("address 192.0.2.1")
    finish_sharing()

    other.add("address 192.0.2.1")

    eventually(lambda: other.total("address 192.0.2.1") == 6)
    with Redis.from_url(redis_url) as redis:
        (name,) = redis.keys("memoryadmin:rate:*")
        assert b"192.0" not in name
        assert redis.ttl(name) > 0


def test_a_process_limits_by_itself_while_redis_is_dead(agent, settings, caplog):
    settings.REDIS_URL = f"redis://127.0.0.1:{reserved_port()}/0"

    assert statuses(agent, 4) == [200, 200, 200, 429]
    eventually(lambda: "limits rates by itself" in caplog.text)


def test_requests_are_answered_while_redis_is_silent(agent, settings):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        # With this timeout, a request that waited for Redis would never be answered.
        settings.REDIS_URL = f"redis://127.0.0.1:{silent.getsockname()[1]}/0?socket_timeout=9999"
        assert statuses(agent, 1) == [200]
        with silent.accept()[0]:
            assert statuses(agent, 3) == [200, 200, 429]


def test_off_ends_the_limits(agent, settings):
    settings.RATE_LIMIT = options.rate_limit({"MEMORYADMIN_RATE_LIMIT": "off"})

    assert statuses(agent, 5) == [200] * 5
    assert options.rate_limit({"MEMORYADMIN_RATE_LIMIT": ""}) == 60_000


@pytest.mark.parametrize("given", ["0", "-1", "10/s"])
def test_a_limit_that_is_no_number_is_refused_by_name(given):
    with pytest.raises(ValueError, match="MEMORYADMIN_RATE_LIMIT must be"):
        options.rate_limit({"MEMORYADMIN_RATE_LIMIT": given})
