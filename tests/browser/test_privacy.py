"""A person on a phone decides what is remembered, takes their data, and leaves."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_review import PHONE, statements
from tests.transfer.exporting import unzipped


@pytest.mark.long
def test_a_person_pauses_excludes_downloads_and_erases(client, subject, open_page):
    client.memories.create("Has two debts", subject_id=subject)
    page = open_page(client.review_links.create(subject).url, **PHONE)
    page.get_by_role("link", name="Privacy").click()

    page.get_by_role("button", name="Pause remembering").click()
    expect(page.get_by_role("button", name="Resume remembering")).to_be_visible()
    client.messages.add(
        subject, [{"role": "user", "content": "I live in Perm"}], subject_id=subject
    )

    page.get_by_role("link", name="Choose topics").click()
    page.get_by_label("Health").check()
    page.get_by_label("Your own words").fill("debt")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Look and erase").click()
    page.get_by_role("link", name="Erase", exact=True).click()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_role("heading", name="None found")).to_be_visible()
    assert statements(client, subject) == []

    page.get_by_role("link", name="My conversations").click()
    page.get_by_role("link", name="I live in Perm").click()
    expect(page.locator(".turn")).to_contain_text("Off the record")

    page.get_by_role("link", name="Privacy").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download my data").click()
    readable = unzipped(download.value.path().read_bytes())["my-data.html"]
    assert "<li>Health" in readable
    assert "I live in Perm" in readable
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]

    page.get_by_role("link", name="See what would go").click()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("It is gone from the database.")).to_be_visible()
