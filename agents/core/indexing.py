"""For migrations that index a table which may be large."""

from typing import Any

from django.contrib.postgres.operations import AddIndexConcurrently
from django.db.migrations.state import ProjectState


class BuildIndex(AddIndexConcurrently):
    """Lets writes go on meanwhile. Its migration needs `atomic = False`.

    Such a migration can be cut short with the index there, whole or not, and then runs again.
    """

    def database_forwards(
        self, app_label: str, schema_editor: Any, from_state: ProjectState, to_state: ProjectState
    ) -> None:
        model = to_state.apps.get_model(app_label, self.model_name)
        schema_editor.remove_index(model, self.index, concurrently=True)  # if it exists
        super().database_forwards(app_label, schema_editor, from_state, to_state)
