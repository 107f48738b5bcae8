"""Compares what the server acknowledged with what it holds."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from memoryadmin_client import Client

from benchmarks.faults.writer import Writer


@dataclass
class Tally:
    acknowledged: int = 0
    lost: int = 0
    surplus: int = 0  # stored twice, or never acknowledged

    def add(self, acknowledged: Iterable[object], stored: Iterable[object]) -> None:
        wanted, found = Counter(acknowledged), Counter(stored)
        self.acknowledged += wanted.total()
        self.lost += (wanted - found).total()
        self.surplus += (found - wanted).total()


def audit(client: Client, writers: list[Writer]) -> dict[str, Tally]:
    tallies: dict[str, Tally] = defaultdict(Tally)
    for writer in writers:
        name, wrote = writer.name, writer.acknowledged
        messages = client.messages.list(thread_id=name)
        tallies["Messages"].add(wrote.messages, (message.content for message in messages))
        for label, thread, ids in [
            ("Checkpoints, plain", name, wrote.checkpoints),
            ("Checkpoints, LangGraph", writer.graph_thread, wrote.graph_checkpoints),
        ]:
            stored = client.checkpoints.list(thread_id=thread)
            links = ((one.parent_checkpoint_id, one.checkpoint_id) for one in stored)
            tallies[label].add(zip([None, *ids], ids, strict=False), links)
        records = list(client.memories.list(subject_id=name, status="all"))
        # A write that was taken twice would be a second record, or a second version.
        claims = (r.statement for r in records if r.kind == "episodic" for _ in range(r.version))
        tallies["Records"].add(wrote.records, claims)
        tallies["Facts drawn by jobs"].add(
            (text.partition(". ")[2].rstrip(".") for text in wrote.messages if "I live" in text),
            (r.statement for r in records if r.key == "home" for _ in r.evidence),
        )
        operations = list(client.operations.list(subject_id=name))
        tallies["Operations"].add(
            ((id, "succeeded" if id in wrote.effects else "unknown") for id in wrote.operations),
            ((operation.operation_id, operation.outcome) for operation in operations),
        )
        tallies["Receipts"].add(
            wrote.effects,
            (
                one.operation_id
                for one in operations
                for _ in client.operations.get(one.id).receipts
            ),
        )
    return tallies
