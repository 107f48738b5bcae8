"""`./run importdata`."""

import io

import pytest
from django.core.management import CommandError, call_command

from agents.access.models import Workspace
from agents.memory.models import Record
from agents.transfer.models import Import, Upload
from tests.transfer.importing import chat

TABLE = "Statement;Valid from\nЛюбит чай;03/04/2026\nLikes\x1b[2J jazz;\n"


def run(path, *arguments):
    out = io.StringIO()
    call_command("importdata", str(path), "--workspace", "new", *arguments, stdout=out)
    return out.getvalue()


@pytest.fixture
def table(db, tmp_path):
    (tmp_path / "facts.csv").write_text(TABLE, encoding="cp1251")
    return tmp_path / "facts.csv"


def test_a_dry_run_shows_the_preview_and_writes_nothing(table):
    said = run(table, "--subject", "ann", "--date-order", "dmy", "--dry-run")

    assert "Memories: 2 in the file" in said
    assert "ann: Любит чай" in said
    assert "\x1b" not in said
    assert not Workspace.objects.exists()


def test_it_imports_with_no_worker_and_again_with_no_duplicate(table):
    arguments = ("--subject", "ann", "--date-order", "dmy", "--timezone", "Europe/Moscow")

    first = run(table, *arguments)
    assert "Creating the workspace new." in first
    assert "2 added" in first
    assert "2 already here" in run(table, *arguments)
    tea = Record.objects.get(statement="Любит чай")
    assert tea.valid_from.isoformat() == "2026-04-02T21:00:00+00:00"


@pytest.mark.parametrize("more", [(), ("--dry-run",)])
def test_an_ambiguous_date_is_named_with_the_option_that_settles_it(table, more):
    with pytest.raises(CommandError, match=r"row 2 “03/04/2026”.*--date-order"):
        run(table, *more)

    assert not (Record.objects.exists())
    assert not (Upload.objects.exists())


def test_a_folder_is_imported_without_following_its_links(db, tmp_path):
    (folder := tmp_path / "export").mkdir()
    (folder / "conversations.json").write_text(chat("c1", "Hello"))
    (tmp_path / "private.json").write_text(chat("c2", "Private"))
    (folder / "conversations-001.json").symlink_to(tmp_path / "private.json")

    run(folder, "--subject", "ann")

    assert Import.objects.get().counts["threads"] == {"found": 1, "created": 1}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--format", "docx"), "Use one of"),
        (("--encoding", "zlib"), "No encoding"),
        (("--timezone", "../Mars"), "No time zone"),
        (("--subject", "ann", "--shared"), "not both"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_made(table, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        run(table, *arguments)

    assert not Workspace.objects.exists()


def test_a_missing_file_is_said_to_be_missing(tmp_path):
    with pytest.raises(CommandError, match="no such file"):
        run(tmp_path / "absent.csv")


@pytest.mark.parametrize("before", [(), ("facts.csv",)])
def test_a_password_is_not_repeated(before):
    with pytest.raises(CommandError) as refusal:
        call_command("importdata", *before, "mysql://ann:hunter2@db/x", "--workspace", "new")

    assert "hunter2" not in str(refusal.value)
