"""What a running server with no LLM keeps and retires, through `POST messages/`.

    python -m benchmarks.consolidation.quality cases benchmarks/consolidation/cases/*.unseen.jsonl
    python -m benchmarks.consolidation.quality personas en.json ru.json
    python -m benchmarks.consolidation.quality histories longmemeval.json.gz

A file of personas is a JSON list of lists of sentences.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import uuid4

from memoryadmin_client import Client
from memoryadmin_client.models import Memory

from benchmarks.recall import datasets
from benchmarks.server import running

_RETIRED = ("superseded", "expired", "disputed")
_READ_BY_EYE = 100


@dataclass(frozen=True)
class Heard:
    """What each message of a conversation stands behind in the end."""

    memories: list[list[Memory]]

    def is_retired(self, place: int) -> bool:
        return any(memory.status in _RETIRED for memory in self.memories[place])

    @property
    def all(self) -> list[Memory]:
        return [memory for drawn in self.memories for memory in drawn]


def converse(client: Client, messages: Sequence[dict[str, Any]], *, apart: timedelta) -> Heard:
    """One request a message, to a new subject."""
    name, start = str(uuid4()), datetime.now(UTC) - apart * len(messages)
    for place, message in enumerate(messages):
        dated = message | {"id": str(place), "created_at": start + apart * place}
        done = client.messages.add(name, [dated], subject_id=name, wait=True).consolidation
        if done is None or done.status != "done":
            raise RuntimeError(f"A run did not finish: {done}")
    memories = list(client.memories.list(subject_id=name, status="all"))
    return Heard(
        [
            [m for m in memories if any(row.message_id == str(place) for row in m.evidence)]
            for place in range(len(messages))
        ]
    )


# For each label: what is counted, and whether a case that counts is a fault.
_COUNTED: dict[str, tuple[str, bool, Callable[[Heard], bool]]] = {
    "junk": ("kept", True, lambda heard: bool(heard.all)),
    "keep": ("kept", False, lambda heard: bool(heard.all)),
    "change": ("superseded or disputed", False, lambda heard: _is_changed(heard)),
    "compatible": ("retired or disputed", True, lambda h: h.is_retired(0) or h.is_retired(1)),
    "repeat": ("merged", False, lambda heard: len(heard.all) > len({m.id for m in heard.all})),
}


def _is_changed(heard: Heard) -> bool:
    return any(memory.status in ("superseded", "disputed") for memory in heard.memories[0])


def cases(client: Client, path: Path, *, show: bool) -> None:
    counted: Counter[str] = Counter()
    seen: Counter[str] = Counter()
    for case in map(json.loads, path.read_text().splitlines()):
        _name, is_fault, counts = _COUNTED[label := case["label"]]
        heard = converse(client, case["messages"], apart=timedelta(days=30))
        seen[label] += 1
        counted[label] += counts(heard)
        if show and counts(heard) == is_fault:
            print(label, [m["content"] for m in case["messages"]], [m.statement for m in heard.all])
    for label, (name, _is_fault, _counts) in _COUNTED.items():
        print(f"{path.name}: {label} {name}: {_share(counted[label], seen[label])}")


def personas(client: Client, path: Path, *, show: bool) -> None:
    """A sentence is kept if a record cites it. Every retirement counts as wrong."""
    everyone = json.loads(path.read_text())
    middle = len(everyone) // 2
    for part, people in (("first half", everyone[:middle]), ("second half", everyone[middle:])):
        said = kept = retired = 0
        for sentences in people:
            messages = [{"role": "user", "content": sentence} for sentence in sentences]
            heard = converse(client, messages, apart=timedelta(minutes=1))
            lost = [sentence for place, sentence in enumerate(sentences) if heard.is_retired(place)]
            said, retired = said + len(sentences), retired + len(lost)
            kept += sum(map(bool, heard.memories))
            if show and lost:
                print("retired", lost, "among", sentences)
        print(f"{path.name}, {part}: kept {_share(kept, said)}, retired {_share(retired, kept)}")


def histories(client: Client, path: Path, *, show: bool) -> None:
    turns = 0
    memories: list[Memory] = []
    for history in datasets.read(path):
        for name, said in history.threads.items():
            if own := [message for message in said if message["role"] == "user"]:
                thread = f"{history.subject_id}/{name}"
                client.messages.add(thread, own, subject_id=history.subject_id, wait=True)
                turns += len(own)
        memories += client.memories.list(subject_id=history.subject_id, status="all")
    print(f"{path.name}: {turns} user turns gave {len(memories)} records")
    print(Counter(memory.kind for memory in memories), Counter(m.status for m in memories))
    for memory in random.Random(0).sample(memories, min(_READ_BY_EYE, len(memories))) * show:
        print(memory.kind, memory.status, memory.key or "-", memory.statement, sep=" | ")


def _share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / max(whole, 1):.1%})"


def main() -> None:
    measures = {measure.__name__: measure for measure in (cases, personas, histories)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--show", action="store_true", help="print the faults, or a sample")
    options = parser.parse_args()
    with (
        running(MEMORYADMIN_EMBEDDER="off") as server,
        Client(server.url, server.admin_key) as client,
    ):
        for path in options.paths:
            measures[options.measure](client, path, show=options.show)


if __name__ == "__main__":
    main()
