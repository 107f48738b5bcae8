"""An agent's own writes respect the subject's choices too."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from agents.consolidation.privacy.choices import choices_of
from agents.core.errors import Conflict
from agents.recall.texts import of_value


def refuse_unwanted(subject_id: UUID, content: Sequence[Any]) -> None:
    choices = choices_of(subject_id)
    if choices.paused:
        raise Conflict(
            "The subject has paused remembering, so nothing was stored.", code="remembering_paused"
        )
    if choices.has_exclusions and choices.excludes("\n".join(map(of_value, content))):
        raise Conflict(
            "The subject has excluded this topic, so nothing was stored.", code="topic_excluded"
        )
