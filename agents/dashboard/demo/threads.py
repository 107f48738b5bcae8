"""A made-up LangGraph thread for the demo, with a subgraph, an edit as a fork and an approval.

The server never imports LangGraph, so its values are built here in the form that it sends them.
"""

import json
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID, uuid4

from agents.access.actor import Actor
from agents.checkpoints import forking, order
from agents.checkpoints.drafts import NewCheckpoint, NewWrite
from agents.checkpoints.edits import MessageEdit
from agents.checkpoints.models import INTERRUPT, INTERRUPT_INDEX, ROOT, Checkpoint
from agents.checkpoints.packing import Node, Tag, Tagged
from agents.checkpoints.saving import save
from agents.checkpoints.shelf import Shelf
from agents.checkpoints.states import put_state

THREAD = "weekend-in-madrid"
_SUBJECT = "alice.sample"
_START = "__start__"
_CLASSES = {"human": "HumanMessage", "ai": "AIMessage", "tool": "ToolMessage"}


@dataclass
class Run:
    """One graph of the thread. Each method stores what LangGraph would for a step."""

    agent: Actor
    namespace: str = ROOT
    parents: dict[str, str] = field(default_factory=dict)
    state: dict[str, Node] = field(default_factory=dict)
    name: str = ""  # of its latest checkpoint
    number: int = -1

    def begin(self, message: Node, *, then: str) -> Checkpoint:
        self._checkpoint("input", {_START: {"messages": [message]}})
        return self.step(message, then=then)

    def step(self, *said: Node, then: str = "", **values: Node) -> Checkpoint:
        self.state = self.state | values | {"messages": [*self.state.get("messages", []), *said]}
        return self._checkpoint("loop", {f"branch:to:{then}": None} if then else {})

    def ask(self, question: Node) -> None:
        fields = {"value": question, "id": uuid4().hex}
        interrupt = Tagged(Tag.KEYWORDS, ["langgraph.types", "Interrupt", fields])
        write = NewWrite(
            checkpoint=self.name,
            task_id=str(uuid4()),
            index=INTERRUPT_INDEX,
            channel=INTERRUPT,
            value=[interrupt],
        )
        save(self.agent, thread=THREAD, namespace=self.namespace, writes=[write])

    def subgraph(self, node: str) -> "Run":
        return Run(self.agent, f"{node}:{uuid4()}", parents={self.namespace: self.name})

    def _checkpoint(self, source: str, triggers: dict[str, Node]) -> Checkpoint:
        shelf = Shelf(UUID(int=0))  # It only folds, and reads nothing.
        state = {key: shelf.fold(value) for key, value in (self.state | triggers).items()}
        versions = dict.fromkeys(state, f"{self.number + 2:032}.0")
        new = NewCheckpoint(
            name=order.name_for(order.now()),
            parent=self.name,
            state=state,
            frame={"v": 4, "channel_versions": versions, "versions_seen": {}},
            metadata={"source": source, "step": self.number, "parents": self.parents},
        )
        saved = save(
            self.agent,
            thread=THREAD,
            subject=_SUBJECT,
            namespace=self.namespace,
            checkpoint=new,
            pieces=shelf.unstored(),
            consolidate=False,
        )
        assert saved.checkpoint is not None
        self.name, self.number = new.name, self.number + 1
        return saved.checkpoint


def load_threads(agent: Actor, operator: Actor) -> None:
    _report(agent)
    _trip(agent, operator)


def _trip(agent: Actor, operator: Actor) -> None:
    run = Run(agent)
    request = "Find me a quiet hotel in Madrid for the weekend, up to {} euros a night."
    asked = run.begin(_message("human", "m1", request.format(1200)), then="model")
    before_reply = replace(run)
    palace = _message("ai", "m2", "The Gran Palacio has a suite at 1,150 euros. Shall I book it?")
    run.step(palace)
    run.begin(_message("human", "m3", "That can't be right. I meant 120."), then="model")

    fix = MessageEdit(request.format(120), id="m1")
    edited = forking.fork(operator, asked.id, messages=[fix])
    run = replace(before_reply, name=edited.name, number=before_reply.number + 1)
    run.state = {"messages": [_message("human", "m1", fix.content)]}

    search = _call("c1", "find_hotels", city="Madrid", max_price=120, quiet=True)
    run.step(_message("ai", "m4", "", tool_calls=[search]), then="hotel_search")
    inner = run.subgraph("hotel_search")
    inner.begin(_message("human", "s1", "Quiet hotels in Madrid, up to 120 euros"), then="search")
    inner.step(then="rank", candidates=["Casa Olmo", "Hostal Lince", "Posada del Río"])
    inner.step(_message("ai", "s2", "Casa Olmo is the quietest of the three."))

    hotel = {"hotel": "Casa Olmo", "price": 108, "room": "double, on the courtyard"}
    found = _message("tool", "m5", json.dumps(hotel), name="find_hotels", tool_call_id="c1")
    run.step(found, then="model", trip={"city": "Madrid", "nights": 2, "budget": 120})
    run.step(_message("ai", "m6", "Casa Olmo has a courtyard room at 108 euros. Shall I book it?"))

    run.begin(_message("human", "m7", "Yes please, Friday to Sunday."), then="model")
    booking = _call("c2", "book_hotel", hotel="Casa Olmo", check_in="Friday", nights=2)
    run.step(_message("ai", "m8", "", tool_calls=[booking]), then="approval")
    run.ask({"question": "Book two nights at Casa Olmo for 216 euros?", "refundable": False})


def _report(agent: Actor) -> None:
    """An agent with no framework and no messages, which saves plain JSON."""
    parent = None
    sections = ["Bookings", "Refunds", "Complaints"]
    for done, stage in enumerate(["collecting", "drafting", "drafting", "sent"]):
        state = {"stage": stage, "written": sections[:done], "to": "team@acme.example"}
        saved = put_state(agent, thread="weekly-report", state=state, parent=parent)
        parent = saved.checkpoint.name if saved.checkpoint else None


def _message(type: str, id: str, content: str, **more: Any) -> Tagged:
    fields = {"content": content, "type": type, "id": id, **more}
    module = f"langchain_core.messages.{type}"
    return Tagged(Tag.PYDANTIC_2, [module, _CLASSES[type], fields, "model_validate_json"])


def _call(id: str, name: str, **arguments: Any) -> dict[str, Any]:
    return {"name": name, "args": arguments, "id": id, "type": "tool_call"}
