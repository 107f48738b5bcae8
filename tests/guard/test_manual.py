"""The examples in docs/guard.md run as they stand, given a model and a ticket service."""

import re
from contextlib import ExitStack

from langchain_core.messages import AIMessage
from memoryadmin_client import Client

from tests.checkpoints.scripted import Scripted
from tests.guard.rig import decide


class Tickets:
    def __init__(self):
        self.keys = []

    def create(self, title, idempotency_key):
        self.keys.append(idempotency_key)
        if title != "Order 1042 arrived damaged":
            raise TimeoutError
        return self.find(idempotency_key)

    def find(self, key):
        return {"number": self.keys.index(key) + 1}


def reply(messages):
    if messages[-1].type == "tool":
        return f"Your ticket is {messages[-1].text}"
    return AIMessage("", tool_calls=[{"id": "1", "name": "open_ticket", "args": {"title": "Fire"}}])


def test_the_examples_run(live_server, agent, operator, pytestconfig, monkeypatch, capsys):
    monkeypatch.setenv("MEMORYADMIN_URL", live_server.url)
    monkeypatch.setenv("MEMORYADMIN_API_KEY", agent.secret)
    text = (pytestconfig.rootpath / "docs/guard.md").read_text()
    *examples, resuming = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    names = {"__name__": __name__, "model": Scripted(reply=reply), "tickets": Tickets()}

    with ExitStack() as opened:
        for example in examples:
            exec(example, names)
        opened.enter_context(names["client"])
        opened.enter_context(names["saver"])
        desk = opened.enter_context(Client(live_server.url, operator.secret))
        decide(desk, "succeeded", receipt="T-4")
        exec(resuming, names)

    printed = ["True {'number': 1}", "False {'number': 1}", "Paused: unknown", "Your ticket is T-4"]
    output = capsys.readouterr().out
    assert [line for line in printed if line not in output] == []
    assert len(names["tickets"].keys) == 4
