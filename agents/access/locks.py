"""Transaction-long advisory locks. Take them in the order in which they stand here."""

from uuid import UUID

from django.db import connection

from agents.core import prepared
from agents.core.ids import fingerprint


def lock_replay(replay_id: UUID) -> None:
    _lock("replay", replay_id)


def join_writers(workspace_id: UUID) -> None:
    """Held by whatever stores users' content. Writers don't wait for each other."""
    _lock("content", workspace_id, shared=True)


def exclude_writers(workspace_id: UUID) -> None:
    """Held to erase or move content, so that nothing gets attached to it meanwhile."""
    _lock("content", workspace_id)


def lock_memory(workspace_id: UUID, subject_id: UUID | None) -> None:
    """One subject's records change one act at a time.

    A change to shared records waits for every subject, whose records may derive from them.
    """
    _lock("shared records", workspace_id, shared=subject_id is not None)
    if subject_id:
        _lock("records", subject_id)


def _lock(kind: str, owner: UUID, *, shared: bool = False) -> None:
    if not connection.in_atomic_block:
        raise RuntimeError("A lock outside a transaction would be released at once.")
    number = int.from_bytes(fingerprint(kind, owner).bytes[:8], signed=True)
    function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
    prepared.run(f"SELECT {function}(%s)", [number])
