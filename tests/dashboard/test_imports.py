"""What the pages say of an import, and of what it brought."""

import pytest

from agents.memory.models import Record
from agents.transfer.models import Import
from tests.cast import run_jobs
from tests.transfer.importing import chat, facts, imported, previewed, undone


def test_a_second_import_points_to_the_first(acme, staff):
    first = imported(acme.id, chat("c", "Hi"))

    second = imported(acme.id, chat("c", "Hi"), subject_id="ann")

    page = staff.get(f"/imports/{second.id}/").content.decode()
    assert "“Say whose it is”, or undo that import" in page
    assert f"/imports/{first.id}/" in page


def test_spaces_are_trimmed_off_the_subject_that_an_import_is_assigned_to(acme, operator, staff):
    job = imported(acme.id, chat("c", "Hi"))

    staff.submit(f"/imports/{job.id}/assign/", subject_id=" ann ")
    run_jobs()

    assert [thread["subject_id"] for thread in operator.get("threads/")["results"]] == ["ann"]


def test_spaces_are_trimmed_off_the_subject_of_pasted_facts(staff):
    staff.post("/imports/", {"text": "Likes tea", "subject_id": " ann "})

    assert Import.objects.get().options["subject_id"] == "ann"


@pytest.mark.parametrize(("offered", "stored"), [("ann ", "ann "), ("bob", "ann")])
def test_a_preview_trims_a_typed_subject_but_not_the_one_offered(acme, staff, offered, stored):
    job = previewed(acme.id, chat("c", "Hi"), subject_id=offered)

    staff.post(f"/imports/{job.id}/", {"subject_id": "ann ", "timezone": "UTC"})

    assert Import.objects.get().options["subject_id"] == stored


def test_the_page_says_how_many_things_an_undo_kept(acme, operator, staff):
    job = imported(acme.id, facts("Likes tea", "Rows"))
    operator.remember("Rows", evidence_ref="crm:7")

    page = staff.get(f"/imports/{undone(job).id}/").content.decode()

    assert "but 1 thing that was used or changed since has stayed" in page
    assert "was removed" not in page


@pytest.mark.parametrize(
    "given",
    [
        {"recorded_at": "2021-09-01"},
        {"valid_from": "2021-09-01"},
        {"recorded_at": "2021-09-01", "valid_from": "2019-01-01", "evidence_ref": "crm:7"},
    ],
)
@pytest.mark.parametrize("kind", ["explicit_user_statement", "imported"])
def test_a_facts_page_says_that_it_was_imported_and_gives_its_own_date(acme, staff, kind, given):
    imported(acme.id, facts({"statement": "Rows", "evidence_kind": kind} | given))

    page = staff.get(f"/memories/{Record.objects.get().id}/").content.decode()

    assert "Imported, dated 1 September 2021" in page.replace("\xa0", " ")
    assert "An import" in page
    assert "Background work<" not in page
    assert "The agent noted" not in page
