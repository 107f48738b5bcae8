"""A real agent with the middleware, and what its scripted model was given."""

import asyncio

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import AIMessage
from memoryadmin_client.langchain import MemoryMiddleware

from tests.checkpoints.scripted import Scripted, on


class Assistant:
    def __init__(self, client, is_async=False):
        self.client, self.is_async = client, is_async
        self.model, self.contexts = Scripted(reply=lambda messages: "Noted."), []
        self.build()

    def build(self, tools=(), *, before=(), after=(), agent=None, **options):
        """`agent` has more arguments for `create_agent`."""
        memory = MemoryMiddleware(client=self.client, on_context=self.contexts.append, **options)
        middleware = [*before, memory, *after]
        self.graph = create_agent(self.model, tools, middleware=middleware, **agent or {})
        return self

    def run(self, messages, config=None, **options):
        given = {"messages": messages}, on() if config is None else config
        if self.is_async:
            return asyncio.run(self.graph.ainvoke(*given, **options))
        return self.graph.invoke(*given, **options)

    @property
    def seen(self):
        return self.model.seen[-1]

    @property
    def told(self):
        """All that the latest call held, in any field."""
        return "\n".join(repr(message) for message in self.seen)

    @property
    def spoken(self):
        return [message for message in self.seen if message.type != "system"]


class Replacing(AgentMiddleware):
    """Hands on messages as they are, with no ids filled in and no merging by id."""

    def __init__(self, messages):
        self.messages = messages

    def wrap_model_call(self, request, handler):
        return handler(request.override(messages=self.messages))


def calling(*ids, name="look", content="", args=None, **fields):
    calls = [{"id": id, "name": name, "args": args or {}} for id in ids]
    return AIMessage(content, tool_calls=calls, **fields)


def assert_valid(messages):
    """As chat APIs demand: the user begins, and each call is followed by its result."""
    spoken = [message for message in messages if message.type != "system"]
    assert spoken[0].type == "human"
    waiting = []
    for message in spoken:
        if message.type == "tool":
            assert message.tool_call_id == waiting.pop(0)
        else:
            assert waiting == []
            calls = [
                *getattr(message, "tool_calls", ()),
                *getattr(message, "invalid_tool_calls", ()),
            ]
            waiting = [call["id"] for call in calls]
    assert waiting == []
