"""Compares MemoryAdminSaver with PostgresSaver on the PostgreSQL of a running `./run up`.

    export MEMORYADMIN_URL=http://127.0.0.1:8000 $(./run services)
    export MEMORYADMIN_API_KEY=$(./run createkey --workspace benchmark --role agent)
    .venv/bin/python benchmarks/saver.py TEXT_FILE [--turns 500] [--rounds 3]

Use an instance that does nothing else: storage is the growth of its whole database. TEXT_FILE is
plain text or JSON, perhaps gzipped, and needs 2 KB of prose for each turn of each round.
"""

import argparse
import gzip
import json
import os
import platform
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx
import psycopg
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.postgres import PostgresSaver
from memoryadmin_client.langgraph import MemoryAdminSaver
from psycopg.conninfo import make_conninfo

MESSAGE_BYTES = 1_024
MARKS = (10, 200, 500)
WINDOW = 10  # A mark's time is the median over all rounds of this many turns up to it, or half.
PAUSE_SECONDS = 0.05  # so that what one saver leaves running is not charged to the next
PEER_SCHEMA = "postgres_saver_benchmark"
OURS, PEER, FLOOR = "MemoryAdminSaver", "PostgresSaver", "InMemorySaver"

SIZES = """
    SELECT relname, pg_total_relation_size(pg_class.oid), nspname = %s
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relkind = 'r' AND nspname IN ('public', %s)
"""
SEARCH_INDEX = """
    SELECT pg_relation_size('message_keywords') + coalesce(sum(pg_column_size(keywords)), 0)
        + pg_total_relation_size('recall_passage')
    FROM threads_message
"""


class Replying(BaseChatModel):
    reply: str = ""

    def _generate(self, *args: Any, **kwargs: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=AIMessage(self.reply))])

    @property
    def _llm_type(self) -> str:
        return "replying"


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare the saver with PostgresSaver.")
    parser.add_argument("text", type=Path)
    parser.add_argument("--turns", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} before the run"
    )
    url = os.environ["DATABASE_URL"]
    peer_url = make_conninfo(url, options=f"-c search_path={PEER_SCHEMA}")
    with (
        psycopg.connect(url, autocommit=True) as database,
        PostgresSaver.from_conn_string(peer_url) as peer,
        MemoryAdminSaver() as ours,
    ):
        if ours.client.status().worker != "up":
            raise SystemExit("The worker is not running, and its load is part of the measure.")
        database.execute(f"CREATE SCHEMA {PEER_SCHEMA}")
        try:
            peer.setup()
            compare(database, ours, peer, options)
        finally:
            database.execute(f"DROP SCHEMA {PEER_SCHEMA} CASCADE")


def compare(
    database: psycopg.Connection[Any],
    ours: MemoryAdminSaver,
    peer: PostgresSaver,
    options: argparse.Namespace,
) -> None:
    texts = messages_from(options.text)
    seconds: dict[str, list[list[float]]] = defaultdict(list)
    converse({OURS: ours, PEER: peer}, texts, 3)  # Connections and imports get warm.
    for round in range(options.rounds):
        before, indexed = sizes(database), search_index(database)
        savers = {OURS: ours, PEER: peer, FLOOR: InMemorySaver()}
        timed = converse(savers, texts, options.turns)
        for name in savers:
            seconds[name].append(timed[name])
        while ours.client.status().jobs.pending:
            time.sleep(0.1)
        if round == 0:  # Later rounds would fill space that the first has freed.
            grown = {place: size - before[place] for place, size in sizes(database).items()}
            report_storage(grown, search_index(database) - indexed)
    sent = bytes_by_turn(texts, options.turns)
    report_times(seconds, sent, [mark for mark in MARKS if mark <= options.turns])


def converse(savers: dict[str, Any], texts: Iterator[str], turns: int) -> dict[str, list[float]]:
    """One new thread in each saver, turn by turn in rotating order."""
    model = Replying()
    agents = [(name, agent_for(model, saver)) for name, saver in savers.items()]
    config = {"configurable": {"thread_id": str(uuid4()), "user_id": str(uuid4())}}
    seconds: dict[str, list[float]] = defaultdict(list)
    for turn in range(1, turns + 1):
        said, model.reply = next(texts), next(texts)
        agents.append(agents.pop(0))
        for name, agent in agents:
            time.sleep(PAUSE_SECONDS)
            started = time.perf_counter()
            state = agent.invoke({"messages": [("user", said)]}, config, durability="sync")
            seconds[name].append(time.perf_counter() - started)
            if len(state["messages"]) != 2 * turn:
                raise SystemExit(f"{name} has lost messages by turn {turn}.")
    return seconds


def bytes_by_turn(texts: Iterator[str], turns: int) -> list[int]:
    """Of requests' and answers' bodies, in a thread of its own that is not timed."""
    sent: list[int] = []

    def count(response: httpx.Response) -> None:
        sent[-1] += len(response.request.content) + len(response.read())

    with httpx.Client(event_hooks={"response": [count]}) as http:
        model = Replying()
        agent = agent_for(model, MemoryAdminSaver(http_client=http))
        config = {"configurable": {"thread_id": str(uuid4())}}
        for _ in range(turns):
            sent.append(0)
            model.reply = next(texts)
            agent.invoke({"messages": [("user", next(texts))]}, config, durability="sync")
    return sent


def agent_for(model: Replying, saver: BaseCheckpointSaver[Any]) -> Any:
    return create_agent(model, [], checkpointer=saver)


def sizes(database: psycopg.Connection[Any]) -> dict[tuple[str, bool], int]:
    """With indexes and TOAST, and with no vacuum beforehand."""
    rows = database.execute(SIZES, [PEER_SCHEMA] * 2)
    return {(table, is_peers): size for table, size, is_peers in rows}


def search_index(database: psycopg.Connection[Any]) -> int:
    return int(database.execute(SEARCH_INDEX).fetchall()[0][0])


def report_storage(grown: dict[tuple[str, bool], int], indexed: int) -> None:
    peer = sum(size for (_, is_peers), size in grown.items() if is_peers)
    ours = sum(grown.values()) - peer - indexed
    print(f"\nStorage: {PEER} {peer / 1e6:.1f} MB, {OURS} {ours / 1e6:.2f} MB")
    print(f"  {peer / ours:.1f} times less; the search index adds {indexed / 1e6:.2f} MB")
    for (table, is_peers), size in sorted(grown.items(), key=lambda item: -item[1]):
        if size > 0 and not is_peers:
            print(f"  {size / 1e6:6.2f} MB  {table}")


def report_times(seconds: dict[str, list[list[float]]], sent: list[int], marks: list[int]) -> None:
    print(f"\nTurn  {OURS}  {PEER}  Ratio  (by round)  {FLOOR}  Bodies sent and received")
    for mark in marks:
        window = slice(mark - min(WINDOW, mark // 2), mark)
        rounds = {name: [run[window] for run in runs] for name, runs in seconds.items()}
        ours, peer, floor = (
            1000 * statistics.median(t for run in rounds[name] for t in run)
            for name in (OURS, PEER, FLOOR)
        )
        ratios = " ".join(
            f"{statistics.median(a) / statistics.median(b):.2f}"
            for a, b in zip(rounds[OURS], rounds[PEER], strict=True)
        )
        print(
            f"{mark:4}  {ours:.1f} ms  {peer:.1f} ms  {ours / peer:.2f}  ({ratios})  "
            f"{floor:.1f} ms  {statistics.median(sent[window]) / 1000:.1f} KB"
        )


def messages_from(path: Path) -> Iterator[str]:
    """Successive kilobytes of the file's prose. None is used twice, which would flatter us."""
    data = path.read_bytes()
    text = (gzip.decompress(data) if path.suffix == ".gz" else data).decode()
    if ".json" in path.suffixes:
        text = " ".join(dict.fromkeys(prose_in(json.loads(text))))
    prose = text.encode()
    for start in range(0, len(prose) - MESSAGE_BYTES, MESSAGE_BYTES):
        yield prose[start : start + MESSAGE_BYTES].decode(errors="ignore")
    raise SystemExit(f"{path} has too little text for so many turns.")


def prose_in(value: Any) -> Iterator[str]:
    if isinstance(value, str) and value.count(" ") > 10:
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from prose_in(item)


if __name__ == "__main__":
    main()
