"""Times search in a small database and in a large one, and reports each process's memory.

    .venv/bin/python -m benchmarks.recall.scale PATH [--subjects N] [--queries N]

PATH is a LoCoMo or LongMemEval file, which gives the texts and the questions. Two instances run at
once and are asked in turn. Each subject has 1,000 rows, and one more subject has 100,000.
"""

import argparse
import re
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from random import Random
from statistics import median, quantiles

import psutil
from memoryadmin_client import Client

from benchmarks import server
from benchmarks.recall import datasets, peers
from benchmarks.recall.datasets import History
from benchmarks.recall.offline import load_django

ROWS_EACH, SMALL_SUBJECTS, ROWS_OF_ONE = 1_000, 10, 100_000
WARM_UP = 20

Ask = Callable[[str], object]


def main() -> None:
    parser = argparse.ArgumentParser(description="Time search as the database grows.")
    parser.add_argument("path", type=Path)
    parser.add_argument("--subjects", type=int, default=1_000, help="in the large database")
    parser.add_argument("--queries", type=int, default=300, help="for each figure")
    options = parser.parse_args()
    load_django()
    from benchmarks.recall import filling

    histories = datasets.read(options.path)
    texts = [str(m["content"]) for h in histories for m in h.turns.values() if m["content"]]
    questions = [question.text for history in histories for question in history.questions]
    random = Random(0)
    with ExitStack() as stack:
        small, large = (stack.enter_context(server.running()) for _ in range(2))
        few, many = (stack.enter_context(Client(s.url, s.admin_key)) for s in (small, large))
        for client in (few, many):
            filling.plant_originals(client)
            wait_for_models(client)
        for instance, subjects in ((small, SMALL_SUBJECTS), (large, options.subjects)):
            rows = subjects * ROWS_EACH
            filling.fill(instance.database_url, texts, "s", subjects=subjects, rows=rows)

        def asking(client: Client, prefix: str, subjects: int, rerank: bool = False) -> Ask:
            def ask(query: str) -> None:
                subject_id = f"{prefix}{random.randrange(subjects)}"
                hits = client.search(query, subject_id=subject_id, rerank=rerank)
                assert hits.semantic
                assert hits.reranked == rerank

            return ask

        asked = random.choices(questions, k=options.queries + WARM_UP)
        sample = History(
            "",
            {
                "": [
                    {"id": str(n), "role": "user", "content": text}
                    for n, text in enumerate(texts[:ROWS_EACH])
                ]
            },
            [],
        )
        plain = peers.plain_bm25(sample)
        base, grown, _ = compare(
            asked,
            {
                f"{SMALL_SUBJECTS * ROWS_EACH:,} rows": asking(few, "s", SMALL_SUBJECTS),
                f"{options.subjects * ROWS_EACH:,} rows": asking(many, "s", options.subjects),
                f"plain BM25 in memory, {ROWS_EACH:,} rows": lambda query: plain(query, 10),
            },
        )
        print(f"Ratio of the 95th percentiles: {grown / base:.2f}")
        filling.fill(large.database_url, texts, "one", subjects=1, rows=ROWS_OF_ONE)
        compare(asked, {f"one subject with {ROWS_OF_ONE:,} rows": asking(many, "one", 1)})
        compare(asked[: 3 * WARM_UP], {"reranked": asking(many, "s", options.subjects, True)})
        # Both children of the worker are to have used the embedder.
        many.messages.add(
            "last", [{"role": "user", "content": t} for t in texts[:500]], subject_id="last"
        )
        wait_for_models(many)
        small.supervisor.terminate()  # It would share the cost of libraries and models.
        small.supervisor.wait()
        report_memory(large.supervisor)


def wait_for_models(client: Client) -> None:
    while True:
        status = client.status()
        if "off" in (status.embedder, status.reranker):
            raise SystemExit(f"A model is off. {status.embedder_problem or ''}")
        if status.embedder == status.reranker == "ready" and not status.jobs.pending:
            return
        time.sleep(0.5)


def compare(queries: list[str], arms: dict[str, Ask]) -> list[float]:
    """Prints each arm's times, and gives their 95th percentiles."""
    times: dict[str, list[float]] = {name: [] for name in arms}
    for query in queries:
        for name, ask in arms.items():
            started = time.perf_counter()
            ask(query)
            times[name].append(1000 * (time.perf_counter() - started))
    slowest = []
    for name, taken in times.items():
        slowest.append(quantiles(taken[WARM_UP:], n=20)[-1])
        print(f"{name}: p50 {median(taken[WARM_UP:]):.1f} ms, p95 {slowest[-1]:.1f} ms", flush=True)
    return slowest


def report_memory(supervisor: psutil.Process) -> None:
    """By proportional set size, which counts a shared page once."""
    sizes: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    for process in [supervisor, *supervisor.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            line = " ".join(process.cmdline())
            part = re.search(r"tether|postgres|redis|\b(web|worker|beat|up)\b", line)
            name = part[0] if part else "other"
            sizes[name] += process.memory_full_info().pss
            counts[name] += 1
    for name, size in sizes.most_common():
        print(f"{name}, {counts[name]} processes: {size / 1e6:.0f} MB")
    print(f"In all: {sizes.total() / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
