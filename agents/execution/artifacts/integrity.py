"""Whether artifacts' files are still what was stored."""

import hashlib
import time
from collections.abc import Iterable
from contextlib import closing
from typing import Literal
from uuid import UUID

from agents.core import limits
from agents.core.errors import Unavailable
from agents.execution.artifacts import storage
from agents.execution.models import Artifact

Condition = Literal["intact", "changed", "missing", "unchecked"]


def conditions_of(artifacts: Iterable[Artifact]) -> dict[UUID, Condition]:
    """`unchecked` once the time is up or the storage fails. Small files go first."""
    deadline = time.monotonic() + limits.ARTIFACT_CHECK_TIME.total_seconds()
    by_size = sorted(artifacts, key=lambda artifact: artifact.size)
    found: dict[UUID, Condition] = {artifact.id: "unchecked" for artifact in by_size}
    for artifact in by_size:
        found[artifact.id] = _condition_of(artifact, deadline)
        if found[artifact.id] == "unchecked" or time.monotonic() > deadline:
            break
    return found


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
    except Unavailable:
        return "unchecked"
    return "intact" if digest.hexdigest() == artifact.sha256 else "changed"
