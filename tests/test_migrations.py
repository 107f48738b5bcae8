from io import StringIO

import pytest
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from agents.core.migrating import join_additions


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
