"""Evaluating, from a suite's file to the context of a miss, and two runs side by side."""

import pytest
from playwright.sync_api import expect

from benchmarks.screens.faults import faults_of

SUITE = """
scenarios:
- id: tea
  steps:
  - remember: Drinks <b>green</b> tea
  - ask: Which tea do I drink?
    evidence: green
    category: drinks
"""


@pytest.fixture(scope="module")
def workspace():
    return "evaluating"


@pytest.mark.long
def test_a_file_is_run_by_the_worker_and_its_miss_leads_to_the_context(open_page, session):
    phone = {"viewport": {"width": 375, "height": 740}, "color_scheme": "dark"}
    page = open_page("/evaluations/new/", storage_state=session, **phone)

    def send(text):
        page.get_by_label("From a file").check()
        file = {"name": "tea.yaml", "mimeType": "text/yaml", "buffer": text.encode()}
        page.get_by_label("File", exact=True).set_input_files(file)
        page.get_by_role("button", name="Start the run").click()

    send("Just words")
    expect(page.get_by_role("alert")).to_contain_text("This is not a suite")
    expect(page.get_by_label("File", exact=True)).to_have_value("")
    send(SUITE)
    expect(page.get_by_role("heading", name="Memory makes no clear difference")).to_be_visible()
    faults = list(faults_of(page))

    page.get_by_role("row", name="Not found").get_by_role("link").first.click()
    page.get_by_role("link", name="Which tea do I drink?").click()
    page.get_by_role("link", name="Memory Passed").click()
    expect(page.locator("#part-profile, #part-recalled").first).to_contain_text("<b>green</b>")
    faults += faults_of(page)

    page.goto("/evaluations/new/")
    send(SUITE.replace("- ask:", "- retract: green\n  - ask:"))
    expect(page.get_by_role("link", name="JSON report")).to_be_visible()
    page.goto("/evaluations/")
    first, second = page.get_by_label("Select the row").all()
    first.check()
    expect(page.get_by_role("button", name="Compare")).to_be_disabled()
    second.check()
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("heading", name="Cases broken 1")).to_be_visible()
    assert [*faults, *faults_of(page)] == []
