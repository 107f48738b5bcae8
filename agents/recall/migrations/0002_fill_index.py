from django.apps.registry import Apps
from django.db import migrations

from agents.recall import indexing, vectors


def fill(apps: Apps, _editor: object) -> None:
    """Passages are derived data, so they are made by today's code, from the tables as they were."""
    vectors.install()
    names = ("recall.Passage", "threads.Message", "memory.Record")
    for id in apps.get_model("access.Workspace").objects.values_list("id", flat=True):
        indexing.rebuild(id, *map(apps.get_model, names))


class Migration(migrations.Migration):
    dependencies = [("recall", "0001_initial")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
