"""How much room an agent's thread takes in place and archived, and how long a restore takes.

    .venv/bin/python -m benchmarks.archives TEXT_FILE [--turns 200] [--messages 10000]

It starts an instance of its own, with no embedder. TEXT_FILE is as for `saver.py`.
"""

import argparse
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psycopg
from memoryadmin_client import Client
from memoryadmin_client.langgraph import MemoryAdminSaver

from benchmarks import server
from benchmarks.saver import Replying, agent_for, messages_from

GROUPS = {
    "Messages": ["threads_message"],
    "Checkpoints, writes and pieces": [
        f"checkpoints_{table}" for table in ("checkpoint", "write", "piece")
    ],
    "Search index": ["recall_passage"],
    "Archive": ["archives_archive", "archives_chunk"],
}
_BATCH = 500


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure archives.")
    parser.add_argument("text", type=Path)
    parser.add_argument("--turns", type=int, default=200)
    parser.add_argument("--messages", type=int, default=10_000)
    options = parser.parse_args()
    texts = messages_from(options.text)
    with (
        server.running(MEMORYADMIN_EMBEDDER="off", MEMORYADMIN_RERANKER="off") as instance,
        psycopg.connect(instance.database_url, autocommit=True) as database,
        Client(instance.url, instance.admin_key, timeout=600) as client,
    ):
        empty = sizes(database)
        with MemoryAdminSaver(instance.url, instance.admin_key, consolidate=False) as saver:
            converse(saver, texts, options.turns)
        in_place = sizes(database)
        id = archive(client, "agent")
        archived = sizes(database)
        for name in GROUPS:
            print(f"{name}: {in_place[name] - empty[name]:,} -> {archived[name] - empty[name]:,}")
        print(f"{options.turns} turns restored in {restore(client, id):.2f} s")

        for _ in range(options.messages // _BATCH):
            said = [{"role": "user", "content": next(texts)} for _ in range(_BATCH)]
            client.messages.add("long", said, subject_id="bob", consolidate=False)
        seconds = restore(client, archive(client, "long"))
        print(f"{options.messages} messages restored in {seconds:.1f} s")
        print(f"Load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


def converse(saver: MemoryAdminSaver, texts: Iterator[str], turns: int) -> None:
    model = Replying()
    agent = agent_for(model, saver)
    config = {"configurable": {"thread_id": "agent", "user_id": "ann"}}
    for _ in range(turns):
        model.reply = next(texts)
        agent.invoke({"messages": [("user", next(texts))]}, config, durability="sync")


def archive(client: Client, name: str) -> str:
    (thread,) = client.threads.list(thread_id=name)
    client.threads.archive(thread.id)
    while (jobs := client.status().jobs).pending:
        time.sleep(0.2)
    if jobs.failed:
        raise SystemExit("A job has failed.")
    return thread.id


def restore(client: Client, id: str) -> float:
    started = time.perf_counter()
    client.threads.restore(id)
    return time.perf_counter() - started


def sizes(database: psycopg.Connection[Any]) -> dict[str, int]:
    """With indexes and TOAST. A full vacuum comes first, so that no free space is counted."""
    database.execute("VACUUM FULL")
    total = "SELECT sum(pg_total_relation_size(name))::bigint FROM unnest(%s::regclass[]) name"
    return {name: database.execute(total, [GROUPS[name]]).fetchall()[0][0] for name in GROUPS}


if __name__ == "__main__":
    main()
