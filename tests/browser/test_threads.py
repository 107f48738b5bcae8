"""An operator changes a real agent's thread in the browser, and the agent goes on from there."""

import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.types import Command
from memoryadmin_client.langgraph import MemoryAdminSaver
from playwright.sync_api import expect

from tests.checkpoints.scripted import Scripted, chat, on, say


@pytest.fixture(scope="module")
def workspace():
    return "graphs"


@pytest.fixture
def saver(instance, key, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    with MemoryAdminSaver(instance.url, key) as connected:
        yield connected


def test_a_message_edited_in_the_browser_is_what_the_model_gets_next(saver, visit):
    model, config = Scripted(), on("allergy")
    agent = chat(saver, model)
    say(agent, "I am allergic to peanuts.", config)
    page = visit("/threads/")
    page.get_by_role("link", name="I am allergic").click()

    page.locator(".turn.user").get_by_label("Edit the message").click()
    page.get_by_label("User").fill("I am allergic to walnuts.")
    say(agent, "Are you there?", config)
    page.get_by_role("button", name="Save as a new checkpoint").click()
    expect(page.get_by_role("alert")).to_contain_text("The thread has moved on")
    expect(page.get_by_label("User")).to_have_value("I am allergic to walnuts.")
    page.get_by_role("button", name="Save as a new checkpoint").click()
    expect(page.locator(".turn ins")).to_have_text("walnuts")
    expect(page.locator(".turn.outdated")).to_contain_text("peanuts")

    say(agent, "What should I avoid?", config)
    assert model.last_seen[::2] == [
        "I am allergic to walnuts.",
        "Are you there?",
        "What should I avoid?",
    ]

    page.get_by_role("link", name="Checkpoints").click()
    page.locator(".step", has_text="Edited by").focus()
    page.keyboard.press("d")
    expect(page.locator("#drawer del")).to_have_text("peanuts")


def test_a_queued_call_edited_from_the_inbox_runs_with_the_new_arguments(saver, visit):
    paid, config = [], on("refund")

    @tool
    def refund(euros: int) -> str:
        """Pay money back."""
        paid.append(euros)
        return "Paid"

    def reply(messages):
        call = {"id": "c1", "name": "refund", "args": {"euros": 500}}
        return AIMessage("", tool_calls=[call]) if messages[-1].type == "human" else "Done"

    approval = HumanInTheLoopMiddleware({"refund": True})
    agent = chat(saver, Scripted(reply=reply), [refund], middleware=[approval])
    say(agent, "Refund my 50 euros.", config)
    page = visit("/")
    expect(page.locator(".task")).to_contain_text("May I make these tool calls?")

    page.keyboard.press("j")
    page.keyboard.press("e")
    expect(page.locator(".outlook")).to_contain_text("refund with the new arguments")
    page.get_by_label("refund").fill('{"euros": 50}')
    page.get_by_role("button", name="Save as a new checkpoint").click()
    expect(page.locator(".task .queued dd")).to_have_text("50")
    assert paid == []

    agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), config)
    assert paid == [50]
    page.reload()
    expect(page.get_by_text("Nothing to review")).to_be_visible()

    page.goto("/threads/?q=refund")
    page.get_by_role("link", name="Refund my").click()
    page.get_by_role("link", name="Checkpoints").click()
    page.get_by_role("link", name="Edited by").click()
    page.get_by_role("link", name="Fork from here").click()
    expect(page.locator(".outlook")).to_contain_text("have already run, and would run again")
    expect(page.locator(".replayed")).to_have_text("refund euros: 50")
