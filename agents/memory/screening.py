"""What an agent writes about a subject must be something that the subject allows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any
from uuid import UUID

from agents.access.actor import Actor
from agents.access.roles import ActorType, Right
from agents.core.errors import Conflict
from agents.memory import paths
from agents.memory.claims import WORDED
from agents.memory.evidence import Reference

# Later apps add functions here, which raise a refusal. They get the subject and the new content,
# as pieces of JSON, and run under the subject's lock.
checks: list[Callable[[UUID, Sequence[Any]], None]] = []
# Each gives a test of whether a text is about something that the subject has excluded.
exclusions: list[Callable[[UUID], Callable[[str], bool]]] = []


def excluded_by(subject_id: UUID) -> Callable[[str], bool]:
    """A test of whether a text holds a secret, or a topic that the subject has excluded."""
    tests = [of(subject_id) for of in exclusions]
    return lambda text: any(test(text) for test in tests)


def screen_fields(
    actor: Actor, subject_id: UUID | None, new: Mapping[str, Any], cited: Sequence[Reference]
) -> None:
    """`new` has the fields of a record that are being set."""
    if not _is_agent(actor):
        return
    content = [new[name] for name in WORDED if new.get(name) not in (None, "")]
    _screen(subject_id, content + [found.citation.quote for found in cited if found.citation.quote])
    if any(found.message and found.message.off_record for found in cited):
        detail = "This cites a message that was said off the record, so nothing was stored."
        raise Conflict(detail, field="evidence", code="off_record")


def screen_document(actor: Actor, subject_id: UUID | None, old: Any, new: Any) -> None:
    """Only the fields that change count, or one that was stored earlier would block the rest."""
    if _is_agent(actor):
        changed = [[*path, paths.at(new, path)] for path in paths.differing(old, new)]
        _screen(subject_id, [field for field in changed if field[-1] is not paths.ABSENT])


def _is_agent(actor: Actor) -> bool:
    """Jobs are not screened: they check the choices themselves, and skip what is ruled out."""
    return not actor.may(Right.DECIDE) and actor.party.type != ActorType.SYSTEM


def _screen(subject_id: UUID | None, content: Sequence[Any]) -> None:
    if subject_id and content:
        for check in checks:
            check(subject_id, content)
