"""Whether artifacts' files are still what was stored."""

import hashlib
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, suppress
from typing import Literal
from uuid import UUID

from agents.core import limits
from agents.core.errors import Unavailable
from agents.execution.artifacts import storage
from agents.execution.models import Artifact

Condition = Literal["intact", "changed", "missing", "unchecked"]


def conditions_of(artifacts: Collection[Artifact]) -> dict[UUID, Condition]:
    """`unchecked` once the time is up or the storage fails."""
    found: dict[UUID, Condition] = {artifact.id: "unchecked" for artifact in artifacts}
    with suppress(Unavailable):
        for id, condition in _checked(artifacts):
            found[id] = condition
    return found


def intact_among(artifacts: Iterable[Artifact]) -> list[UUID]:
    """Raises `Unavailable` if the storage fails, so that a job is tried again."""
    return [id for id, condition in _checked(artifacts) if condition == "intact"]


def _checked(artifacts: Iterable[Artifact]) -> Iterator[tuple[UUID, Condition]]:
    """Small files first, until the time is up."""
    deadline = time.monotonic() + limits.ARTIFACT_CHECK_TIME.total_seconds()
    for artifact in sorted(artifacts, key=lambda artifact: artifact.size):
        yield artifact.id, _condition_of(artifact, deadline)
        if time.monotonic() > deadline:
            return


def _condition_of(artifact: Artifact, deadline: float) -> Condition:
    digest = hashlib.sha256()
    try:
        with closing(storage.read(artifact)) as blocks:
            for block in blocks:
                if time.monotonic() > deadline:
                    return "unchecked"
                digest.update(block)
    except storage.FileMissing:
        return "missing"
    except storage.FileChanged:
        return "changed"
    return "intact" if digest.hexdigest() == artifact.sha256 else "changed"
