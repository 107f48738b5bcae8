"""The examples for checkpoints and LangGraph run as they stand, given a model."""

import asyncio
import re
from contextlib import ExitStack

import pytest
from memoryadmin_client import Client
from memoryadmin_client.langgraph import MemoryAdminSaver, MemoryAdminStore
from pydantic_ai.models.test import TestModel as CallsEveryTool

from tests.checkpoints.scripted import Scripted


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("docs/saver.md", ["My name is Alice."]),
        ("docs/checkpoints.md", ["{'step': 2, 'found': ['a', 'b']}", "Refunded"]),
    ],
)
def test_the_examples_run(page, printed, live_server, agent, pytestconfig, monkeypatch, capsys):
    monkeypatch.setenv("MEMORYADMIN_URL", live_server.url)
    monkeypatch.setenv("MEMORYADMIN_API_KEY", agent.secret)
    text = (pytestconfig.rootpath / page).read_text()
    names = {"__name__": __name__, "model": Scripted(), "tools": []}
    names["pydantic_ai_model"] = CallsEveryTool()

    with ExitStack() as opened:
        opened.enter_context(asyncio.Runner())  # Pydantic AI would leave a loop of its own open.
        for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            exec(compile(example, page, "exec"), names)
            for value in names.values():
                if isinstance(value, Client | MemoryAdminSaver | MemoryAdminStore):
                    opened.callback(value.close)

    output = capsys.readouterr().out
    assert [line for line in printed if line not in output] == []
