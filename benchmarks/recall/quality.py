"""Measures how much of each question's evidence a search finds, beside plain BM25.

    .venv/bin/python -m benchmarks.recall.quality PATH [--rerank] [--mem0] [--apart N]

PATH is a LoCoMo or LongMemEval file. It needs MEMORYADMIN_URL, and an agent's key in
MEMORYADMIN_API_KEY. It stores the histories and waits for their embeddings; a second run only asks.
Recall at k is the mean share of a question's evidence turns among the first k results.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from memoryadmin_client import Client, MemoryAdminError

from agents.evaluation import intervals
from benchmarks.recall import datasets, peers
from benchmarks.recall.datasets import History, Turn

DEPTHS = (5, 10)


@dataclass
class Ours:
    client: Client
    rerank: bool
    abstained: dict[tuple[str, str], bool] = field(default_factory=dict)

    def __call__(self, history: History) -> peers.Search:
        def search(query: str, limit: int) -> list[Turn]:
            subject_id = history.subject_id
            hits = self.client.search(query, subject_id=subject_id, limit=limit, rerank=self.rerank)
            if self.rerank and not hits.reranked:
                raise SystemExit("The server has no reranker, or is still fetching it.")
            self.abstained[subject_id, query] = not hits.relevant
            return [(hit.thread_id or "", hit.message_id or "") for hit in hits]

        return search


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure evidence recall through the API.")
    parser.add_argument("path", type=Path)
    parser.add_argument("--rerank", action="store_true", help="also ask with the reranker")
    parser.add_argument("--mem0", action="store_true", help="also run mem0ai, which it imports")
    parser.add_argument(
        "--apart", type=int, default=0, metavar="N", help="report the first N histories apart"
    )
    options = parser.parse_args()
    histories = datasets.read(options.path)
    try:
        with Client() as client:
            store(client, histories)
            arms: dict[str, Callable[[History], peers.Search]] = {"plain BM25": peers.plain_bm25}
            arms |= {"mem0ai": peers.mem0} if options.mem0 else {}
            arms |= {"memoryadmin": Ours(client, rerank=False)}
            arms |= {"memoryadmin, reranked": Ours(client, rerank=True)} if options.rerank else {}
            for name, arm in arms.items():
                report(name, measure(arm, histories, options.apart))
                if isinstance(arm, Ours):
                    report_abstention(arm, histories)
    except MemoryAdminError as error:
        raise SystemExit(str(error)) from None


def store(client: Client, histories: list[History]) -> None:
    for history in histories:
        for thread, messages in history.threads.items():
            client.messages.add(thread, messages, subject_id=history.subject_id, consolidate=False)
    while (status := client.status()).jobs.pending or status.embedder == "loading":
        time.sleep(2)
    print(f"{sum(len(history.turns) for history in histories):,} turns; embedder {status.embedder}")


def measure(
    arm: Callable[[History], peers.Search], histories: list[History], apart: int
) -> dict[str, list[list[float]]]:
    """Each question's recall at each depth, under every heading that it belongs to."""
    rows = defaultdict(list)
    for number, history in enumerate(histories):
        search = arm(history)
        for question in history.questions:
            found = search(question.text, max(DEPTHS))
            if wanted := question.evidence:
                recalls = [len(wanted.intersection(found[:k])) / len(wanted) for k in DEPTHS]
                part = f"the first {apart}" if number < apart else "the rest"
                for heading in ("all", question.category, *([part] if apart else [])):
                    rows[heading].append(recalls)
    return rows


def report(name: str, rows: dict[str, list[list[float]]]) -> None:
    print(f"\n{name}: recall at {' / '.join(map(str, DEPTHS))}")
    for heading, recalls in sorted(rows.items()):
        shares = [intervals.of_share(column) for column in zip(*recalls, strict=True)]
        means = " / ".join(f"{100 * share.value:.1f}" for share in shares)
        spans = " / ".join(f"{100 * (s.low or 0):.0f}-{100 * (s.high or 0):.0f}" for s in shares)
        print(f"  {heading:28}{means}   ({len(recalls)} questions; 95%: {spans})", flush=True)


def report_abstention(arm: Ours, histories: list[History]) -> None:
    for kind, has_answer in (("with", True), ("without", False)):
        asked = [
            arm.abstained[history.subject_id, question.text]
            for history in histories
            for question in history.questions
            if bool(question.evidence) == has_answer
        ]
        if asked:
            print(f"  nothing relevant for {sum(asked)} of {len(asked)} {kind} an answer")


if __name__ == "__main__":
    main()
