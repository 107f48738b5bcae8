"""`scripted_llm` is a chat endpoint that needs no model. Import it where you need it."""

import json
from dataclasses import replace

import pytest
from django.conf import settings as current

from agents.inference import chat
from agents.inference.llm_settings import LLMSettings
from tests.loopback import Loopback

KEY = "sk-only-for-tests"
USAGE = {"prompt_tokens": 400, "completion_tokens": 50}


def completion(content, finish_reason="stop", usage=USAGE):
    content = json.dumps(content) if isinstance(content, dict) else content
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": usage}


def fact(quote, statement=None, **more):
    return {"message": 1, "quote": quote, "statement": statement or quote, **more}


def facts(*each):
    return completion({"facts": each})


class ScriptedLLM(Loopback):
    """Gives each answer of `script` in turn, and the last one from then on.

    An answer is that of a `Loopback`, or a function from the request's JSON to one.
    """

    def __init__(self):
        super().__init__(self._next)
        self.script = [facts()]

    @property
    def requests(self):
        return [json.loads(each.body) for each in self.received]

    @property
    def shown(self):
        """For each request, the messages that it asked about."""
        return [json.loads(request["messages"][-1]["content"]) for request in self.requests]

    def configure(self, **changes):
        current.LLM = replace(current.LLM, **changes)

    def _next(self, received):
        answer = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        return answer(json.loads(received.body)) if callable(answer) else answer


@pytest.fixture
def scripted_llm(settings):
    with ScriptedLLM() as server:
        settings.LLM = LLMSettings(f"{server.url}/v1", "scripted", KEY)
        yield server
    chat.shared.cache_clear()
