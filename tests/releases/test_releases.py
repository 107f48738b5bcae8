"""Today's code opens whole what each release has stored. `make.py` writes a release's folder."""

import gzip
import hashlib
import json
from datetime import datetime
from pathlib import Path

import pytest
import time_machine
from langgraph.types import Command

from agents.access.models import User, Workspace
from agents.execution.operations.restored import ACTION
from agents.integrations.models import Webhook
from agents.integrations.webhooks.messages import secrets_of
from memoryadmin.backups import tables
from tests.backups.copies import files_in, members_of, restored
from tests.cast import Api
from tests.releases import answers, filling
from tests.releases.filling import ERASED, PERSON
from tests.transfer.archive.packing import shown
from tests.transfer.importing import imported, problems

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/backup.zip"))

pytestmark = pytest.mark.usefixtures("folder")


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def expected(release):
    """The clock is set back to when it was made, so that nothing has expired since."""
    expected = json.loads(gzip.decompress((release / "answers.json.gz").read_bytes()))
    with time_machine.travel(datetime.fromisoformat(expected["at"])):
        yield expected


def assert_goes_on_working(wire, key):
    with filling.approving(wire, key) as graph:
        messages = graph.invoke(Command(resume="yes"), filling.PAUSED)["messages"]
    assert [each.content for each in messages] == [
        "A train to Porto",
        "Reply 1",
        "The answer was yes",
    ]
    (artifact,) = answers.whole(key, "artifacts/")["results"]
    content = answers.get(key, f"artifacts/{artifact['id']}/content/").getvalue()
    assert hashlib.sha256(content).hexdigest() == artifact["sha256"]
    left = answers.whole(key, f"messages/?thread_id={ERASED['thread']}")["results"]
    assert [message["content"] for message in left] == ["This one stays"]


def test_the_first_release_is_kept():
    assert RELEASES[0].name == "0.1.0"


def test_its_backup_is_restored_whole(release, expected, wire, folder, settings, monkeypatch):
    body, key = (release / "backup.zip").read_bytes(), expected["key"]
    settings.SECRET_KEY = members_of(body)["secret_key"].decode()
    settings.OUTBOUND_HOSTS = [filling.RECEIVER]
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.PBKDF2PasswordHasher"]
    load = tables.load

    def load_into_the_released_tables(*arguments):
        assert answers.rules() == expected["rules"], "A released migration was changed."
        load(*arguments)

    monkeypatch.setattr(tables, "load", load_into_the_released_tables)
    restored(body, replace=False)

    # An upgrade in place finds the files where that release put them.
    assert sorted(files_in(folder)) == expected["files"]

    now = {path: answers.whole(key, path) for path in expected["restored"]}
    assert now["audit/"]["results"].pop(0)["action"] == ACTION
    assert list(answers.losses(expected["restored"], now)) == []
    assert User.objects.get(email=PERSON["email"]).check_password(PERSON["password"])
    assert secrets_of(Webhook.objects.get(), datetime.fromisoformat(expected["at"]))
    agent = Api(Workspace.objects.get(name=filling.WORKSPACE), "agent")
    assert "Kazan" in str(agent.search("Kazan"))
    agent.say(**ERASED)
    assert_goes_on_working(wire, key)


def test_its_archive_is_imported_whole(release, expected, wire, acme):
    job = imported(acme.id, (release / "archive.zip").read_bytes(), "archive.zip")

    assert problems(job) == {}
    assert list(answers.losses(expected["imported"], shown(acme))) == []
    assert_goes_on_working(wire, Api(acme, "admin").secret)


@pytest.mark.parametrize(
    ("now", "is_whole"),
    [
        ({"rows": [{"text": "a", "added": 1}], "added": 1}, True),
        ({"rows": [{"text": "b"}]}, False),
        ({"rows": [{"renamed": "a"}]}, False),
        ({"rows": []}, False),
        ({"rows": [{"text": "a"}, {"text": "a"}]}, False),
    ],
)
def test_only_added_fields_are_tolerated(now, is_whole):
    assert (not list(answers.losses({"rows": [{"text": "a"}]}, now))) == is_whole
