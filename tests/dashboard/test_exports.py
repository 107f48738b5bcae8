"""The Export page."""

import pytest

from tests.cast import run_jobs
from tests.dashboard.pages import link, words
from tests.execution.files import own_folder  # noqa: F401

pytestmark = pytest.mark.usefixtures("folder")


def test_a_subject_is_exported_from_its_page_followed_and_downloaded(staff, agent):
    agent.remember("Любит чай", subject_id="Аня & co")
    subject = agent.get("subjects/")["results"][0]
    page = staff.read(f"/subjects/{subject['id']}/")
    form = staff.get("/exports/?" + page.split('href="/exports/?')[1].split('"')[0]).text
    assert 'value="Аня &amp; co"' in form
    assert "No exports yet" in words(form)

    staff.post("/exports/", {"subject_id": "Аня & co", "format": "csv", "delimiter": ";"})
    assert 'hx-trigger="every 2s"' in staff.read("/exports/")
    run_jobs()

    listed = staff.read("/exports/")
    assert 'hx-trigger="every 2s"' not in listed
    response = staff.get(link(listed, "Download"))
    assert ";Любит чай;" in response.getvalue().decode()
    assert response["Content-Disposition"].startswith("attachment")

    agent.post("erasures/", memory_id=agent.get("memories/")["results"][0]["id"])
    assert "was erased. Export again." in words(staff.read("/exports/"))


def test_an_unknown_subject_is_an_error_of_the_form(staff):
    response = staff.post("/exports/", {"subject_id": "nobody", "format": "archive"})

    assert (response.status_code, "No subject has this name." in response.text) == (400, True)
