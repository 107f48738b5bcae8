from io import StringIO

from django.core.management import call_command


def test_the_migrations_describe_the_models(db):
    output = StringIO()

    call_command("makemigrations", "--dry-run", stdout=output)

    assert output.getvalue() == "No changes detected\n"
