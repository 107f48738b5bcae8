"""Makes `migrate` quicker, with the same SQL in the same order.

After each operation Django builds anew every model that is related to the changed one, and all are
related through the workspace. Most operations only add an index or a constraint, and a run of
those can share one rebuild.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations import AddConstraint, AddIndex, Migration
from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState


def join_additions(plan: Sequence[tuple[Migration, bool]] = (), **_: Any) -> None:
    """Receives `pre_migrate`."""
    for migration, backwards in plan:
        if not backwards:
            vars(migration)["operations"] = list(_joined(migration.operations))


def _joined(operations: Sequence[Any]) -> Iterator[Operation]:
    # A subclass may do anything, so it is left alone.
    for adds, run in groupby(operations, lambda each: type(each) in (AddIndex, AddConstraint)):
        if adds:
            yield _Additions(list(run))
        else:
            yield from run


class _Additions(Operation):
    def __init__(self, additions: list[AddIndex | AddConstraint]) -> None:
        self.additions = additions

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        # It shares the descriptions of the models, and has no built ones to keep up to date.
        unbuilt = ProjectState(state.models)
        for addition in self.additions:
            addition.state_forwards(app_label, unbuilt)
        changed = {(app_label, addition.model_name_lower) for addition in self.additions}
        state.reload_models(list(changed), delay=True)

    def database_forwards(
        self,
        app_label: str,
        schema_editor: BaseDatabaseSchemaEditor,
        from_state: ProjectState,
        to_state: ProjectState,
    ) -> None:
        for addition in self.additions:
            addition.database_forwards(app_label, schema_editor, from_state, to_state)
