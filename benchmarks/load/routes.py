"""What each caller sends. Reads are of subjects that no write touches, so their size stays."""

import json
import random
from collections.abc import Callable
from typing import Any
from uuid import uuid4

import httpx
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.base import empty_checkpoint
from memoryadmin_client import Client
from memoryadmin_client.langgraph import MemoryAdminSaver

from benchmarks.load.callers import Call

MESSAGES, RECORDS = 100, 20  # of each subject that is read
_THINGS = ("ticket", "invoice", "train", "garden", "piano", "report", "visa", "laptop", "recipe")
_DEEDS = ("ordered", "lost", "repaired", "postponed", "discussed", "paid for", "found")
_dice = random.Random(1)


def sentence() -> str:
    deed, first, second = _dice.choice(_DEEDS), *_dice.sample(_THINGS, 2)
    return f"We {deed} the {first} and then the {second}, reference {_dice.getrandbits(32):x}."


def fill(client: Client, callers: int) -> None:
    for number in range(callers):
        name = f"read-{number}"
        said: Any = [{"role": "user", "content": sentence()} for _ in range(MESSAGES)]
        client.messages.add(name, said, subject_id=name, consolidate=False)
        client.checkpoints.put(name, {"notes": [sentence() for _ in range(15)]})
        for index in range(RECORDS):
            client.memories.create(sentence(), subject_id=name, key=f"fact_{index}")


def main_routes(url: str, key: str) -> dict[str, Callable[[int], Call]]:
    saved = _first_checkpoint(url, key)

    def question(n: int) -> dict[str, str]:
        return {"subject_id": f"read-{n}", "query": f"What became of the {_dice.choice(_THINGS)}?"}

    def message(n: int) -> Call:
        said = [{"role": "user", "content": sentence()}]
        return Call("messages/", {"thread_id": f"write-{n}", **about(n), "messages": said})

    def about(n: int) -> dict[str, str]:
        return {"subject_id": f"write-{n}"}

    return {
        "`POST messages/`": message,
        "`POST memories/`": lambda n: Call("memories/", {"statement": sentence(), **about(n)}),
        "`POST checkpoints/`": lambda n: Call(
            "checkpoints/", {"thread_id": str(uuid4()), "state": {"note": sentence()}, **about(n)}
        ),
        "The saver's `put`": lambda n: Call(
            "checkpoints/packed/save/", saved | {"thread_id": str(uuid4()), **about(n)}
        ),
        "`POST operations/`": lambda n: Call(
            "operations/", {"operation_id": str(uuid4()), "action": "ship", **about(n)}
        ),
        "The saver's `get_tuple`": lambda n: Call(
            "checkpoints/packed/read/", {"thread_id": saved["thread_id"], "with_pieces": True}
        ),
        "`GET checkpoints/latest/`": lambda n: Call(f"checkpoints/latest/?thread_id=read-{n}"),
        "`GET profile/`": lambda n: Call(f"profile/?subject_id=read-{n}"),
        "`GET memories/`": lambda n: Call(f"memories/?subject_id=read-{n}"),
        "`POST search/`": lambda n: Call("search/", question(n)),
        "`POST contexts/`": lambda n: Call("contexts/", {"thread_id": f"read-{n}", **question(n)}),
    }


def _first_checkpoint(url: str, key: str) -> dict[str, Any]:
    """The body that the real saver sends for a new thread with one message."""
    sent: list[httpx.Request] = []
    checkpoint = empty_checkpoint()
    checkpoint["channel_values"] = {"messages": [HumanMessage(sentence(), id="m1")]}
    versions = checkpoint["channel_versions"]
    versions["messages"] = 1
    with httpx.Client(event_hooks={"request": [sent.append]}) as http:
        saver = MemoryAdminSaver(url, key, http_client=http)
        saver.put({"configurable": {"thread_id": "graph"}}, checkpoint, {"step": 0}, versions)
    body: dict[str, Any] = json.loads(sent[-1].content)
    return body
