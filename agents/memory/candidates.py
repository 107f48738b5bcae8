"""A claim on its way through reconciliation, and the authority that it has."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.access.roles import Right
from agents.access.workspaces import get_workspace
from agents.memory import (
    evidence,
)
from agents.memory.edit import Edit
from agents.memory.evidence import Reference
from agents.memory.models import Record
from agents.memory.objections import Voice


@dataclass(frozen=True)
class Candidate:
    """A claim in the shape of a record that is not saved yet."""

    draft: Record
    references: Sequence[Reference]
    dated: bool  # the writer gave `valid_from`
    propose: bool = False
    compare: bool = False


def voice_of(edit: Edit, candidate: Candidate) -> Voice:
    return Voice(
        decides=edit.actor.may(Right.DECIDE),
        subject_spoke_at=evidence.subject_spoke_at(candidate.draft, candidate.references),
    )


def waits(edit: Edit, candidate: Candidate) -> bool:
    """Whether it needs a person's approval even with nothing against it."""
    if candidate.draft.decided_at:
        return False
    kinds = get_workspace(edit.actor).needs_approval
    return candidate.propose or candidate.draft.evidence_kind in kinds
