"""Loads one LoCoMo conversation through the API, reads it back, and prints counts and timings.

    .venv/bin/python benchmarks/load_locomo.py PATH [--conversation N]

It needs MEMORYADMIN_URL, and an agent's or a stronger key in MEMORYADMIN_API_KEY. The first speaker
is the subject and the `user`. The observations about both speakers go into that subject's memory,
as things known from the subject's conversations. A second run adds nothing.

LoCoMo is by Maharana et al. (github.com/snap-research/locomo), under CC BY-NC 4.0.
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memoryadmin_client import Client, MemoryAdminError
from memoryadmin_client.inputs import NewEvidence
from memoryadmin_client.models import Memory

from benchmarks.recall import datasets
from benchmarks.recall.datasets import History

WORKER_PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class Observation:
    id: str
    statement: str
    about: str
    evidence: list[NewEvidence]


def main() -> None:
    parser = argparse.ArgumentParser(description="Load a LoCoMo conversation through the API.")
    parser.add_argument("path", type=Path, help="a LoCoMo file, such as locomo10.json")
    parser.add_argument("--conversation", type=int, default=1, metavar="N", help="counted from 1")
    options = parser.parse_args()
    try:
        samples = json.loads(options.path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        parser.error(f"can't read {options.path}: {error}")
    if not 1 <= options.conversation <= len(samples):
        parser.error(f"the file has conversations 1 to {len(samples)}")

    conversation = datasets.read(options.path)[options.conversation - 1]
    observations = observations_in(samples[options.conversation - 1], conversation)
    try:
        with Client() as client:
            load(client, conversation, observations)
            read_back(client, conversation)
    except MemoryAdminError as error:
        raise SystemExit(str(error)) from None


def observations_in(sample: dict[str, Any], history: History) -> list[Observation]:
    from agents.evaluation.suites.locomo import turn_ids

    threads = {message: thread for thread, message in history.turns}
    observations = []
    for key, noted in sample.get("observation", {}).items():
        session = key.removeprefix("session_").removesuffix("_observation")
        for about, statements in noted.items():
            for number, (statement, *cited) in enumerate(statements, start=1):
                id = f"{sample['sample_id']}/{session}/{about}/{number}"
                turns = [turn for turn in turn_ids(str(cited)) if turn in threads]
                evidence: list[NewEvidence] = [
                    {"thread_id": threads[turn], "message_id": turn} for turn in turns
                ]
                if evidence:
                    observations.append(Observation(id, statement, about, evidence))
    return observations


def load(client: Client, conversation: History, observations: list[Observation]) -> None:
    subject_id = conversation.subject_id
    print(f"Subject: {subject_id}")
    with timed("Messages"):
        arrivals = Counter(
            arrival.outcome
            for thread, messages in conversation.threads.items()
            for arrival in client.messages.add(
                thread, messages, subject_id=subject_id, consolidate=False
            ).messages
        )
        print(f"  {tally(arrivals)}, in {len(conversation.threads)} requests")
    with timed("Observations"):
        outcomes = Counter(
            client.memories.create(
                observation.statement,
                subject_id=subject_id,
                external_id=observation.id,
                evidence=observation.evidence,
                evidence_kind="imported",
                metadata={"about": observation.about},
            ).outcome
            for observation in observations
        )
        print(f"  {tally(outcomes)}, one request each")
    with timed("Background jobs"):
        deadline = time.monotonic() + WORKER_PATIENCE_SECONDS
        while (status := client.status()).jobs.pending and time.monotonic() < deadline:
            time.sleep(0.1)
        print(f"  {status.jobs.pending} pending, {status.jobs.failed} failed")


def read_back(client: Client, conversation: History) -> None:
    subject_id = conversation.subject_id
    with timed("Read back"):
        threads = list(client.threads.list(subject_id=subject_id))
        messages = list(client.messages.list(subject_id=subject_id))
        records = list(client.memories.list(subject_id=subject_id, status="all"))
        print(f"  {len(threads)} threads, {len(messages)} messages, {len(records)} records")
        for kind in sorted({record.evidence_kind for record in records}):
            report(kind, [record for record in records if record.evidence_kind == kind])

    stored = {(m.thread_id, m.id): (m.role, m.name, m.content, m.created_at) for m in messages}
    differing = sum(
        stored.get((thread, m["id"] or "")) != (m["role"], m["name"], m["content"], m["created_at"])
        for thread, sent in conversation.threads.items()
        for m in sent
    )
    if differing:
        raise SystemExit(f"{differing} messages did not come back as they were sent.")


def report(kind: str, records: list[Memory]) -> None:
    citations = [evidence for record in records for evidence in record.evidence]
    verified = sum(citation.verified for citation in citations)
    print(f"  {kind}: {len(records)} records, {verified} of {len(citations)} citations verified")


def tally(outcomes: Counter[str]) -> str:
    return ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()) or "none"


@contextmanager
def timed(title: str) -> Iterator[None]:
    print(title)
    started = time.perf_counter()
    yield
    print(f"  {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main()
