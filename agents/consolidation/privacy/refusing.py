"""An agent's own writes respect the subject's choices too."""

from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

from agents.consolidation.privacy.choices import choices_of
from agents.core import limits
from agents.core.errors import Conflict, Invalid
from agents.recall.texts import of_value


def exclusions_of(subject_id: UUID) -> Callable[[str], bool]:
    return choices_of(subject_id).excludes


def refuse_unwanted(subject_id: UUID, content: Sequence[Any]) -> None:
    choices = choices_of(subject_id)
    if choices.paused:
        raise Conflict(
            "The subject has paused remembering, so nothing was stored.", code="remembering_paused"
        )
    text = "\n".join(map(of_value, content)) if choices.has_exclusions else ""
    # Looking for topics is slow, and the subject's other writes wait for it.
    if choices.topics and len(text) > limits.EXCLUSIONS_CHECKED_CHARS:
        raise Invalid(
            "The subject has excluded topics, so one write may change "
            f"{limits.EXCLUSIONS_CHECKED_CHARS:,} characters at most."
        )
    if choices.excludes(text):
        raise Conflict(
            "The subject has excluded this topic, so nothing was stored.", code="topic_excluded"
        )
