"""From a search to the context, and from there to a corrected fact."""

import pytest
from memoryadmin_client import Client
from playwright.sync_api import expect

from benchmarks.screens.faults import faults_of


@pytest.fixture(scope="module")
def workspace():
    return "inspecting"


@pytest.fixture(scope="module")
def agent(instance, key):
    with Client(instance.url, key) as connected:
        yield connected


def test_a_search_is_made_by_keyboard_and_lives_in_the_url(agent, visit, subject):
    agent.memories.create("Has a cat called Biscuit", subject_id=subject)
    page = visit("/health/")

    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("cats")
    expect(page.get_by_text("Nothing relevant is in the shared memories")).to_be_visible()
    page.get_by_role("link", name=subject).click()

    expect(page.locator("mark")).to_have_text("cat")
    assert f"/search/?q=cats&subject={subject}" in page.url
    assert list(faults_of(page)) == []


@pytest.mark.long
def test_a_fact_is_corrected_in_the_inspector_and_the_next_context_has_it(agent, visit, subject):
    agent.memories.create("Has a dog called Biscuit", subject_id=subject)
    agent.contexts.create("Who is Biscuit?", subject_id=subject)
    page = visit(f"/contexts/?subject={subject}")
    page.set_viewport_size({"width": 375, "height": 740})
    faults = list(faults_of(page))

    page.get_by_role("link", name="Who is Biscuit?").click()
    page.get_by_role("link", name="That's wrong").click()
    page.get_by_label("What is right?").fill("Has a cat called Biscuit")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("link", name="1 earlier context had the old value.")).to_be_visible()
    expect(page.locator(".toast")).to_be_in_viewport(ratio=1)
    expect(page.locator("#part-recalled")).to_contain_text("Since corrected")
    faults += faults_of(page)

    page.get_by_role("link", name="See what it would get now").click()
    expect(page.locator("#part-recalled")).to_contain_text("Has a cat called Biscuit")
    page.get_by_label("Budget in tokens").fill("40")
    expect(page.locator("#dropped")).to_contain_text("No room in the budget")
    assert [*faults, *faults_of(page)] == []
