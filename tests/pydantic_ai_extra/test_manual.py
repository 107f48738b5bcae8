"""The examples in docs/pydantic-ai.md run as they stand, against a live server."""

import re
from contextlib import ExitStack
from functools import partial

from memoryadmin_client import _adapters

from tests.pydantic_ai_extra.rig import Script, call


class Tickets:
    def create(self, **fields):
        raise TimeoutError


def test_the_examples_run(live_server, agent, pytestconfig, monkeypatch, capsys):
    monkeypatch.setenv("MEMORYADMIN_URL", live_server.url)
    monkeypatch.setenv("MEMORYADMIN_API_KEY", agent.secret)
    model = Script("Noted.", "In Kazan.", call("open_ticket", title="Printer on fire"))
    names = {"model": model, "tickets": Tickets()}
    text = (pytestconfig.rootpath / "docs/pydantic-ai.md").read_text()

    with ExitStack() as opened:
        connect = partial(_closed_by, opened, _adapters.blocking_client)
        monkeypatch.setattr(_adapters, "blocking_client", connect)
        for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            exec(compile(example, "docs/pydantic-ai.md", "exec"), names)

    assert "I live in Kazan." in repr(model.asked[1])
    assert capsys.readouterr().out == "In Kazan.\nStopped: unknown\n"


def _closed_by(stack, connect, client):
    return stack.enter_context(connect(client))
