"""The playground with a real worker and no LLM."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.screens.faults import faults_of
from tests.browser.test_review import PHONE


@pytest.fixture(scope="module")
def workspace():
    return "playing"


def say(page, *texts):
    """As quickly as keys allow, into whatever has the focus."""
    for text in texts:
        page.keyboard.insert_text(text)
        page.keyboard.press("Enter")
    expect(page.locator(".turn").last).to_contain_text(texts[-1])


def open_last_context(page):
    expect(page.locator("#playground [data-background]")).to_have_count(0)
    page.locator(".turn").last.get_by_role("link", name="Its context").click()


@pytest.mark.long
def test_a_name_that_left_the_window_is_still_in_the_context_and_in_a_new_threads(visit):
    page = visit("/")
    page.get_by_role("link", name="See memory work in the playground").click()
    page.get_by_label("Subject").fill("visitor")
    page.get_by_label("Window in turns").fill("3")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Message")).to_be_focused()

    say(page, "My name is Marguerite.")
    expect(page.locator("#knowledge .fact")).to_contain_text(re.compile(r"Marguerite\s+New"))
    expect(page.locator("#knowledge blockquote")).to_contain_text("My name is Marguerite")
    say(page, "Is it raining?", "How far is the moon?", "Any good films?", "Who am I?")
    expect(page.locator("#working .at-window")).to_have_count(3)
    expect(page.locator("#working .out")).to_contain_text("My name is Marguerite.")
    expect(page.locator(".turn")).to_have_count(5)
    expect(page.locator(".turn.assistant")).to_have_count(0)
    assert list(faults_of(page)) == []

    open_last_context(page)
    expect(page.locator("#part-profile")).to_contain_text("Marguerite")
    expect(page.locator("#part-turns .given")).to_have_count(3)
    expect(page.locator("#part-turns")).not_to_contain_text("Marguerite")

    page.go_back()
    page.get_by_role("link", name="New thread").click()
    expect(page.get_by_label("Subject")).to_have_value("visitor")
    expect(page.locator("#history")).to_contain_text("Playground: My name is Marguerite.")
    say(page, "Who am I?")
    open_last_context(page)
    expect(page.locator("#part-profile")).to_contain_text("Marguerite")
    expect(page.locator("#part-turns")).to_have_count(0)


@pytest.mark.long
def test_what_is_typed_outlasts_a_poll_and_a_refusal_on_a_phone(session, open_page):
    page = open_page("/playground/", storage_state=session, color_scheme="dark", **PHONE)
    box = page.get_by_label("Message")

    say(page, "I live in Perm")
    page.keyboard.type("one")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("two")
    expect(page.locator("#knowledge .fact")).to_contain_text("Perm")
    expect(page.locator("#playground [data-background]")).to_have_count(0)
    expect(box).to_have_value("one\ntwo")
    expect(box).to_be_focused()
    assert list(faults_of(page)) == []

    # The button is drawn anew while its press is on the way.
    presses = []
    page.route("**/operation/", lambda route: presses.append(route))
    button = page.get_by_role("button", name="Run a demo operation").element_handle()
    button.click()
    page.get_by_label("Window in turns").fill("2")
    box.focus()
    button.wait_for_element_state("hidden")
    presses[0].continue_()
    expect(page.get_by_role("link", name="The demo operation")).to_be_visible()

    page.context.clear_cookies(name=re.compile("csrf"))
    page.keyboard.press("Enter")
    expect(page.locator(".toast.failed")).to_be_visible()
    expect(box).to_have_value("one\ntwo")
