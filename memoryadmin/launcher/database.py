"""Loads Django, checks that the database is fit for use, and migrates it."""

import time

from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from memoryadmin.launcher.errors import LaunchError

OLDEST_POSTGRES = 15
MIGRATION_LOCK = 0x6D656D6F
CREATE_HINT = (
    "Create one with: CREATE DATABASE memoryadmin TEMPLATE template0 ENCODING 'UTF8' "
    "LOCALE 'C.UTF-8';"
)


def check() -> None:
    try:
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT current_setting('server_version_num')::int / 10000,"
                " current_setting('server_encoding')"
            )
            version, encoding = cursor.fetchone()
    except OperationalError as error:
        reason = str(error).strip().splitlines()[0]
        raise LaunchError(f"The database in DATABASE_URL can't be reached: {reason}") from None
    except (DatabaseError, ImproperlyConfigured) as error:
        raise LaunchError(f"The database in DATABASE_URL can't be used: {error}") from None
    if version < OLDEST_POSTGRES:
        raise LaunchError(
            f"The database in DATABASE_URL is PostgreSQL {version}. "
            f"memoryadmin needs {OLDEST_POSTGRES} or later."
        )
    if encoding != "UTF8":
        raise LaunchError(
            f"The database in DATABASE_URL has the encoding {encoding}, not UTF8. {CREATE_HINT}"
        )
    if not _folds_cyrillic():
        raise LaunchError(
            "The locale of the database in DATABASE_URL does not fold case outside ASCII, so a "
            f"search for «кофе» would miss «Кофе». {CREATE_HINT}"
        )


def is_empty() -> bool:
    return not MigrationRecorder(connection).has_table()


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def migrate() -> None:
    """Safe to run from several machines at once: they take turns."""
    if is_migrated():
        return
    try:
        _wait_for_turn()
        call_command("migrate", interactive=False, verbosity=0)
    except DatabaseError as error:
        raise LaunchError(f"The database could not be migrated: {error}") from None
    finally:
        connection.close()  # Releases the lock, whatever state the session is in.


def _wait_for_turn() -> None:
    """Waiting inside a statement would deadlock with an index that is built concurrently."""
    with connection.cursor() as cursor:
        while True:
            cursor.execute("SELECT pg_try_advisory_lock(%s)", [MIGRATION_LOCK])
            if cursor.fetchone()[0]:
                return
            time.sleep(0.2)


def _folds_cyrillic() -> bool:
    # Depending on the version, these two follow different locale settings.
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT lower('КОФЕ') = 'кофе'"
            " AND to_tsvector('simple', 'КОФЕ') @@ to_tsquery('simple', 'кофе')"
        )
        return bool(cursor.fetchone()[0])
