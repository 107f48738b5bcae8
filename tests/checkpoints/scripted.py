"""A scripted chat model, and real agents built on it."""

from collections.abc import Callable

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware as HumanInTheLoop
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.types import Command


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


def held(graph, config=None):
    """The texts of the conversation as it is stored."""
    return texts({"messages": [], **graph.get_state(config or on()).values})


def histories(graph):
    """The same for each of the thread's checkpoints, newest first."""
    return [texts({"messages": [], **state.values}) for state in graph.get_state_history(on())]


def transcript(api, thread="t1"):
    return [message["content"] for message in api.get("messages/", thread_id=thread)["results"]]


class Bank:
    """An agent that asks to pay, and pays once a person approves. `paid` has what its tool did."""

    def __init__(self, *payments, approval=True):
        self.payments, self.approval, self.paid = payments, approval, []
        self.model = Scripted(reply=self._reply)

    def on(self, saver):
        def pay(to: str, amount: int) -> str:
            """Pay somebody."""
            self.paid.append((to, amount))
            return f"Paid {amount}"

        if self.approval:
            return chat(saver, self.model, [pay], middleware=[HumanInTheLoop({"pay": True})])
        return chat(saver, self.model, [pay], interrupt_before=["tools"])

    def go_on(self, saver, config=None):
        approved = Command(resume={"decisions": [{"type": "approve"}] * len(self.payments)})
        return self.on(saver).invoke(approved if self.approval else None, config or on())

    def _reply(self, messages):
        if messages[-1].type != "human":
            return "Done"
        calls = [
            {"id": f"call-{len(messages)}-{n}", "name": "pay", "args": {"to": to, "amount": amount}}
            for n, (to, amount) in enumerate(self.payments)
        ]
        return AIMessage("Paying", id=f"asks-{len(messages)}", tool_calls=calls)
