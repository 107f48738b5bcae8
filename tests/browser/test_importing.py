"""Importing, from a dropped file to its undoing."""

import pytest
from memoryadmin_client import Client
from playwright.sync_api import expect

from benchmarks.screens.faults import faults_of

pytestmark = pytest.mark.long

_DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture(scope="module")
def workspace():
    return "importing"


@pytest.fixture(scope="module")
def client(instance, key):
    with Client(instance.url, key) as connected:
        yield connected


def test_a_dropped_file_is_settled_previewed_imported_and_undone(
    client, session, open_page, subject
):
    page = open_page("/imports/", storage_state=session)
    page.on("dialog", lambda dialog: dialog.accept())
    table = f"subject;statement;valid from\n{subject};<b>Любит чай</b>;03/04/2020\n"

    page.evaluate(_DROP, ["facts.csv", table])
    expect(page.get_by_role("alert")).to_contain_text("03/04/2020")
    page.get_by_label("Dates").select_option("dmy")
    page.get_by_role("button", name="Read again").click()
    expect(page.get_by_role("cell", name="<b>Любит чай</b>")).to_be_visible()
    assert list(faults_of(page)) == []
    assert list(client.memories.list(subject_id=subject)) == []

    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("The import is done")).to_be_visible()
    [memory] = client.memories.list(subject_id=subject)
    assert (memory.valid_from.month, memory.evidence_kind) == (4, "imported")

    page.get_by_role("button", name="Undo the import").click()
    expect(page.get_by_text("What this import added was removed")).to_be_visible()
    assert list(client.memories.list(subject_id=subject)) == []


def paste(open_page, session, text):
    page = open_page("/imports/", storage_state=session)
    page.evaluate(_DROP, ["facts.csv", f"statement\n{text}\n"])
    expect(page.get_by_text("This is a preview")).to_be_visible()
    return page


def test_one_press_imports_with_the_options_that_were_typed(client, session, open_page, subject):
    page = paste(open_page, session, "Rows on Sundays")

    page.get_by_label("Subject", exact=True).fill(subject)
    page.get_by_role("button", name="Import", exact=True).click()

    expect(page.get_by_text("The import is done")).to_be_visible()
    assert [m.statement for m in client.memories.list(subject_id=subject)] == ["Rows on Sundays"]


def test_an_import_with_no_subject_is_given_one_afterwards(client, session, open_page, subject):
    page = paste(open_page, session, "Keeps bees")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("link", name="Say whose it is")).to_be_visible()
    assert list(faults_of(page)) == []

    page.get_by_role("link", name="Say whose it is").click()
    page.get_by_label("Subject", exact=True).fill(subject)
    page.get_by_role("button", name="Assign").click()

    expect(page.get_by_text("The import is done")).to_be_visible()
    assert [m.statement for m in client.memories.list(subject_id=subject)] == ["Keeps bees"]
