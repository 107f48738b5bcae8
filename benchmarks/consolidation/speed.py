"""Messages consolidated a second by real workers, with no LLM and no embedder.

    python -m benchmarks.consolidation.speed

The same backlog is read by one worker, by two, and by two that keep being killed. All three must
end with the same memory. Then one more message is read in a short thread and in a long one.
"""

import argparse
import json
import random
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
from memoryadmin_client import Client
from memoryadmin_client.models import Run

from benchmarks.server import Server, running

_TURNS = 100
_SAMPLES = 30
_CASES = Path(__file__).with_name("cases")


def texts(*labels: str) -> list[str]:
    lines = [
        line
        for path in sorted(_CASES.glob("*.tuning.jsonl"))
        for line in path.read_text().splitlines()
    ]
    chosen = [case for case in map(json.loads, lines) if case["label"] in labels]
    return [m["content"] for case in chosen for m in case["messages"] if m["role"] == "user"]


def fill(client: Client, arm: str, subjects: int) -> None:
    """One message in five states a fact."""
    chance, start = random.Random(0), datetime(2025, 1, 1, tzinfo=UTC)
    facts, junk = texts("keep", "change", "compatible"), texts("junk")
    for n in range(subjects):
        messages = [
            {
                "id": str(turn),
                "role": "user",
                "content": chance.choice(junk if turn % 5 else facts),
                "created_at": start + timedelta(days=turn),
            }
            for turn in range(_TURNS)
        ]
        client.messages.add(f"{arm}-{n}", messages, subject_id=f"{arm}-{n}")


@contextmanager
def workers(server: Server, count: int) -> Iterator[list[psutil.Popen]]:
    started = [
        server.spawn("worker", "--queues", "quick", "models", "--concurrency", "1")
        for _ in range(count)
    ]
    try:
        yield started
    finally:
        for worker in started:
            _kill(worker)


def drain(server: Server, client: Client, arm: str, count: int, kills: int) -> list[Run]:
    chance = random.Random(0)
    with workers(server, count) as alive:
        while client.status().jobs.pending:
            time.sleep(chance.uniform(0.5, 1.5))
            if any(worker.poll() is not None for worker in alive):
                raise RuntimeError("A worker has stopped.")
            if kills and client.consolidations.list(status="running").page().results:
                for child in chance.choice(alive).children():
                    child.kill()  # The worker starts another.
                kills -= 1
    return [run for run in client.consolidations.list() if (run.subject_id or "").startswith(arm)]


def memory_of(client: Client, arm: str, subjects: int) -> Counter[object]:
    return Counter(
        (n, memory.statement, memory.status, *sorted(str(e.message_id) for e in memory.evidence))
        for n in range(subjects)
        for memory in client.memories.list(subject_id=f"{arm}-{n}", status="all")
    )


def one_more(client: Client, lengths: list[int]) -> list[float]:
    """The median milliseconds of a run on one new fact. The threads take turns."""
    junk = [{"role": "user", "content": text} for text in texts("junk")[:100]]
    for length in lengths:
        for _ in range(length // len(junk)):
            client.messages.add(f"long-{length}", junk, subject_id=f"long-{length}", wait=True)
    times: dict[int, list[float]] = {length: [] for length in lengths}
    for text in texts("keep")[:_SAMPLES]:
        for length in lengths:
            said = [{"role": "user", "content": text}]
            done = client.messages.add(f"long-{length}", said, wait=True).consolidation
            times[length] += [_seconds([run]) * 1_000 for run in (done.runs if done else [])]
    return [statistics.median(times[length]) for length in lengths]


def _seconds(runs: list[Run]) -> float:
    end = max(run.finished_at for run in runs if run.finished_at)
    return (end - min(run.started_at for run in runs)).total_seconds()


def _kill(process: psutil.Process) -> None:
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            each.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=30)
    parser.add_argument("--long", type=int, default=10_000, help="messages in the long thread")
    options = parser.parse_args()
    with (
        running(MEMORYADMIN_EMBEDDER="off") as server,
        Client(server.url, server.admin_key) as client,
    ):
        while client.status().worker != "up":
            time.sleep(0.5)
        with server.paused("worker"):
            time.sleep(2)  # Until its last request to Redis has run out.
            memories = []
            for arm, count, kills in (("one", 1, 0), ("two", 2, 0), ("killed", 2, 10)):
                fill(client, arm, options.subjects)
                runs = drain(server, client, arm, count, kills)
                read = sum(run.messages for run in runs if run.status == "succeeded")
                memories.append(memory_of(client, arm, options.subjects))
                print(
                    f"{arm}: {read} messages at {read / _seconds(runs):.0f} a second, "
                    f"{sum(run.status == 'failed' for run in runs)} runs lost, "
                    f"{memories[-1].total()} records, as with one: {memories[-1] == memories[0]}"
                )
            short, long = one_more(client, [100, options.long])
            print(f"One more: {short:.1f} ms after 100, {long:.1f} ms after {options.long}")


if __name__ == "__main__":
    main()
