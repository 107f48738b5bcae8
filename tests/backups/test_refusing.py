"""A file that is not a whole backup is refused before anything is touched."""

import io
import json
from random import Random

import pytest

from memoryadmin.backups import container, restoring, secret_key
from memoryadmin.launcher.errors import LaunchError
from memoryadmin.launcher.home import Home
from tests.backups.copies import manifest_of, members_of, restored, taken
from tests.transfer import exporting
from tests.transfer.importing import zipped

TABLE = "tables/threads_message.tsv"


@pytest.fixture
def body(agent, folder):
    agent.say("I live in Kazan")
    return taken()


def verify(body):
    with container.opened(io.BytesIO(body)) as backup:
        restoring.require_readable(backup)


def with_manifest(body, **fields):
    return zipped(members_of(body) | {container.MANIFEST: json.dumps(manifest_of(body) | fields)})


def without(body, name):
    return zipped({other: member for other, member in members_of(body).items() if other != name})


def test_each_kind_of_bad_file_is_named(body, operator):
    members, later = members_of(body), [*manifest_of(body)["migrations"], ["memory", "9999_later"]]
    for bad, complaint in [
        (b"", "not a backup"),
        (b"PGDMP and so on", "not a backup"),
        (exporting.exported(operator), "not a backup.*importdata"),
        (body[:-1], "damaged: its end is cut off"),
        (body[: len(body) // 2], "damaged: its end is cut off"),
        (without(body, container.MANIFEST), "damaged: .* never finished"),
        (without(body, TABLE), f"damaged: {TABLE} is missing"),
        (zipped(members | {TABLE: members[TABLE].replace(b"Kazan", b"Paris")}), "wrong checksum"),
        (zipped(members | {TABLE: members[TABLE] * 2}), "wrong size"),
        (with_manifest(body, tables=None), "manifest is not valid"),
        (with_manifest(body, version=2, release="7.0", tables=None), "7.0, whose data is newer"),
        (with_manifest(body, migrations=later, release="7.0"), "7.0, whose data is newer"),
    ]:
        with pytest.raises(LaunchError, match=complaint):
            verify(bad)
    verify(with_manifest(body, a_later_field=1))


def test_a_changed_bit_is_noticed_or_changes_nothing(body):
    def contents(body):
        with container.opened(io.BytesIO(body)) as backup:
            backup.verify()
            return backup.manifest

    random, refused = Random(0), 0
    for _ in range(100):
        changed = bytearray(body)
        changed[random.randrange(len(body))] ^= 1 << random.randrange(8)
        try:
            assert contents(changed) == contents(body)
        except LaunchError:
            refused += 1
    assert refused > 50


def test_data_is_replaced_only_on_request(body):
    with pytest.raises(LaunchError, match=r"not empty. Add --replace"):
        restored(body, replace=False)


@pytest.mark.parametrize(
    ("is_carried", "variable", "stored", "complaint"),
    [
        (True, "", "other", None),
        (True, "same", None, None),
        (True, "other", None, "is not the backup's key. Unset it"),
        (False, "same", "other", None),
        (False, "", "same", None),
        (False, "", None, "made with MEMORYADMIN_SECRET_KEY set"),
        (False, "", "other", "made with MEMORYADMIN_SECRET_KEY set"),
        (False, "other", "same", "not the key that the backup was made with"),
    ],
)
def test_only_the_backups_own_key_is_accepted(
    is_carried, variable, stored, complaint, acme, settings, monkeypatch, tmp_path
):
    settings.SECRET_KEY, home = "same", Home(tmp_path)
    home.create()
    home.replace_secret("secret_key", stored)
    monkeypatch.setenv("MEMORYADMIN_SECRET_KEY", variable)
    with container.opened(io.BytesIO(taken(with_key=is_carried))) as backup:
        if complaint:
            with pytest.raises(LaunchError, match=complaint):
                secret_key.to_restore_with(backup, home)
        else:
            assert secret_key.to_restore_with(backup, home) == "same"
