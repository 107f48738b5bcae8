"""The Consolidation screen, and a person's navigation, on a phone."""

import pytest
from memoryadmin_client import Client
from playwright.sync_api import expect

from benchmarks.screens.faults import faults_of
from tests.browser.test_review import PHONE


@pytest.fixture(scope="module")
def workspace():
    return "consolidating"


@pytest.mark.long
def test_a_run_leads_from_the_words_to_their_memory(instance, key, session, open_page, subject):
    said = [{"role": "user", "content": text} for text in ("Hello!", "I live in Perm")]
    with Client(instance.url, key) as agent:
        agent.messages.add("chat", said, subject_id=subject, wait=True)
    page = open_page("/consolidation/", storage_state=session, color_scheme="dark", **PHONE)
    faults = list(faults_of(page))

    page.locator("#results a.row-link").click()
    expect(page.locator(".stages .done")).to_have_count(6)
    expect(page.locator(".ruling.skipped")).to_contain_text("Hello")
    faults += faults_of(page)

    page.locator(".ruling .statement").get_by_role("link", name="I live in Perm").click()
    expect(page.locator("#drawer").get_by_role("heading", name="I live in Perm")).to_be_visible()
    page.wait_for_function("() => !document.getAnimations().length")
    assert [*faults, *faults_of(page)] == []


def test_a_persons_navigation_is_one_row_in_russian(client, subject, open_page):
    for city, kind in [("Пермь", "tool_result"), ("Казань", "inferred")]:
        client.memories.create(city, subject_id=subject, key="home", value=city, evidence_kind=kind)
    page = open_page(client.review_links.create(subject).url, locale="ru", **PHONE)
    links = page.locator("#nav a")

    expect(page.locator("#nav .count.urgent")).to_be_visible()
    expect(links.last).to_have_text("Приватность")
    expect(links.last).to_be_in_viewport(ratio=1)
    assert len({round(link.bounding_box()["y"]) for link in links.all()}) == 1
