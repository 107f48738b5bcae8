"""What a state may hold, what is loaded from it, and what is never stored."""

import pickle
import sys
from collections import deque
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from uuid import UUID

import ormsgpack
import pytest
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langgraph.checkpoint.serde.encrypted import EncryptedSerializer
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.types import Command, interrupt
from memoryadmin_client.langgraph import StrictSerializer, UnlistedClassError
from pydantic import BaseModel

from tests import canary
from tests.canary import CANARY
from tests.checkpoints.graphs import line, reply
from tests.checkpoints.scripted import held, on, say, texts, transcript


class Size(Enum):
    LARGE = "large"


@dataclass
class Item:
    name: str
    size: Size


class Order(BaseModel):
    items: list[str]


def keeping(saver, value=None):
    return line(saver, lambda state: {"value": value}, value=object)


def kept(saver):
    return keeping(saver).get_state(on()).values["value"]


def test_values_come_back_exactly(new_saver, checkpoints):
    value = {
        "text": ["a\x00b", "\ud83d", "long " * 50 + "\udc00", b"\xff" * 100, ""],
        "numbers": [float("nan"), float("-inf"), -0.0, 1.0, 1, True, 2**64, -(10**40)],
        "keys": [{2: "b", 1: "a", None: 0, (1, 2): 3}, {"\ud83d": {"\x00": "long " * 50}}],
        "times": [datetime(2026, 3, 1, tzinfo=UTC), date(2026, 3, 1), timedelta(1, 2, 3)],
        "others": [UUID(int=7), Decimal("1.10"), {3}, deque([1]), Path("a/b")],
        "messages": [
            AIMessage("a\x00\ud83d", tool_calls=[{"id": "c", "name": "f", "args": {"n": 2**70}}]),
            ToolMessage("Done", tool_call_id="c", artifact={"ratio": float("inf")}),
        ],
    }

    say(keeping(new_saver(), value), "a\x00b\ud83d")
    assert repr(kept(new_saver())) == repr(value)
    assert held(keeping(new_saver())) == ["a\x00b\ud83d"]

    edit = {"index": 0, "content": "Edited"}
    checkpoints.fork(checkpoints.latest("t1").id, messages=[edit])
    assert repr(kept(new_saver())) == repr(value)


@pytest.mark.parametrize(
    "value", [b"\x00" * 200, bytearray(b"ab"), None, 10**30, "\ud83d"], ids=type
)
def test_a_channels_own_value_comes_back_exactly(new_saver, value):
    say(keeping(new_saver(), value), "Hello")

    assert repr(kept(new_saver())) == repr(value)


def test_ones_own_classes_are_loaded_only_once_they_are_listed(new_saver):
    value = [Item("tea", Size.LARGE), Order(items=["tea"])]
    say(keeping(new_saver(), value), "Hello")

    with pytest.raises(UnlistedClassError, match=r"test_serializer\.Order.*allowed_classes"):
        kept(new_saver(allowed_classes=[Item, Size]))
    assert kept(new_saver(allowed_classes=[Item, Size, (__name__, "Order")])) == value


def test_the_error_for_unlisted_classes_shows_how_to_list_them_all(new_saver):
    say(keeping(new_saver(), Item("tea", Size.LARGE)), "Hello")

    with pytest.raises(UnlistedClassError, match=r"allowed_classes=\[Item, Size\]"):
        kept(new_saver())


class Planting(JsonPlusSerializer):
    """Stores a ready payload in place of the value "planted"."""

    def __init__(self, payload):
        super().__init__()
        self.payload = payload

    def dumps_typed(self, obj):
        return self.payload if obj == "planted" else super().dumps_typed(obj)


@pytest.fixture
def tripwire(tmp_path, monkeypatch):
    """The name of a harmless module that nothing has imported."""
    (tmp_path / "tripwire.py").write_text("class Trip:\n    def __init__(self, *a, **k): ...\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield "tripwire"
    sys.modules.pop("tripwire", None)


def naming(module, encoding):
    if encoding == "pickle":
        return encoding, pickle.GLOBAL + f"{module}\nTrip\n".encode() + pickle.STOP
    fields = {"type": "human", "content": "Hello"}
    objects = [ormsgpack.packb([module, "Trip", fields, "make"]) for _ in range(6)]
    return encoding, ormsgpack.packb([ormsgpack.Ext(*each) for each in enumerate(objects)])


@pytest.mark.parametrize(
    ("encoding", "refusal"), [("msgpack", UnlistedClassError), ("pickle", NotImplementedError)]
)
def test_nothing_that_a_payload_names_is_imported(
    new_saver, checkpoints, client, tripwire, encoding, refusal
):
    planting = new_saver(serde=Planting(naming(tripwire, encoding)))
    say(keeping(planting, "planted"), "Hello")

    latest = checkpoints.latest("t1")
    fork = checkpoints.fork(latest.id, messages=[{"index": 0, "content": "Hi"}])
    checkpoints.diff(fork.id, against=list(checkpoints.list())[-1].id)
    checkpoints.replay(fork.id)
    checkpoints.copy("t1", "t2")
    client.erasures.create(thread_id="t1", message_id=latest.state["messages"][0]["id"])
    checkpoints.prune(["t1"])
    with pytest.raises(refusal):
        kept(new_saver())

    assert tripwire not in sys.modules
    # The payload is a live one: a trusting serializer does import it.
    trusting = JsonPlusSerializer(pickle_fallback=True, allowed_msgpack_modules=True)
    trusting.loads_typed(naming(tripwire, encoding))
    assert tripwire in sys.modules


def test_secrets_in_configurable_never_leave_the_process(new_saver, wire, durability):
    graph = line(new_saver(keep_configurable=["tenant"]), line(None, reply))
    secrets = {"openai_api_key": CANARY, "dsn": CANARY, "nested": {"password": CANARY}}
    config = on(tenant="north", **secrets) | {"metadata": {"team": "a", "auth_token": CANARY}}

    say(graph, "Hello", config, durability=durability)
    metadata = graph.get_state(config).metadata
    graph.update_state(config, {"messages": [("user", "More")]})

    assert (metadata["user_id"], metadata["tenant"], metadata["team"]) == ("ann", "north", "a")
    assert not any(map(canary.holds, wire.sent))


def test_an_encrypted_thread_resumes_and_the_server_sees_none_of_it(
    new_saver, checkpoints, agent, wire, channel
):
    def graph():
        serde = EncryptedSerializer.from_pycryptodome_aes(StrictSerializer(), key=b"k" * 32)
        return line(new_saver(serde=serde), reply, lambda _: interrupt(CANARY), channel=channel)

    say(graph(), f"{CANARY} one")
    graph().invoke(Command(resume={"messages": [("user", f"{CANARY} two")]}), on())
    checkpoints.prune(["t1"])
    checkpoints.fork(checkpoints.latest("t1").id)
    state = graph().invoke({"messages": [("user", "Three")]}, on())

    assert texts(state) == [f"{CANARY} one", "Reply 1", f"{CANARY} two", "Three", "Reply 4"]
    latest = checkpoints.latest("t1")
    assert "'$type': 'opaque', 'encoding': 'msgpack+aes'" in repr(latest.state["messages"])
    assert [question["$type"] for question in latest.waiting_for] == ["opaque"]
    assert transcript(agent) == []
    assert not any(map(canary.holds, wire.sent))


@pytest.mark.parametrize(
    "message",
    [
        SystemMessage("Be brief."),
        HumanMessage([{"type": "text", "text": "Привет"}], name="ann", id="1"),
        HumanMessage("Hi", own_field=1),
        AIMessage(
            "",
            tool_calls=[{"id": "c", "name": "pay", "args": {"sum": 1.0, "to": ("a", True)}}],
            response_metadata={"model": "m"},
            usage_metadata={"input_tokens": 1, "output_tokens": 2, "total_tokens": 3},
        ),
        AIMessage("Soon", additional_kwargs={"day": date(2026, 3, 1)}),
        ToolMessage("Found", tool_call_id="c", artifact=[Document("A page")]),
    ],
)
def test_a_message_has_the_bytes_that_langgraph_gives_it(message):
    assert StrictSerializer().dumps_typed([message]) == JsonPlusSerializer().dumps_typed([message])
