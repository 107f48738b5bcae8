"""An OpenAI-compatible endpoint in place of the local embedder."""

import json
import threading
from datetime import timedelta

import numpy as np
import pytest

from agents.core import outbound
from agents.inference import embedder, endpoint, reranker
from agents.inference.errors import InferenceFailed, TextRefused, Trouble
from benchmarks.server import reserved_port

pytestmark = pytest.mark.usefixtures("scripted_endpoint")


def failure_of(*texts):
    with pytest.raises(InferenceFailed) as caught:
        embedder.current().embed_passages(texts)
    return caught.value


def rows(*vectors, indexes=(0, 1, 2)):
    data = [{"index": n, "embedding": each} for n, each in zip(indexes, vectors, strict=False)]
    return 200, {"data": data}


def test_vectors_come_in_batches_in_order_and_of_unit_length(scripted_endpoint):
    texts = [f"note {n} {n}" for n in range(70)]

    vectors = embedder.current().embed_passages(texts)

    expected = np.array([scripted_endpoint.vector(text) for text in texts])
    assert vectors.dtype == np.float32
    assert np.allclose(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True))
    batches = [json.loads(each.body)["input"] for each in scripted_endpoint.received]
    assert list(map(len, batches)) == [32, 32, 6]


@pytest.mark.parametrize("path", ["/v1", "/v1/", "/v1/embeddings"])
def test_a_request_carries_the_model_the_key_and_the_prefix(scripted_endpoint, settings, path):
    settings.EMBEDDER, settings.EMBEDDER_KEY = f"{scripted_endpoint.url}{path}?version=2", "sk-1"
    settings.EMBEDDER_QUERY_PREFIX, settings.EMBEDDER_PASSAGE_PREFIX = "query: ", "passage: "

    assert embedder.current().embed_query("где").shape == (256,)
    embedder.current().embed_passages(["here"])

    first = scripted_endpoint.received[0]
    assert first.path == "/v1/embeddings?version=2"
    assert first.headers["Authorization"] == "Bearer sk-1"
    assert json.loads(first.body)["model"] == "scripted"
    assert scripted_endpoint.texts == ["query: где", "passage: here"]


def test_no_empty_endless_or_unencodable_text_is_sent(scripted_endpoint):
    assert len(embedder.current().embed_passages([])) == 0
    assert len(embedder.current().embed_passages(["", " \n", "a\ud800", "b" * 9000])) == 4
    assert scripted_endpoint.texts == ["-", "-", "a?", "b" * 8000]


def test_the_state_calls_nothing_and_the_baseline_calls_once(scripted_endpoint):
    state = embedder.state()
    assert (state.status, state.name, state.problem) == ("ready", "scripted", "")
    assert state.space == embedder.current().space
    assert not scripted_endpoint.received

    assert 0 < embedder.current().baseline == embedder.current().baseline < 0.2
    assert len(scripted_endpoint.received) == 1


def test_the_space_changes_with_the_model_and_the_passage_prefix_but_not_the_key(settings):
    def space(**changes):
        for name, value in changes.items():
            setattr(settings, name, value)
        return embedder.state().space

    first = space()
    assert space(EMBEDDER_KEY="another") == first
    assert len({first, space(EMBEDDER_MODEL="b"), space(EMBEDDER_PASSAGE_PREFIX="p: ")}) == 3


def test_the_endpoints_host_does_not_become_allowed_for_webhooks(scripted_endpoint, settings):
    settings.OUTBOUND_HOSTS = []
    embedder.current().embed_query("allowed")

    answer = outbound.send(outbound.Request("POST", scripted_endpoint.url))

    assert answer == outbound.Failure.NOT_ALLOWED
    assert len(scripted_endpoint.received) == 1


FAILURES = {
    "wrong key": ((401, {}), Trouble.KEY_REFUSED),
    "no such model": ((404, {}), Trouble.WRONG_ADDRESS),
    "every text refused": ((400, {}), Trouble.WRONG_ADDRESS),
    "redirect": ((307, {}, {"Location": "/elsewhere"}), Trouble.WRONG_ADDRESS),
    "rate limit": ((429, {}), Trouble.RATE_LIMITED),
    "no credit": ((429, {"error": {"type": "insufficient_quota"}}), Trouble.NO_QUOTA),
    "error": ((500, {"error": "secret words"}), Trouble.SERVER_ERROR),
    "hangs up": (lambda connection: None, Trouble.UNREACHABLE),
    "not JSON": ((200, b"<html>secret words"), Trouble.BAD_ANSWER),
    "other JSON": ((200, {"embeddings": [[1], [1]]}), Trouble.BAD_ANSWER),
    "too large": ((200, b" " * (endpoint.ANSWER_BYTES + 1)), Trouble.BAD_ANSWER),
    "too few": (rows([1]), Trouble.BAD_ANSWER),
    "too many": (rows([1], [1], [1]), Trouble.BAD_ANSWER),
    "same index": (rows([1], [1], indexes=(1, 1)), Trouble.BAD_ANSWER),
    "ragged": (rows([1], [1, 2]), Trouble.BAD_ANSWER),
    "empty": (rows([], []), Trouble.BAD_ANSWER),
    "zero": (rows([1], [0]), Trouble.BAD_ANSWER),
    "NaN": (rows([1], [float("nan")]), Trouble.BAD_ANSWER),
    "overflow": (rows([1], [1e308]), Trouble.BAD_ANSWER),
    "base64": (rows("AACAPw==", "AACAPw=="), Trouble.BAD_ANSWER),
    "too wide": (rows([1] * 4001, [1] * 4001), Trouble.TOO_WIDE),
}


@pytest.mark.parametrize(("answer", "reason"), FAILURES.values(), ids=FAILURES)
def test_a_failure_has_a_reason_that_quotes_nothing(scripted_endpoint, answer, reason):
    scripted_endpoint.failure = answer

    failure = failure_of("secret words", "more")

    assert (type(failure), failure.reason) == (InferenceFailed, reason)
    assert embedder.state().problem.startswith(str(reason.label))
    assert "secret" not in f"{failure} {failure!r} {embedder.state()}"


def test_a_closed_port_is_unreachable(settings):
    settings.EMBEDDER = f"http://127.0.0.1:{reserved_port()}/v1"

    assert failure_of("text").reason == Trouble.UNREACHABLE


def test_a_query_does_not_wait_for_a_silent_endpoint(scripted_endpoint, monkeypatch):
    monkeypatch.setattr(endpoint, "QUERY_TIME", timedelta(milliseconds=50))
    over = threading.Event()
    scripted_endpoint.failure = lambda connection: over.wait()

    try:
        with pytest.raises(InferenceFailed, match="timeout"):
            embedder.current().embed_query("text")
    finally:
        over.set()


def test_vectors_may_not_change_their_length(scripted_endpoint):
    scripted_endpoint.dimensions = 4000
    assert embedder.current().embed_passages(["a"] * 32).shape == (32, 4000)
    scripted_endpoint.dimensions = 8

    assert failure_of("text").reason == Trouble.BAD_ANSWER


def test_a_refused_text_holds_up_no_other(scripted_endpoint):
    scripted_endpoint.refused = {"poison"}

    assert isinstance(failure_of("fine", "poison"), TextRefused)
    assert embedder.state().problem == ""
    assert len(embedder.current().embed_passages(["fine"])) == 1


@pytest.mark.parametrize(
    ("header", "seconds"), [("", 15), ("soon", 15), ("1", 15), ("120", 120), ("999999", 3600)]
)
def test_a_failing_endpoint_is_left_alone_for_a_while(scripted_endpoint, clock, header, seconds):
    scripted_endpoint.failure = (429, {}, {"Retry-After": header})
    assert failure_of("text").retry_after == timedelta(seconds=seconds)
    scripted_endpoint.failure = None

    clock.advance(seconds=seconds - 14)
    assert failure_of("text").reason == Trouble.RATE_LIMITED
    assert len(scripted_endpoint.received) == 1

    clock.advance(seconds=15)
    assert len(embedder.current().embed_passages(["text"])) == 1
    assert embedder.state().problem == ""


def test_retry_after_may_be_a_date(scripted_endpoint, clock):
    date = (clock.START + timedelta(minutes=30)).strftime("%a, %d %b %Y %H:%M:%S GMT")
    scripted_endpoint.failure = (503, {}, {"Retry-After": date})

    assert timedelta(minutes=20) < failure_of("text").retry_after <= timedelta(minutes=30)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("EMBEDDER", "http://me:secret@127.0.0.1/v1"),
        ("EMBEDDER", "ftp://127.0.0.1/v1"),
        ("EMBEDDER", "no such name"),
        ("EMBEDDER_MODEL", ""),
        ("EMBEDDER_KEY", "secret\nключ"),
        ("RERANKER", "http://127.0.0.1/v1"),
    ],
)
def test_a_bad_setting_turns_the_model_off_and_is_named(settings, name, value):
    setattr(settings, name, value)
    model = reranker if name == "RERANKER" else embedder

    assert model.current() is None
    assert model.state().status == "off"
    assert model.state().problem == f"A setting is missing or not valid. (MEMORYADMIN_{name})"
