"""The tables as migrations make them. Everything here can be rolled back."""

from collections.abc import Collection, Iterable, Iterator

from django.apps.registry import Apps
from django.contrib.postgres.operations import AddIndexConcurrently, RemoveIndexConcurrently
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations import AddIndex, Migration, RemoveIndex, RunSQL
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.operations.base import Operation
from django.db.migrations.recorder import MigrationRecorder

from agents.core.migrating import join_additions
from memoryadmin.backups.tables import query, quoted
from memoryadmin.launcher.errors import LaunchError

Name = tuple[str, str]  # of a migration: its app's, and its own

_FIRST = ("core", "0001_extensions")
# A table can't be altered while checks of its rows are deferred.
_AS_A_COMMIT = RunSQL(["SET CONSTRAINTS ALL IMMEDIATE", "SET CONSTRAINTS ALL DEFERRED"])
_FUNCTIONS = """
    SELECT oid::regprocedure::text FROM pg_proc
    WHERE pronamespace = to_regnamespace(quote_ident(current_schema)) AND proname ^@ ANY(%s)
        AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_proc.oid AND deptype = 'e')
"""


def applied() -> list[Name]:
    names = sorted(MigrationRecorder(connection).applied_migrations())
    if names and _FIRST not in names and any(app not in _apps_of_ours() for app, _name in names):
        raise LaunchError("The database in DATABASE_URL belongs to another Django project.")
    return names


def are_known(names: Iterable[Name]) -> bool:
    return set(names).issubset(MigrationLoader(None).graph.nodes)


def models_after(names: Collection[Name]) -> Apps:
    return MigrationLoader(None).project_state(list(names)).apps


def tables_of(apps: Apps) -> list[str]:
    tables = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    return sorted({*tables, MigrationRecorder.Migration._meta.db_table})


def drop() -> None:
    """Goes by names, since the tables may be a later release's. Others in the database stay."""
    prefixes = ("django_", *{f"{app}_" for app, _name in applied()})
    tables = [name for name in connection.introspection.table_names() if name.startswith(prefixes)]
    if tables:
        query(f"DROP TABLE {quoted(tables)}")
    for (function,) in query(_FUNCTIONS, [list(prefixes)]):
        query(f"DROP FUNCTION {function}")


def migrate_to(names: Collection[Name] | None = None) -> int:
    """Applies those migrations, or else all that are left, and says how many they were."""
    executor = MigrationExecutor(connection)
    latest = executor.loader.graph.leaf_nodes()
    plan = [
        (migration, backwards)
        for migration, backwards in executor.migration_plan(latest)
        if names is None or (migration.app_label, migration.name) in names
    ]
    for migration, _backwards in plan:
        vars(migration)["operations"] = list(_in_transaction(migration))
    join_additions(plan)
    if plan:
        executor.migrate(latest, plan)
        if names is None:
            emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)
    return len(plan)


def _apps_of_ours() -> set[str]:
    return MigrationLoader(None).migrated_apps


def _in_transaction(migration: Migration) -> Iterator[Operation]:
    """Nobody else can see the tables yet, so nothing needs to be done concurrently."""
    for operation in migration.operations:
        if isinstance(operation, AddIndexConcurrently):
            yield AddIndex(operation.model_name, operation.index)
        elif isinstance(operation, RemoveIndexConcurrently):
            yield RemoveIndex(operation.model_name, operation.name)
        else:
            yield operation
        if not migration.atomic:
            yield _AS_A_COMMIT
    yield _AS_A_COMMIT
