"""Times the pages of a thread of 5,000 turns against those of one of 50, in Chromium.

    export MEMORYADMIN_URL=http://127.0.0.1:8000
    export MEMORYADMIN_API_KEY=$(./run createkey --workspace benchmark --role agent)
    .venv/bin/python benchmarks/long_thread.py "$(./run signin --workspace benchmark)"

It needs a running `./run up`, and `chromium` on PATH. The threads are built on the first run, in
the form in which MemoryAdminSaver sends `create_agent`'s: three checkpoints a turn, with their
writes. The clock runs from the start of a navigation to the end of its load event.
"""

import argparse
import base64
import os
import platform
import shutil
import statistics
import time
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

import httpx
from langgraph.checkpoint.base.id import uuid6
from playwright.sync_api import Page, sync_playwright

from agents.checkpoints import folding
from agents.checkpoints.packing import (
    Node,
    Splice,
    Tag,
    Tagged,
    digest_of,
    digests_in,
    pack,
    unpack,
)

SHORT_TURNS = 50
FILLER = "The train leaves early, so pack the night before and keep the tickets at hand. " * 3
LOADED = "performance.getEntriesByType('navigation')[0].loadEventEnd"


@dataclass
class Level:
    """Folding a whole list again at each step would take most of the time. This only appends."""

    items: list[Node] = field(default_factory=list)
    open_run: list[Node] = field(default_factory=list)
    above: "Level | None" = None

    def append(self, item: Node, keep: folding.Keep) -> None:
        self.items.append(item)
        self.open_run.append(item)
        body, size = pack(item), len(self.open_run)
        ends = size > 1 and zlib.crc32(body) % folding.RUN_BYTES < len(body)
        if ends or size == folding.RUN_ITEMS:
            run, self.open_run = self.open_run, []
            self.above = self.above or Level()
            self.above.append(Splice(keep(pack(run)), folding.length(run)), keep)

    def entries(self) -> list[Node]:
        if len(self.items) <= folding.SHORT_LIST:
            return list(self.items)
        return (self.above.entries() if self.above else []) + self.open_run


class Builder:
    def __init__(self, api: httpx.Client, thread: str) -> None:
        self.api, self.thread = api, thread
        self.messages = Level()
        self.bodies: dict[bytes, bytes] = {}
        self.sent: set[bytes] = set()
        self.parent, self.step = "", -1

    def turn(self, number: int) -> None:
        asked = message("human", "HumanMessage", f"Question {number}. {FILLER}")
        reply = message("ai", "AIMessage", f"Answer {number}. {FILLER}")
        self.save("input", {"__start__": {"messages": [asked]}}, "", {})
        self.messages.append(folding.fold(asked, self.keep, is_item=True), self.keep)
        trigger = {"branch:to:model": None}
        self.save("loop", trigger, "__start__", {"messages": [asked], **trigger})
        self.messages.append(folding.fold(reply, self.keep, is_item=True), self.keep)
        self.save("loop", {}, "model", {"messages": [reply]})

    def save(self, source: str, more: dict[str, Node], node: str, wrote: dict[str, Node]) -> None:
        """A checkpoint, with the writes of the node that led to it."""
        state = {key: folding.fold(value, self.keep) for key, value in more.items()}
        if entries := self.messages.entries():
            state["messages"] = entries
        name, task, version = str(uuid6()), str(uuid4()), f"{self.step + 2:032}.0"
        checkpoint = {
            "checkpoint_id": name,
            "parent_checkpoint_id": self.parent,
            "state": text(pack(state)),
            "metadata": {"source": source, "step": self.step, "parents": {}, "user_id": "reader"},
            "frame": {
                "v": 4,
                "ts": datetime.now(UTC).isoformat(),
                "channel_versions": dict.fromkeys(["__start__", "messages", *more], version),
                "versions_seen": {node or "__input__": {}},
                "updated_channels": list(wrote or more),
            },
        }
        written = {channel: folding.fold(value, self.keep) for channel, value in wrote.items()}
        writes = [
            {
                "checkpoint_id": self.parent,
                "task_id": task,
                "task_path": f"~__pregel_pull, {node}",
                "index": index,
                "channel": channel,
                "value": text(pack(value)),
            }
            for index, (channel, value) in enumerate(written.items())
        ]
        body = {
            "thread_id": self.thread,
            "subject_id": "reader",
            "consolidate": False,
            "checkpoint": checkpoint,
            "writes": writes,
            "pieces": [text(body) for body in self.take_pieces([state, written])],
        }
        self.api.post("checkpoints/packed/save/", json=body).raise_for_status()
        self.parent, self.step = name, self.step + 1

    def keep(self, body: bytes) -> bytes:
        digest = digest_of(body)
        if digest not in self.sent:
            self.bodies[digest] = body
        return digest

    def take_pieces(self, values: Node) -> list[bytes]:
        """The server drops a piece that nothing names yet, so such a one is offered again."""
        offered = list(self.bodies.values())
        level = digests_in(values)
        while level := level & self.bodies.keys():
            self.sent |= level
            level = digests_in([unpack(self.bodies.pop(digest)) for digest in level])
        return offered


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Time a long thread's pages against a short one's."
    )
    parser.add_argument("signin", help="a sign-in link for the key's workspace")
    parser.add_argument("--turns", type=int, default=5_000)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    url = os.environ["MEMORYADMIN_URL"]
    headers = {"Authorization": f"Bearer {os.environ['MEMORYADMIN_API_KEY']}"}
    with httpx.Client(base_url=f"{url}/api/v1/", headers=headers, trust_env=False) as api:
        threads = [built(api, turns) for turns in (SHORT_TURNS, options.turns)]

    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} before the timing"
    )
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=url)
        page.goto(options.signin)
        page.wait_for_url(lambda now: "/link/" not in now)
        short, long = (pages_of(page, thread) for thread in threads)
        times = defaultdict(list)
        for round in range(options.rounds):
            for name in short:
                for path in (short[name], long[name])[:: 1 if round % 2 else -1]:
                    times[path].append(milliseconds(page, path))

    print(
        f"Median of {options.rounds}, in ms{SHORT_TURNS:>14} turns{options.turns:>8} turns   ratio"
    )
    for name in short:
        few, many = (statistics.median(times[paths[name]]) for paths in (short, long))
        print(f"{name:<32}{few:>7.0f}{many:>14.0f}{many / few:>8.2f}")


def built(api: httpx.Client, turns: int) -> str:
    """The thread's id. One that an earlier run finished is used again."""
    name = f"{turns}-turns"
    latest = api.get("checkpoints/", params={"thread_id": name, "limit": 1}).raise_for_status()
    if found := latest.json()["results"]:
        if found[0]["metadata"]["step"] != 3 * turns - 2:
            raise SystemExit(f"The thread {name} is unfinished or changed. Erase it first.")
    else:
        started, builder = time.monotonic(), Builder(api, name)
        for number in range(1, turns + 1):
            builder.turn(number)
        as_a_saver_folds = folding.fold(builder.messages.items, digest_of)
        assert folding.fold(builder.messages.entries(), digest_of) == as_a_saver_folds
        print(f"Built {name} in {time.monotonic() - started:.0f} s")
    return str(api.get("threads/", params={"thread_id": name}).json()["results"][0]["id"])


def pages_of(page: Page, thread: str) -> dict[str, str]:
    def link(path: str, selector: str) -> str:
        page.goto(path)
        return str(page.locator(selector).first.get_attribute("href"))

    home = f"/threads/{thread}/"
    tree = f"{home}checkpoints/"
    latest = link(tree, ".step .row-link")
    early = link(f"{tree}?oldest=1", ".step .row-link")
    return {
        "Transcript": home,
        "Transcript, at its end": f"{home}?latest=1",
        "Tree": tree,
        "Tree, at its start": f"{tree}?oldest=1",
        "Current state": f"{home}state/",
        "A checkpoint": latest,
        "Diff of neighbours": f"{latest}diff/",
        "Edit form, first message": link(home, ".turn .edit"),
        "Edit form, a late message": link(f"{home}?latest=1", ".turn:last-child .edit"),
        "Fork form, early checkpoint": f"{early}fork/",
    }


def milliseconds(page: Page, path: str) -> float:
    response = page.goto(path)
    assert response, path
    assert response.ok, path
    return float(page.wait_for_function(LOADED).json_value())


def message(type: str, class_name: str, content: str) -> Tagged:
    fields: dict[str, Any] = {"content": content, "additional_kwargs": {}, "response_metadata": {}}
    fields |= {"type": type, "name": None, "id": str(uuid4())}
    module = f"langchain_core.messages.{type}"
    return Tagged(Tag.PYDANTIC_2, [module, class_name, fields, "model_validate_json"])


def text(packed: bytes) -> str:
    return base64.b64encode(packed).decode()


if __name__ == "__main__":
    main()
