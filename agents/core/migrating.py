"""Makes `migrate` quicker, with the same SQL in the same order.

After each operation Django builds anew every model that is related to the changed one, and all are
related through the workspace. Most operations only add something, and a run of additions of one
kind can share one rebuild.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations import AddConstraint, AddField, AddIndex, CreateModel, Migration
from django.db.migrations.operations.base import Operation
from django.db.migrations.state import ProjectState

# Kinds stay apart, since a table would otherwise be created with what is added to it later.
_KINDS = {CreateModel: "table", AddField: "column", AddIndex: "rule", AddConstraint: "rule"}


def join_additions(plan: Sequence[tuple[Migration, bool]] = (), **_: Any) -> None:
    """Receives `pre_migrate`."""
    for migration, backwards in plan:
        if not backwards:
            vars(migration)["operations"] = list(_joined(migration.operations))


def _joined(operations: Sequence[Any]) -> Iterator[Operation]:
    # A subclass may do anything, so it is left alone.
    for kind, run in groupby(operations, lambda each: _KINDS.get(type(each))):
        if kind:
            yield _Additions(list(run))
        else:
            yield from run


def _model_name(addition: Any) -> str:
    name: str = addition.name if isinstance(addition, CreateModel) else addition.model_name
    return name.lower()


class _Additions(Operation):
    def __init__(self, additions: list[Any]) -> None:
        self.additions = additions

    def state_forwards(self, app_label: str, state: ProjectState) -> None:
        # It shares the descriptions of the models, and has no built ones to keep up to date.
        unbuilt = ProjectState()
        unbuilt.models = state.models
        for addition in self.additions:
            addition.state_forwards(app_label, unbuilt)
        changed = {(app_label, _model_name(addition)) for addition in self.additions}
        # As in Django, only a new table or column can be a new relation.
        is_rule = _KINDS[type(self.additions[0])] == "rule"
        state.reload_models(list(changed), delay=is_rule)

    def database_forwards(
        self,
        app_label: str,
        schema_editor: BaseDatabaseSchemaEditor,
        from_state: ProjectState,
        to_state: ProjectState,
    ) -> None:
        for addition in self.additions:
            addition.database_forwards(app_label, schema_editor, from_state, to_state)
