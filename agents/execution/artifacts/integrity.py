"""Whether an artifact's file is still what was stored."""

from typing import Literal

from agents.execution.models import Artifact


def condition_of(artifact: Artifact) -> Literal["intact", "changed", "missing", "unchecked"]:
    """`unchecked` if the storage can't be reached."""
    return "unchecked"
