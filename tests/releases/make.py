"""Writes this release's fixtures: `./run pytest tests/releases/make.py`.

It is run as a test for the sake of the services that are thrown away afterwards.
"""

import gzip
import json
import secrets
from importlib.metadata import version
from pathlib import Path

from django.utils import timezone

from agents.access.models import Workspace
from tests.backups.copies import files_in, manifest_of, taken
from tests.releases import answers, filling
from tests.transfer.archive.packing import exported, shown

# A table that is not named here must get rows from `filling`.
PASSING_OR_UNUSED = {
    *("access_replay", "access_throttle", "django_session", "execution_upload", "jobs_heartbeat"),
    *("dashboard_bookmark", "dashboard_measurement", "dashboard_tally"),  # counted again if lost
    *("auth_group", "auth_group_permissions"),
}


def test_make_the_fixtures(wire, folder, scripted_endpoint, settings):
    settings.SECRET_KEY = f"made-up-{secrets.token_hex(16)}"
    settings.OUTBOUND_HOSTS = [filling.RECEIVER]
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.PBKDF2PasswordHasher"]
    admin = filling.fill(wire)
    # A lease ends by the database's clock, which the tests can't set back.
    assert not admin.get("operations/", outcome="pending")["results"]

    backup = taken()
    empty = {table["name"] for table in manifest_of(backup)["tables"] if not table["rows"]}
    assert empty <= PASSING_OR_UNUSED, f"filling.py leaves {empty - PASSING_OR_UNUSED} empty."
    expected = {"at": timezone.now().isoformat(), "key": admin.secret}
    expected |= {"files": sorted(files_in(folder)), "rules": answers.rules()}
    expected["restored"] = answers.of_everything(admin.secret)
    archive = exported(admin.key.workspace)
    expected["imported"] = shown(Workspace.objects.get(name=filling.WORKSPACE))

    release = Path(__file__).with_name(version("memoryadmin"))
    release.mkdir(exist_ok=True)
    (release / "backup.zip").write_bytes(backup)
    (release / "archive.zip").write_bytes(archive)
    text = json.dumps(expected, ensure_ascii=False, indent=1)
    (release / "answers.json.gz").write_bytes(gzip.compress(text.encode()))
