"""Writing a backup while the server works: one snapshot, and the files that its rows name."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from typing import IO
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction

from agents.core import limits
from memoryadmin.backups import container, files, schema, tables
from memoryadmin.backups.manifest import FORMAT, VERSION, Manifest, Part, key_check
from memoryadmin.launcher.errors import LaunchError
from memoryadmin.storage_url import VARIABLE


def take(out: IO[bytes], *, with_key: bool, skip_lost: bool = False) -> Manifest:
    """Erasure does not wait for a backup, so a file can go between the snapshot and its turn.

    Then a new snapshot is taken, in which its row is gone too, and only the files that have come
    since are left to copy. A file that is still named in that one is lost.
    """
    copies: dict[UUID, Part | None] = {}
    with container.creating(out) as writer:
        for _try in range(limits.BACKUP_SNAPSHOTS):
            with _snapshot() as now:
                migrations = _require_known(schema.applied())
                apps = schema.models_after(migrations)
                names = schema.tables_of(apps)
                # A table that was truncated or altered after the snapshot would look empty in it.
                tables.query(f"LOCK {tables.quoted(names)} IN ACCESS SHARE MODE")
                named = files.named_by_rows(apps)
                new = {file.id: files.copy(file, writer) for file in named if file.id not in copies}
                copies |= new
                if None in new.values():
                    continue
                lost = [file.id for file in named if not copies[file.id]]
                if lost and not skip_lost:
                    raise _lost(lost, len(named))
                key = settings.SECRET_KEY
                manifest = Manifest(
                    format=FORMAT,
                    version=VERSION,
                    release=version("memoryadmin"),
                    created_at=now,
                    migrations=migrations,
                    tables=[tables.dump(name, writer) for name in names],
                    files={file.id: part for file in named if (part := copies[file.id])},
                    lost_files=lost,
                    key_check=key_check(key),
                    key=writer.add("secret_key", [key.encode()]) if with_key else None,
                )
                writer.finish(manifest)
                return manifest
    raise LaunchError(
        f"Files were deleted during each of {limits.BACKUP_SNAPSHOTS} tries at a backup. "
        "Try again when fewer are being erased."
    )


@contextmanager
def _snapshot() -> Iterator[datetime]:
    is_outermost = not connection.in_atomic_block
    with transaction.atomic():
        if is_outermost:
            tables.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        now = tables.query("SELECT extract(epoch FROM statement_timestamp())")[0][0]
        tables.configure()
        yield datetime.fromtimestamp(float(now), UTC)


def _require_known(migrations: list[schema.Name]) -> list[schema.Name]:
    if not migrations:
        raise LaunchError("The database has no tables of memoryadmin, so there is nothing to save.")
    if not schema.are_known(migrations):
        raise LaunchError("The database was migrated by a newer release. Back it up with that one.")
    return migrations


def _lost(lost: list[UUID], total: int) -> LaunchError:
    return LaunchError(
        f"The storage lacks {len(lost):,} of the {total:,} files that the database names, or has "
        f"them changed, such as {lost[0]}. Check that {VARIABLE} and MEMORYADMIN_HOME are the "
        "server's. If the files are lost, add --skip-lost-files."
    )
