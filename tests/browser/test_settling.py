"""From an agent's crash to the Inbox, to a decision by keyboard, to the agent finishing."""

import subprocess
import sys
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage
from memoryadmin_client import Client
from memoryadmin_client.langchain import GuardMiddleware
from memoryadmin_client.langgraph import MemoryAdminSaver
from playwright.sync_api import expect

from benchmarks.screens.faults import faults_of
from tests.browser.typist import Typist
from tests.checkpoints.scripted import Scripted, chat, on, say, texts
from tests.loopback import Loopback
from tests.running import PATIENCE_SECONDS, eventually

AGENT = Path(__file__).with_name("ticket_agent.py")


@pytest.fixture(scope="module")
def workspace():
    return "ledger"


@pytest.fixture(scope="module")
def agent(instance, key):
    with Client(instance.url, key) as connected:
        yield connected


@pytest.fixture(scope="module")
def colleague(instance, manage, workspace):
    """Another operator, who works through the API."""
    arguments = ("--workspace", workspace, "--role", "operator", "--name", "Night desk")
    with Client(instance.url, manage("createkey", *arguments)) as connected:
        yield connected


def in_doubt(agent, name):
    started = agent.operations.start(name, action="send_email", arguments={"to": name})
    agent.operations.add_receipt(started.id, outcome="unknown", attempt_token=started.attempt_token)
    return started


def card_of(page, operation):
    return page.locator(f"#content [data-item='{operation.id}']")


def choose(page, key, reason):
    page.keyboard.press(key)
    page.keyboard.type(reason)


def test_a_crash_after_the_effect_is_settled_by_keyboard_and_makes_one_ticket(
    instance, key, agent, visit
):
    with Loopback(lambda received: (201, {"id": "T-1"})) as tickets:
        command = [sys.executable, AGENT, instance.url, key, tickets.url]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, text=True, **pipes) as first:
            assert first.stdout.readline() == "created\n"
            first.kill()
        [lost] = eventually(lambda: list(agent.operations.list(task_id="fire", outcome="unknown")))

        page = visit("/")
        expect(card_of(page, lost)).to_contain_text("Printer on fire")
        expect(card_of(page, lost)).to_contain_text("The lease of attempt 1 ended with no receipt")
        page.keyboard.press("j")
        choose(page, "y", "It is in the queue as T-1")
        page.keyboard.press("Tab")
        page.keyboard.type('{"id": "T-1"}')
        page.keyboard.press("Shift+Tab")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Nothing to review")).to_be_visible()

        again = subprocess.run(
            command, input="", capture_output=True, text=True, timeout=PATIENCE_SECONDS
        )

    assert again.stdout == "T-1\n", again.stderr
    [task] = agent.tasks.list(task_id="fire")
    assert (task.status, task.verified) == ("completed", True)
    assert len(tickets.received) == 1


def test_a_paused_thread_points_to_its_operation_and_then_waits_to_be_resumed(
    instance, key, agent, visit, monkeypatch
):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    paid = []

    def refund(euros: int) -> str:
        """Pay money back."""
        paid.append(euros)
        raise TimeoutError

    def reply(messages):
        call = {"id": "c1", "name": "refund", "args": {"euros": 50}}
        return AIMessage("", tool_calls=[call]) if messages[-1].type == "human" else "Done"

    with MemoryAdminSaver(instance.url, key) as saver:
        guard = GuardMiddleware(["refund"], client=agent)
        graph = chat(saver, Scripted(reply=reply), [refund], middleware=[guard])
        say(graph, "Refund my 50 euros.", on("refund"))
        page = visit("/")
        expect(page.locator(".task")).to_have_count(1)
        expect(page.locator("#nav .urgent")).to_have_text("1")
        page.goto("/threads/?waiting=1")
        page.locator(".row-link").click()
        expect(page.locator(".task")).to_contain_text("Waiting for an operation")

        page.set_viewport_size({"width": 375, "height": 740})
        assert page.evaluate("document.documentElement.scrollWidth") == 375

        page.locator(".task .entries a").click()
        page.locator("#drawer").get_by_label("It happened").check()
        page.get_by_label("Reason").fill("The bank shows it")
        page.get_by_label("Result for the agent").fill("Paid as R-1")
        page.get_by_role("button", name="Decide").click()
        expect(page.locator("#content .task")).to_contain_text("Waiting to be resumed")
        expect(page.locator("#nav .urgent")).to_have_count(0)

        assert texts(graph.invoke(None, on("refund")))[-2:] == ["Paid as R-1", "Done"]
    assert paid == [50]


def test_no_stray_key_decides_and_a_refresh_keeps_a_half_typed_reason(agent, visit):
    first, second, third = (in_doubt(agent, name) for name in ("first", "second", "third"))
    page = visit("/")

    page.keyboard.press("j")
    for stray in ("r", "Enter", "Escape", "j"):
        page.keyboard.press(stray)
    choose(page, "n", "Bounced")
    page.keyboard.press("Escape")
    page.keyboard.press("k")
    choose(page, "r", "Not in the outbox")
    page.keyboard.press("Enter")

    expect(card_of(page, first)).to_have_count(0)
    expect(card_of(page, second)).to_be_focused()
    expect(card_of(page, second).get_by_label("Reason")).to_have_value("Bounced")
    page.keyboard.press("n")
    page.keyboard.press("Enter")
    expect(card_of(page, third)).to_be_focused()

    page.keyboard.press("Enter")
    expect(page.locator("#drawer").get_by_text("Timeline")).to_be_visible()
    choose(page, "y", "Delivered")
    page.keyboard.press("Enter")
    expect(page.locator("#drawer .events").last).to_contain_text("Delivered")
    decided = [agent.operations.get(each.id).decisions for each in (first, second, third)]
    assert [[(d.ruling, d.reason) for d in decisions] for decisions in decided] == [
        [("failed", "Not in the outbox"), ("retry_allowed", "Not in the outbox")],
        [("failed", "Bounced")],
        [("succeeded", "Delivered")],
    ]


def test_prose_on_a_fresh_inbox_or_on_a_card_decides_nothing(agent, visit):
    lost = in_doubt(agent, "prose")
    page = visit("/")
    typist = Typist(page)

    typist.type("yticket is there in the help desk\n")
    expect(page.get_by_text("Keys ignored")).to_be_visible()
    expect(card_of(page, lost)).to_be_focused()
    expect(page.locator(":checked")).to_have_count(0)

    for prose in ("refund is there\n", "нет такой\n"):  # Each begins with a choice's key.
        typist.pause()
        typist.type(prose)
        expect(page.get_by_text("Not decided yet")).to_be_visible()
        page.get_by_label("Reason").clear()
        page.keyboard.press("Escape")
    assert agent.operations.get(lost.id).decisions == []

    typist.type("нfound\n\n")
    expect(card_of(page, lost)).to_have_count(0)
    [decision] = agent.operations.get(lost.id).decisions
    assert (decision.ruling, decision.reason) == ("succeeded", "found")


def test_typing_ahead_of_a_decision_does_not_reach_the_next_card(agent, visit):
    first, second = in_doubt(agent, "ahead-1"), in_doubt(agent, "ahead-2")
    page = visit("/")
    typist, delayed = Typist(page), []
    page.route("**/decide/", lambda route: delayed.append(route), times=1)

    typist.type("jyIt is there\nyfou")
    eventually(lambda: page.title() and delayed)[0].continue_()  # A call lets the route run.
    expect(card_of(page, second)).to_be_focused()
    typist.type("nd it in the help desk\n")

    expect(page.get_by_text("Keys ignored")).to_be_visible()
    expect(page.locator(":checked")).to_have_count(0)
    typist.pause()
    typist.type("yFound it\n")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    decided = [agent.operations.get(each.id).decisions for each in (first, second)]
    assert [(d.ruling, d.reason) for [d] in decided] == [
        ("succeeded", "It is there"),
        ("succeeded", "Found it"),
    ]


def test_the_inbox_names_its_keys_and_an_answer_is_sent_from_its_field(agent, visit):
    task = agent.tasks.create("trip", status="running")
    agent.tasks.transition(
        task.id, state_version=task.state_version, status="waiting", question="Train or plane?"
    )
    page = visit("/?queue=tasks")
    expect(page.get_by_text("Move with j and k")).to_be_visible()

    Typist(page).type("jaThe train.\nA lower berth.")
    page.keyboard.press("Control+Enter")

    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert agent.tasks.get(task.id).answer.splitlines() == ["The train.", "A lower berth."]


def test_a_reason_is_not_typed_under_the_last_decisions_toast(agent, visit):
    first, second = in_doubt(agent, "toast-1"), in_doubt(agent, "toast-2")
    page = visit("/")
    typist = Typist(page)
    typist.type("jyIt is there\n")
    expect(card_of(page, first)).to_have_count(0)
    expect(card_of(page, second)).to_be_focused()
    card = card_of(page, second).bounding_box()
    page.set_viewport_size({"width": 1280, "height": round(card["y"] + card["height"]) + 80})

    typist.pause()
    typist.type("n")

    reason = page.get_by_label("Reason").bounding_box()
    assert reason["y"] + reason["height"] < page.locator(".toast").bounding_box()["y"]
    typist.type("No trace\n")
    expect(page.get_by_text("Nothing to review")).to_be_visible()


def test_of_two_operators_one_decides_and_the_other_keeps_what_they_typed(agent, visit):
    contested = in_doubt(agent, "contested")
    pages = {"Mine": visit("/"), "Yours": visit("/")}
    for (reason, page), key in zip(pages.items(), "yn", strict=True):
        page.keyboard.press("j")
        choose(page, key, reason)

    for page in pages.values():
        page.keyboard.press("Enter")

    [decision] = eventually(lambda: agent.operations.get(contested.id).decisions)
    expect(pages.pop(decision.reason).get_by_text("Nothing to review")).to_be_visible()
    [(reason, loser)] = pages.items()
    expect(loser.get_by_role("alert")).to_contain_text(decision.reason)
    expect(loser.locator("#nav .urgent")).to_have_count(0)
    expect(loser.get_by_label("Reason")).to_have_value(reason)
    loser.get_by_role("button", name="Dismiss").click()
    expect(loser.get_by_text("Nothing to review")).to_be_visible()
    assert agent.operations.get(contested.id).decisions == [decision]


def test_what_changes_behind_a_half_typed_reason_is_told_before_anything_is_decided(
    agent, colleague, visit
):
    taken, changed, other = (in_doubt(agent, name) for name in ("taken", "changed", "other"))
    page = visit("/")
    for reason in ("Half a thought", "No trace of it"):
        page.keyboard.press("j")
        choose(page, "r", reason)
        page.keyboard.press("Escape")
    version = colleague.operations.get(taken.id).version
    colleague.operations.resolve(taken.id, version=version, outcome="succeeded", reason="Got it")
    late = {"outcome": "unknown", "receipt": "Queued", "attempt_token": changed.attempt_token}
    agent.operations.add_receipt(changed.id, **late)

    page.keyboard.press("j")
    choose(page, "y", "Delivered")
    page.keyboard.press("Enter")
    expect(card_of(page, other)).to_have_count(0)
    expect(card_of(page, taken)).to_contain_text("This no longer waits for you")

    card_of(page, taken).get_by_label("Reason").press("Enter")
    expect(card_of(page, taken).get_by_role("alert")).to_contain_text("Night desk")
    expect(card_of(page, taken).get_by_label("Reason")).to_have_value("Half a thought")
    card_of(page, changed).get_by_label("Reason").press("Enter")
    expect(card_of(page, changed).get_by_role("alert")).to_contain_text("New evidence arrived")
    expect(card_of(page, changed)).to_be_focused()
    assert agent.operations.get(changed.id).decisions == []
    page.keyboard.press("n")
    page.keyboard.press("Enter")
    expect(card_of(page, changed)).to_have_count(0)
    assert agent.operations.get(changed.id).decisions[0].reason == "No trace of it"


@pytest.mark.long
def test_an_operations_screens_fit_a_phone_and_have_no_serious_accessibility_fault(
    manage, open_page
):
    page = open_page(manage("signin", "--workspace", "demo"))
    page.goto("/operations/?outcome=conflict")
    conflict = page.locator(".row-link").get_attribute("href")
    page.goto("/?queue=operations")
    page.keyboard.press("j")
    choose(page, "y", "The form is open")

    faults = list(faults_of(page))
    page.set_viewport_size({"width": 375, "height": 740})
    page.emulate_media(color_scheme="dark")
    faults += faults_of(page)
    for path in ("/operations/", conflict):
        assert page.goto(path).ok
        faults += faults_of(page)

    assert faults == []
