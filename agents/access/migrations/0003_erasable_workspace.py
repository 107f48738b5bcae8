from django.db import migrations, models

# Being volatile, it takes a new snapshot for its second statement.
JOIN_WRITERS = """
    CREATE FUNCTION access_join_writers(content_lock bigint, workspace uuid) RETURNS boolean
    LANGUAGE plpgsql VOLATILE AS $$
    BEGIN
        PERFORM pg_advisory_xact_lock_shared(content_lock);
        RETURN EXISTS (SELECT FROM access_workspace WHERE id = workspace AND erasure_id IS NULL);
    END $$
"""


class Migration(migrations.Migration):
    dependencies = [("access", "0002_retention")]

    operations = [
        migrations.AddField(
            model_name="workspace",
            name="erasure_id",
            field=models.UUIDField(editable=False, null=True),
        ),
        migrations.RunSQL([JOIN_WRITERS], "DROP FUNCTION access_join_writers"),
    ]
