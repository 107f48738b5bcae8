"""Transaction-long advisory locks. Take them in the order in which they stand here."""

from functools import lru_cache
from uuid import UUID

from django.db import connection

from agents.core import prepared
from agents.core.errors import WorkspaceErased
from agents.core.ids import fingerprint

_SHARED, _EXCLUSIVE = "pg_advisory_xact_lock_shared", "pg_advisory_xact_lock"
# Takes the content lock, and says whether the workspace is still there. A function, because that
# reads after the wait, while a plain statement would answer from a snapshot taken before it.
JOIN_WRITERS = "access_join_writers(%s, %s)"
_IS_OPEN = "SELECT FROM access_workspace WHERE id = %s AND erasure_id IS NULL"


def lock_replay(replay_id: UUID) -> None:
    _take((_EXCLUSIVE, "replay", replay_id))


def join_writers(workspace_id: UUID) -> None:
    """Held by whatever stores users' content. Writers don't wait for each other."""
    _require_transaction()
    [(is_in,)] = prepared.run(f"SELECT {JOIN_WRITERS}", [content_lock(workspace_id), workspace_id])
    if not is_in:
        raise WorkspaceErased


def content_lock(workspace_id: UUID) -> int:
    """For a statement that joins the writers by itself."""
    return _number("content", workspace_id)


def exclude_writers(workspace_id: UUID) -> None:
    """Held to erase or move content, so that nothing gets attached to it meanwhile."""
    _take((_EXCLUSIVE, "content", workspace_id))
    require_open(workspace_id)


def is_open(workspace_id: UUID) -> bool:
    return bool(prepared.run(_IS_OPEN, [workspace_id]))


def require_open(workspace_id: UUID) -> None:
    if not is_open(workspace_id):
        raise WorkspaceErased


def lock_names(*names: UUID) -> None:
    """For hashes of things that may have no row yet. Always give them in the same order."""
    _take(*((_EXCLUSIVE, "name", name) for name in names))


def lock_memory(workspace_id: UUID, subject_id: UUID | None) -> None:
    """One subject's records change one act at a time.

    A change to shared records waits for every subject, whose records may derive from them.
    """
    if subject_id:
        _take((_SHARED, "shared records", workspace_id), (_EXCLUSIVE, "records", subject_id))
    else:
        _take((_EXCLUSIVE, "shared records", workspace_id))


def _take(*locks: tuple[str, str, UUID]) -> None:
    """PostgreSQL works out a select list from left to right."""
    _require_transaction()
    calls = ", ".join(f"{function}(%s)" for function, _, _ in locks)
    prepared.run(f"SELECT {calls}", [_number(*lock[1:]) for lock in locks])


def _require_transaction() -> None:
    if not connection.in_atomic_block:
        raise RuntimeError("A lock outside a transaction would be released at once.")


@lru_cache(maxsize=1_000)
def _number(kind: str, owner: UUID) -> int:
    return int.from_bytes(fingerprint(kind, owner).bytes[:8], signed=True)
