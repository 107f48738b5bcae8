"""A scripted chat model, and real agents built on it."""

from collections.abc import Callable

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult


class Scripted(BaseChatModel):
    """`reply(messages)` gives text or a message. `seen` has what each call was given."""

    reply: Callable = lambda messages: f"Reply {len(messages)}"
    seen: list = []

    def _generate(self, messages, *args, **kwargs):
        self.seen.append(messages)
        reply = self.reply(messages)
        message = AIMessage(reply) if isinstance(reply, str) else reply
        return ChatResult(generations=[ChatGeneration(message=message)])

    def bind_tools(self, tools, **kwargs):
        return self

    @property
    def _llm_type(self):
        return "scripted"

    @property
    def last_seen(self):
        return [message.text for message in self.seen[-1]]


def chat(saver, model=None, tools=(), **options):
    return create_agent(model or Scripted(), tools, checkpointer=saver, **options)


def on(thread="t1", **configurable):
    return {"configurable": {"thread_id": thread, "user_id": "ann", **configurable}}


def say(graph, text, config=None, **options):
    """The texts of the conversation after one more turn."""
    said = {"messages": [{"role": "user", "content": text}]}
    return texts(graph.invoke(said, config or on(), **options))


def texts(state):
    return [message.text for message in state["messages"]]
