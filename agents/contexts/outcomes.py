"""What an earlier task left behind, for when the record of its outcome is recalled.

The record says only that the task was done. What a later task needs of it, such as an id or an
amount, is read from the task each time, so that no record holds a copy.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from agents.access.actor import Actor
from agents.contexts.entries import Entry
from agents.contexts.vocabulary import ItemType, Section
from agents.core import limits
from agents.execution.models import Artifact, Operation, Task
from agents.memory.vocabulary import Kind
from agents.recall.search import Hit


@dataclass(frozen=True)
class Results:
    task: Task
    receipts: Mapping[Operation, object]
    notes: Mapping[str, object]  # from its scratchpad
    files: Mapping[Artifact, str]  # each with its beginning, if that may be shown

    @property
    def fields(self) -> dict[str, Any]:
        return {
            "receipts": [{"action": op.action, "receipt": it} for op, it in self.receipts.items()],
            "notes": self.notes,
            "artifacts": [
                {"name": file.name, "ref": str(file.id), **({"begins": text} if text else {})}
                for file, text in self.files.items()
            ],
        }

    @property
    def entries(self) -> list[Entry]:
        parts = [(ItemType.TASK, self.task.id, self.task.state_version)]
        parts += [(ItemType.OPERATION, op.id, op.version) for op in self.receipts]
        return [Entry(section=Section.RECALLED, type=of, id=id, version=n) for of, id, n in parts]


# Another app writes the outcomes. It adds a function that gives the results by a record's id,
# leaving out those of the current task, which has a section of its own.
readers: list[Callable[[Actor, Collection[UUID], Task | None], Mapping[UUID, Results]]] = []


def read(actor: Actor, hits: Sequence[Hit], current: Task | None) -> dict[UUID, Results]:
    """For the best few. A record that a person has corrected is given in their words alone."""
    records = (hit.memory.record for hit in hits if hit.memory and hit.relevant)
    events = [r.id for r in records if r.kind == Kind.EPISODIC and not r.corrected_at]
    if not (events := events[: limits.CONTEXT_OUTCOMES_OPENED]):
        return {}
    return dict(pair for reader in readers for pair in reader(actor, events, current).items())
