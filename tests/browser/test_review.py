"""An agent writes, a person reviews in the browser, and the agent's next read reflects it."""

import re

from playwright.sync_api import expect

from tests.browser.typist import Typist
from tests.running import eventually

PHONE = {"viewport": {"width": 375, "height": 740}}


def card(page, statement):
    return page.locator(
        "#content article", has=page.get_by_role("link", name=statement, exact=True)
    )


def profile(client, subject):
    return {key: entry.value for key, entry in client.profile(subject_id=subject).items()}


def statements(client, subject):
    return sorted(memory.statement for memory in client.memories.list(subject_id=subject))


def test_the_whole_loop_through_a_review_link(client, subject, open_page):
    said = [
        {"id": "m1", "role": "user", "content": "Hi! I live in Kazan. That will do."},
        {"id": "m2", "role": "assistant", "content": "Will do."},
    ]
    client.messages.add(f"chat-{subject}", said, subject_id=subject)
    client.memories.create("Prefers short answers", evidence_ref=f"chat-{subject}/m1")
    assert eventually(lambda: profile(client, subject)) == {"home": "Kazan"}  # by the worker

    page = open_page(client.review_links.create(subject).url, **PHONE)
    home = card(page, "I live in Kazan")
    expect(home).to_contain_text("You said this on")
    expect(home.locator("mark")).to_have_text("I live in Kazan")

    home.get_by_role("link", name="That's wrong").click()
    page.get_by_label("What is right?").fill("I live in Perm")
    page.get_by_role("button", name="Save").click()
    expect(card(page, "I live in Perm")).to_contain_text("You corrected this")
    card(page, "Prefers short answers").get_by_role("button", name="Stop using").click()
    expect(card(page, "Prefers short answers")).to_have_count(0)

    assert profile(client, subject) == {"home": "Perm"}
    assert statements(client, subject) == ["I live in Perm"]
    hit, *_ = client.search("Kazan", subject_id=subject)
    assert {part.reason for part in hit.outdated} == {"corrected", "expired"}

    page.get_by_role("button", name="Undo").click()
    expect(card(page, "Prefers short answers")).to_be_visible()

    client.memories.create("I live in Kazan", subject_id=subject, key="home", value="Kazan")
    assert profile(client, subject) == {"home": "Perm"}
    page.get_by_role("link", name="To review").click()
    page.get_by_role("button", name="Keep this").click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()


def test_a_facts_buttons_take_two_rows_on_a_russian_phone(client, subject, open_page):
    client.memories.create("Has a cat", subject_id=subject)
    page = open_page(client.review_links.create(subject).url, locale="ru", **PHONE)
    buttons = card(page, "Has a cat").locator(".actions .button:visible")

    expect(buttons).to_have_count(6)
    expect(buttons.first).to_contain_text("Всё верно")
    assert len({round(button.bounding_box()["y"]) for button in buttons.all()}) == 2


def test_the_drawer_has_a_url_and_back_works(client, subject, open_page):
    memory = client.memories.create("Has a cat", subject_id=subject)
    client.memories.create("Plays chess", subject_id=subject)
    page = open_page(client.review_links.create(subject).url)
    drawer = page.locator("#drawer")

    page.keyboard.press("/")
    page.keyboard.type("cat")
    expect(page).to_have_url(re.compile(r"/me/\?q=cat$"))
    expect(card(page, "Plays chess")).to_have_count(0)
    page.get_by_role("link", name="Has a cat").click()
    expect(page).to_have_url(re.compile(f"/memories/{memory.id}/$"))

    drawer.get_by_role("link", name="That's wrong").click()
    drawer.get_by_label("What is right?").fill("Has two cats")
    drawer.get_by_role("button", name="Save").click()
    expect(drawer.get_by_role("heading", name="Has two cats")).to_be_visible()

    page.go_back()
    expect(drawer).to_be_hidden()
    expect(card(page, "Has two cats")).to_be_visible()
    page.go_forward()
    page.reload()
    expect(page.locator("#content h1")).to_have_text("Has two cats")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("cat")


def test_erasing_the_page_that_is_open_leads_to_the_receipt(client, subject, open_page):
    client.messages.add(
        f"chat-{subject}", [{"role": "user", "content": "Psst"}], subject_id=subject
    )
    page = open_page(client.review_links.create(subject).url)
    page.get_by_role("link", name="My conversations").click()
    page.get_by_role("link", name="Psst").click()

    page.get_by_role("link", name="Erase the conversation").click()
    statuses = set()
    page.on("response", lambda response: statuses.add(response.status))
    page.get_by_role("button", name="Erase for good").click()

    expect(page.get_by_text("It is gone from the database.")).to_be_visible()
    assert max(statuses) < 400
    assert list(client.threads.list(subject_id=subject)) == []
    assert "Psst" not in page.evaluate(
        "JSON.stringify([localStorage, sessionStorage, history.state])"
    )


def test_a_queue_is_cleared_by_keyboard_alone(client, subject, open_page):
    home = {"subject_id": subject, "key": "home"}
    client.memories.create("Lives in Kazan", value="Kazan", evidence_kind="tool_result", **home)
    client.memories.create("Lives in Perm", value="Perm", **home)
    for statement in ("Skis", "Skates"):
        client.memories.create(statement, subject_id=subject, propose=True)
    page = open_page(client.review_links.create(subject).url)
    page.goto("/review/")

    page.keyboard.press("j")
    for key, about in [("2", "Lives in Perm"), ("y", "Skis"), ("n", "Skates")]:
        expect(page.locator("[data-item]:focus")).to_contain_text(about)
        page.keyboard.press(key)

    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert statements(client, subject) == ["Lives in Perm", "Skis"]
    page.keyboard.press("z")
    expect(page.locator("[data-item]")).to_contain_text("Skates")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()


def test_prose_does_not_act_on_a_memory_and_a_lone_russian_key_does(client, subject, open_page):
    client.memories.create("Skis", subject_id=subject, propose=True)
    page = open_page(client.review_links.create(subject).url)
    page.goto("/review/")
    typist = Typist(page)

    for prose in ("jnot sure\n", "тут ошибка\n", "think not\n"):
        typist.type(prose)
        expect(page.get_by_text("Keys ignored")).to_be_visible()
        typist.pause()
    typist.type("н")
    typist.pause()

    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert statements(client, subject) == ["Skis"]


def test_an_expired_login_goes_to_the_sign_in_page(client, subject, open_page):
    client.memories.create("Has a cat", subject_id=subject)
    page = open_page(client.review_links.create(subject).url)
    page.context.clear_cookies(name="memoryadmin_session")

    page.get_by_role("button", name="Stop using").click()

    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert statements(client, subject) == ["Has a cat"]
