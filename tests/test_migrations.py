from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import StringIO

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from agents.core.migrating import join_additions
from memoryadmin.launcher import database
from tests.running import eventually


def test_the_migrations_describe_the_models(db):
    output = StringIO()

    call_command("makemigrations", "--dry-run", stdout=output)

    assert output.getvalue() == "No changes detected\n"


@pytest.mark.parametrize("app", ["access", "execution"])
def test_joining_additions_changes_neither_the_sql_nor_the_models(db, app):
    def outcome(*, joined):
        loader = MigrationLoader(None)
        migration = loader.get_migration(app, "0001_initial")
        state = loader.project_state((app, "0001_initial"), at_end=False)
        if joined:
            join_additions([(migration, False)])
        with connection.schema_editor(collect_sql=True) as editor:
            state = migration.apply(state, editor)
        options = [model._meta for model in state.apps.get_models()]
        built = {meta.label: (meta.indexes, meta.constraints) for meta in options}
        described = {key: model.options for key, model in state.models.items()}
        return len(migration.operations), (editor.collected_sql, described, built)

    (steps, plain), (fewer_steps, joined) = outcome(joined=False), outcome(joined=True)

    assert fewer_steps < steps
    assert joined == plain


def build_again(app, name):
    loader = MigrationLoader(None)
    with connection.schema_editor(atomic=False) as editor:
        loader.get_migration(app, name).apply(
            loader.project_state((app, name), at_end=False), editor
        )


def test_indexing_that_was_cut_short_can_run_again_while_another_machine_waits(transactional_db):
    def wait_for_turn():
        with closing(connection):
            database._wait_for_turn()

    def is_asking():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT FROM pg_stat_activity WHERE datname = current_database()"
                " AND pid <> pg_backend_pid() AND query LIKE '%advisory_lock%'"
            )
            return cursor.rowcount

    database._wait_for_turn()
    with ThreadPoolExecutor(1) as pool, closing(connection):
        waiter = pool.submit(wait_for_turn)
        eventually(is_asking)

        build_again("checkpoints", "0002_list_indexes")

        assert not waiter.done()
    waiter.result()
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT indisvalid FROM pg_index WHERE indexrelid = 'checkpoint_by_age'::regclass"
        )
        assert cursor.fetchall() == [(True,)]
