"""Imports LangGraph databases into a server of its own, and reads them back through the saver.

    .venv/bin/python -m benchmarks.langgraph_import samples FOLDER
    .venv/bin/python -m benchmarks.langgraph_import long [--turns 1000]

FOLDER has databases and an `expected.json`, which says by file name what each one holds.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import psycopg
from langchain_core.messages import AIMessage, HumanMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from memoryadmin_client.langgraph import MemoryAdminSaver, MemoryAdminStore

from benchmarks.server import COMMAND, Server, running

_SHOWN = {"type", "id", "content", "tool_calls", "tool_call_id"}
_STORED = """
    SELECT (SELECT sum(pg_column_size(r)) FROM checkpoints_checkpoint r WHERE thread_id = t.id)
        + (SELECT sum(pg_column_size(r)) FROM checkpoints_write r WHERE thread_id = t.id)
        + (SELECT sum(pg_column_size(r)) FROM checkpoints_piece r WHERE thread_id = t.id)
    FROM threads_thread t WHERE name = %s
"""


def main() -> None:
    parser = argparse.ArgumentParser(description="Check and measure importing from LangGraph.")
    kinds = parser.add_subparsers(dest="kind", required=True)
    kinds.add_parser("samples").add_argument("folder", type=Path)
    kinds.add_parser("long").add_argument("--turns", type=int, default=1_000)
    options = parser.parse_args()
    with running(MEMORYADMIN_EMBEDDER="off") as server:
        if options.kind == "long":
            measure_long_thread(server, options.turns)
        elif not check_samples(server, options.folder):
            raise SystemExit(1)


def run_import(server: Server, path: Path, workspace: str) -> str:
    """What the command cost."""
    command = [*COMMAND, "importdata", str(path), "--workspace", workspace, "--no-consolidate"]
    began = time.monotonic()
    with subprocess.Popen(command, env=server.environment, stdout=subprocess.DEVNULL) as process:
        _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{path.name} was not imported.")
    return (
        f"{time.monotonic() - began:.0f} s, {used.ru_utime + used.ru_stime:.0f} s of them its own "
        f"CPU time, {used.ru_maxrss / 1024:.0f} MB at most"
    )


def check_samples(server: Server, folder: Path) -> bool:
    all_agree = True
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        if "threads" not in expected:
            continue
        run_import(server, folder / name, name)
        create = [*COMMAND, "createkey", "--workspace", name, "--role", "operator"]
        key = subprocess.check_output(create, env=server.environment, text=True).strip()
        with MemoryAdminSaver(server.url, key) as saver, MemoryAdminStore(server.url, key) as store:
            pairs = [*_threads(saver, expected["threads"]), *_store_items(store, expected)]
        wrong = [(what, wanted, found) for what, wanted, found in pairs if wanted != found]
        print(f"{name}: {len(pairs) - len(wrong)} of {len(pairs)} values agree")
        for what, wanted, found in wrong:
            print(f"  {what}: expected {wanted!r}, found {found!r}")
        all_agree &= not wrong
    return all_agree


def _threads(saver: MemoryAdminSaver, expected: dict[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    """All but `next`, which only the graph can work out."""
    rows = {thread.thread_id: thread for thread in saver.client.threads.list()}
    yield "threads", sorted(expected), sorted(rows)
    for name, wanted in expected.items():
        found = _described(saver, name) | {"user_id": rows[name].subject_id}
        yield f"{name} waits", bool(wanted["interrupts"]), bool(rows[name].waiting_since)
        for key in wanted.keys() - {"next"}:
            yield f"{name} {key}", wanted[key], found[key]


def _described(saver: MemoryAdminSaver, thread: str) -> dict[str, Any]:
    config: RunnableConfig = {"configurable": {"thread_id": thread}}
    history, latest = list(saver.list(config)), saver.get_tuple(config)
    assert latest is not None
    children = defaultdict(list)
    for each in history:
        if each.parent_config:
            children[each.parent_config["configurable"]["checkpoint_id"]].append(
                each.checkpoint["id"]
            )
    values = latest.checkpoint["channel_values"]
    asked = (
        value for _, channel, value in latest.pending_writes or () if channel == "__interrupt__"
    )
    return {
        "checkpoints": len(history),
        "checkpoints_by_ns": Counter(c.config["configurable"]["checkpoint_ns"] for c in history),
        "writes": sum(len(each.pending_writes or ()) for each in history),
        "latest_checkpoint_id": latest.checkpoint["id"],
        "latest_source": latest.metadata["source"],
        "uses_delta_channel": any("counters_since_delta_snapshot" in c.metadata for c in history),
        "interrupts": [{"id": one.id, "value": one.value} for some in asked for one in some],
        "fork_points": {parent: ids for parent, ids in children.items() if len(ids) > 1},
        "other_values_repr": {
            key: repr(value)
            for key, value in values.items()
            if key != "messages" and not key.startswith(("__", "branch:"))
        },
        "final_messages": [
            {key: value for key, value in message.model_dump(include=_SHOWN).items() if value != []}
            for message in convert_to_messages(_messages(saver, latest))
        ],
    }


def _messages(saver: MemoryAdminSaver, latest: CheckpointTuple) -> list[Any]:
    if held := latest.checkpoint["channel_values"].get("messages"):
        return list(getattr(held, "value", held))
    history = saver.get_delta_channel_history(config=latest.config, channels=["messages"])
    seed: Any = history["messages"].get("seed", [])
    updates = [item for _, _, update in history["messages"]["writes"] for item in update]
    return [*getattr(seed, "value", seed), *updates]


def _store_items(store: MemoryAdminStore, held: dict[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    expected = held.get("store_items", [])
    yield "store items", len(expected), len(store.search((), limit=1_000))
    for wanted in expected:
        item = store.get(tuple(wanted["namespace"]), wanted["key"])
        yield f"{wanted['namespace']} {wanted['key']}", wanted["value"], item and item.value


def measure_long_thread(server: Server, turns: int) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        MemoryAdminSaver(server.url, server.admin_key, consolidate=False) as ours,
        psycopg.connect(server.database_url, autocommit=True) as database,
    ):
        path = Path(folder, "agent.db")
        with SqliteSaver.from_conn_string(str(path)) as theirs:
            _talk(theirs, "imported", turns)
            latest = theirs.get_tuple({"configurable": {"thread_id": "imported"}})
        print(
            f"{turns:,} turns, {path.stat().st_size / 1e6:,.0f} MB; load {os.getloadavg()[0]:.1f}"
        )
        print("Import:", run_import(server, path, "benchmark"))
        print("Again:", run_import(server, path, "benchmark"))
        print(
            "The same latest:",
            ours.get_tuple({"configurable": {"thread_id": "imported"}}) == latest,
        )
        _talk(ours, "direct", turns)
        for thread in ("imported", "direct"):
            [(size,)] = database.execute(_STORED, [thread]).fetchall()
            print(f"Checkpoints, writes and pieces, {thread}: {size / 1e6:.2f} MB")


def _talk(saver: BaseCheckpointSaver[str], thread: str, turns: int) -> None:
    random = Random(0)

    def words() -> str:
        return " ".join(random.randbytes(3).hex() for _ in range(15))

    builder = StateGraph(MessagesState)
    builder.add_node("reply", lambda state: {"messages": [AIMessage(words())]})
    graph: Any = builder.add_edge(START, "reply").compile(checkpointer=saver)
    for _ in range(turns):
        graph.invoke({"messages": [HumanMessage(words())]}, {"configurable": {"thread_id": thread}})


if __name__ == "__main__":
    main()
