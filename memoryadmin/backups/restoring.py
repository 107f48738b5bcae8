"""Putting a backup in the place of whatever the database and the storage hold."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from uuid import UUID

from django.db import DatabaseError, connection, transaction

from agents.access.models import User, Workspace
from agents.core.errors import Unavailable
from agents.execution.artifacts import storage
from agents.recall import vectors
from memoryadmin.backups import container, files, precautions, schema, tables
from memoryadmin.backups.container import Backup
from memoryadmin.launcher.database import MIGRATION_LOCK
from memoryadmin.launcher.errors import LaunchError, ignoring_signals

_OTHERS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user AND pid <> pg_backend_pid()
        AND backend_type = 'client backend'
"""
_LEAVING_SECONDS = 2  # A session outlives its client by a moment.


@dataclass(frozen=True)
class Restored:
    migrations_applied: int
    later: precautions.Later
    taken: precautions.Taken
    files_left: bool  # of the replaced state, for a worker to delete


def require_readable(backup: Backup) -> None:
    if not schema.are_known(backup.manifest.migrations):
        raise container.too_new(backup.manifest)
    backup.verify()


def require_alone() -> None:
    deadline = time.monotonic() + _LEAVING_SECONDS
    while others := tables.query(_OTHERS)[0][0]:
        if time.monotonic() > deadline:
            raise LaunchError(
                f"The database is in use (other connections: {others}). "
                "Stop every web process, worker and beat first."
            )
        time.sleep(0.1)


def restore(
    backup: Backup,
    *,
    replace: bool,
    alongside: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> Restored:
    """`alongside` makes a change that goes with the commit, and takes it back if that fails."""
    manifest, present = backup.manifest, set(storage.stored_ids())
    strays = present - manifest.files.keys()
    with ExitStack() as commit, ExitStack() as undone_on_failure, transaction.atomic():
        tables.configure()
        tables.query("SELECT pg_advisory_xact_lock(%s)", [MIGRATION_LOCK])
        if not replace:
            _require_empty(strays)
        later = precautions.look_past(manifest.created_at)
        schema.drop()
        schema.migrate_to(manifest.migrations)
        names = schema.tables_of(schema.models_after(manifest.migrations))
        tables.load(backup, names)
        tables.query(f"ANALYZE {tables.quoted(names)}")
        applied = schema.migrate_to()
        vectors.install()
        taken = precautions.take(later)
        files.condemn(strays)
        connection.check_constraints()
        # These come last, since nothing takes them back if this process is killed.
        undone_on_failure.enter_context(files.adding(backup, present))
        commit.enter_context(ignoring_signals())
        undone_on_failure.enter_context(alongside())
    try:
        files.delete_condemned(strays)
    except (Unavailable, DatabaseError):
        return Restored(applied, later, taken, files_left=True)
    return Restored(applied, later, taken, files_left=False)


def _require_empty(strays: set[UUID]) -> None:
    existing = connection.introspection.table_names()
    for model in (Workspace, User):
        if model._meta.db_table in existing and model._base_manager.exists():
            raise LaunchError(
                "The database is not empty. Add --replace to delete all that it holds."
            )
    if strays:
        raise LaunchError(
            f"The storage has files that are not in the backup ({len(strays):,}). Add --replace to "
            "delete them, unless another installation uses the same storage."
        )
