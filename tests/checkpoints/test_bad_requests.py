"""A malformed body, or one past a limit, gets a clear 4xx and stores nothing."""

import base64
import json
from functools import reduce

import ormsgpack
import pytest

from agents.checkpoints.models import Checkpoint, Piece, Write
from agents.checkpoints.packing import Ref, Splice, Tag, Tagged, digest_of, pack
from agents.core import limits
from agents.threads.models import Thread

SAVE = "checkpoints/packed/save/"
TWO_ITEMS = pack(["a", "b"])


def text(data):
    return base64.b64encode(data).decode()


def extension(code, content):
    return ormsgpack.Ext(code, content if isinstance(content, bytes) else pack(content))


def saving(value=None, *pieces, **checkpoint):
    """A request with a good write beside its checkpoint, so that half of it could be stored."""
    sent = {"checkpoint_id": "A", "frame": {"v": 4}, "state": text(pack({"key": value}))}
    return {
        "thread_id": "t1",
        "checkpoint": sent | checkpoint,
        "writes": [write()],
        "pieces": [text(piece) for piece in pieces],
    }


def write(**fields):
    return {
        "checkpoint_id": "A",
        "task_id": "t",
        "index": 0,
        "channel": "c",
        "value": "AQ==",
    } | fields


def nested(depth):
    return reduce(lambda inner, _: [inner], range(depth), 1)


def pieces_within_pieces(depth, width):
    pieces = [pack("x")]
    for _ in range(depth):
        pieces.append(pack([Ref(digest_of(pieces[-1]))] * width))
    return saving(Ref(digest_of(pieces[-1])), *pieces)


def assert_refused(response, status, words):
    assert response.status_code == status, response.content
    assert words in json.dumps(response.json(), ensure_ascii=False)
    assert not any(model.objects.exists() for model in (Thread, Checkpoint, Write, Piece))


PACKED = {
    "nothing to save": ({"thread_id": "t1"}, 400, "checkpoint"),
    "an unknown field": (saving(colour="red"), 400, "colour"),
    "not base64": (saving(state="???"), 400, "checkpoint.state"),
    "not MessagePack": (saving(state=text(b"\xc1")), 400, "checkpoint.state"),
    "cut short": (saving(state=text(pack({"key": "value"})[:-2])), 400, "checkpoint.state"),
    "not a map": (saving(state=text(pack([1]))), 400, "checkpoint.state"),
    "a number as a channel": (saving(state=text(pack({1: 1}))), 400, "checkpoint.state"),
    "a short ref": (saving(extension(Tag.REF, b"abc")), 400, "MessagePack"),
    "a broken object": (saving(extension(Tag.PYDANTIC_2, b"\xc1")), 400, "MessagePack"),
    "a broken number": (saving(extension(1, ["builtins", "int", ["z", 16]])), 400, "MessagePack"),
    "a broken map": (saving(extension(1, ["builtins", "dict", [[1]]])), 400, "MessagePack"),
    "tags within tags": (
        saving(reduce(lambda inner, _: Tagged(Tag.SNAPSHOT, inner), range(20), 1)),
        400,
        "MessagePack",
    ),
    "a broken piece": (saving(Ref(digest_of(b"\xc1")), b"\xc1"), 400, "pieces"),
    "a missing piece": (saving(Ref(digest_of(TWO_ITEMS))), 409, digest_of(TWO_ITEMS).hex()),
    "a splice outside a list": (saving(Splice(digest_of(TWO_ITEMS), 2), TWO_ITEMS), 400, "pieces"),
    "a splice of another length": (
        saving([Splice(digest_of(TWO_ITEMS), 3)], TWO_ITEMS),
        400,
        "iece",
    ),
    "a splice of no list": (saving([Splice(digest_of(pack(1)), 1)], pack(1)), 400, "iece"),
    "a broken write": (saving() | {"writes": [write(value=text(b"\xc1"))]}, 400, "writes"),
    "a huge index": (saving() | {"writes": [write(index=2**40)]}, 400, "index"),
    "NUL in a name": (saving(checkpoint_id="a\x00"), 400, "checkpoint_id"),
    "NUL in metadata": (saving(metadata={"a": "\x00"}), 400, "metadata"),
    "a long thread id": (saving() | {"thread_id": "x" * 4_000}, 400, "512"),
    "a long namespace": (saving() | {"namespace": "я" * 1_500}, 400, "2,000"),
    "large metadata": (saving(metadata={"a": "x" * limits.VALUE_BYTES}), 400, "65,536"),
    "deep metadata": (saving(metadata={"a": nested(100)}), 400, "64"),
    "a deep state": (saving(nested(limits.STATE_DEPTH)), 400, "200"),
    "deep pieces": (pieces_within_pieces(1_000, 1), 400, "200"),
    "pieces that multiply": (pieces_within_pieces(10, 10), 413, "268,435,456"),
}


@pytest.mark.parametrize("case", PACKED)
def test_a_bad_packed_save_is_refused(agent, case):
    body, status, words = PACKED[case]

    assert_refused(agent.send("POST", SAVE, body), status, words)


def test_the_request_that_those_are_made_from_is_good(agent):
    agent.post(SAVE, **saving([Splice(digest_of(TWO_ITEMS), 2)], TWO_ITEMS, pack("unused")))

    assert agent.get("checkpoints/latest/", thread_id="t1")["state"] == {"key": ["a", "b"]}
    assert Piece.objects.count() == 1


def test_too_many_writes_and_too_large_a_body_are_refused(agent):
    many = saving() | {"writes": [write()] * (limits.WRITES_PER_REQUEST + 1)}

    assert_refused(agent.send("POST", SAVE, many), 400, "100000")
    assert_refused(agent.send("POST", SAVE, saving("x" * limits.BODY_BYTES)), 413, "16")


def test_another_threads_piece_cannot_be_named(agent):
    ref = Ref(digest_of(TWO_ITEMS))
    agent.post(SAVE, **saving(ref, TWO_ITEMS))

    assert agent.post(SAVE, 409, **saving(ref) | {"thread_id": "t2"})["code"] == "missing_pieces"
    agent.post(SAVE, **saving() | {"thread_id": "t2"})
    agent.post("checkpoints/packed/pieces/", 409, thread_id="t2", digests=[text(ref.digest)])


ODD = {
    "transcript": {"value": Tagged(Tag.TRANSCRIPT, 5)},
    "updates": {"value": Tagged(Tag.UPDATES, [[1], [2, []]])},
    "object": {"value": [Tagged(Tag.PYDANTIC_2, ["a", "b", {"type": "ai", "tool_calls": 5}])]},
    "message": {"value": [{"role": "user", "content": [1, {"type": [], "text": 2}], "id": []}]},
    "call": {"value": [{"role": "assistant", "tool_calls": [1, {"id": [], "args": b"\x00"}]}]},
    "deepest": {"value": nested(limits.STATE_DEPTH - 5)},
    "versions": {"frame": {"channel_versions": 5}},
    "metadata": {
        "metadata": {"parents": {"a": []}, "counters_since_delta_snapshot": 1, "step": ""}
    },
}


@pytest.mark.parametrize("case", ODD)
def test_an_odd_checkpoint_breaks_no_later_request(agent, operator, case):
    """It may be refused. If it is taken, it must not stand in the way of an erasure."""
    odd = dict(ODD[case])
    state = {"messages": odd.pop("value")} if "value" in odd else {}
    said = {"messages": [{"role": "user", "content": "Hello", "id": "m1"}]}
    agent.post(SAVE, **saving(state=text(pack(said))))
    body = saving(checkpoint_id="B", parent_checkpoint_id="A", state=text(pack(state)), **odd)
    statuses = [agent.send("POST", SAVE, body).status_code]

    ids = [each["id"] for each in operator.get("checkpoints/")["results"]]
    path = f"checkpoints/{ids[0]}/"
    operator.get(path)
    operator.get(f"{path}replay/")
    operator.get(f"{path}diff/", against=ids[-1])
    for changes in ({}, {"messages": [{"index": 0, "content": "Hi"}]}):
        statuses.append(operator.send("POST", f"{path}fork/", changes).status_code)
    operator.post("erasures/", thread_id="t1", message_id="m1")
    operator.post("checkpoints/prune/", thread_ids=["t1"])

    assert set(statuses) <= {200, 201, 400}


GOOD = {"thread_id": "t1", "state": {}}
WRITES = {"thread_id": "t1", "checkpoint_id": "A", "task_id": "t"}
PLAIN = {
    "a long thread id": ("", GOOD | {"thread_id": "x" * 4_000}, "512"),
    "a long checkpoint id": ("", GOOD | {"checkpoint_id": "x" * 513}, "512"),
    "a long namespace": ("", GOOD | {"namespace": "я" * 1_500}, "2,000"),
    "a list as the state": ("", GOOD | {"state": []}, "state"),
    "a deep state": ("", GOOD | {"state": {"a": nested(100)}}, "64"),
    "a negative version": ("", GOOD | {"schema_version": -1}, "schema_version"),
    "NUL in metadata": ("", GOOD | {"metadata": {"a": "\x00"}}, "metadata"),
    "NaN in metadata": ("", GOOD | {"metadata": {"a": float("nan")}}, "metadata"),
    "large metadata": ("", GOOD | {"metadata": {"a": "x" * limits.VALUE_BYTES}}, "65,536"),
    "no writes": ("writes/", WRITES | {"writes": []}, "writes"),
    "half an emoji as a channel": (
        "writes/",
        WRITES | {"writes": [{"channel": "\ud83d", "value": 1}]},
        "channel",
    ),
    "too many threads": ("prune/", {"thread_ids": ["t"] * 1_001}, "1000"),
    "a bad cursor": ("packed/list/", {"cursor": "nonsense"}, "cursor"),
}


@pytest.mark.parametrize("case", PLAIN)
def test_a_bad_plain_request_is_refused(agent, case):
    path, body, words = PLAIN[case]

    assert_refused(agent.send("POST", f"checkpoints/{path}", body), 400, words)


def test_a_state_may_nest_exactly_as_deep_as_the_limit(agent):
    agent.post("checkpoints/", **GOOD | {"state": {"a": nested(limits.JSON_DEPTH - 1)}})
    agent.post("checkpoints/", 400, thread_id="t2", state={"a": nested(limits.JSON_DEPTH)})
