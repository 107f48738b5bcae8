"""What was remembered before its topic was excluded."""

from dataclasses import dataclass
from uuid import UUID

from agents.access.actor import Actor
from agents.consolidation.privacy.choices import Choices
from agents.core import limits
from agents.memory.claims import WORDED
from agents.memory.reading import visible_records
from agents.recall import texts


@dataclass(frozen=True)
class Matches:
    ids: list[UUID]
    is_partial: bool  # there are older records, which were not read


def under_exclusions(actor: Actor, subject_id: UUID, choices: Choices) -> Matches:
    """In any status: a record that is no longer used is still stored."""
    if not choices.has_exclusions:
        return Matches([], is_partial=False)
    records = visible_records(actor).filter(subject_id=subject_id).select_related(None)
    ids, read = list[UUID](), 0
    for record in records.only("metadata", *WORDED).order_by("-id").iterator(100):
        if read >= limits.EXCLUSIONS_CHECKED_CHARS:
            return Matches(ids, is_partial=True)
        read += len(text := texts.of_record(record))
        if record.metadata.get("topic") in choices.topics or choices.excludes(text):
            ids.append(record.id)
    return Matches(ids, is_partial=False)
