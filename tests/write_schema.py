"""Brings docs/openapi.json up to date, unless that would break a caller.

.venv/bin/python -m tests.write_schema
"""

import io
import json
import os
from pathlib import Path

import django
from django.core.management import call_command
from drf_spectacular.drainage import reset_generator_stats

from tests.openapi import COMMITTED, Json, breaking_changes

COMMAND = ".venv/bin/python -m tests.write_schema"


def generate() -> Json:
    """Raises if the schema is invalid, or if making it gave a warning."""
    reset_generator_stats()
    output = io.StringIO()
    call_command(
        "spectacular", format="openapi-json", validate=True, fail_on_warn=True, stdout=output
    )
    document: Json = json.loads(output.getvalue())
    return document


def write(document: Json, path: Path) -> None:
    if path.exists():
        old = json.loads(path.read_text(encoding="utf-8"))
        if broken := breaking_changes(old, document):
            raise SystemExit(
                "\n  ".join([f"{path.name} is unchanged. Callers would break:", *broken])
            )
    path.write_text(json.dumps(document, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    write(generate(), COMMITTED)
