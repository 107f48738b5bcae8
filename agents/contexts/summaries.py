"""The summary section. Another app writes the summaries, and adds its reader to `readers`."""

from collections.abc import Callable

from agents.access.actor import Actor
from agents.contexts import fence
from agents.contexts.block import Block, Item
from agents.contexts.meter import Meter
from agents.contexts.vocabulary import Mark
from agents.threads.models import Thread

# Each gives a thread's summary, or "". None may rest on something erased or outdated.
readers: list[Callable[[Actor, Thread], str]] = []


def read(actor: Actor, thread: Thread | None) -> str:
    return next(filter(None, (reader(actor, thread) for reader in readers)), "") if thread else ""


def block(summary: str, meter: Meter, room: int) -> Block:
    """As much of its beginning as fits."""
    text = summary
    while text:
        marks = [Mark.EXCERPT] * (text != summary)
        found = Block(fence.SUMMARY, meter, [Item(fence.line({"text": text, "marks": marks}))])
        if found.tokens <= room:
            return found
        most = min(meter.text(text), room)
        text = meter.cut(text, min(most * room // found.tokens, most - 1) if marks else most - 1)
    return Block(fence.SUMMARY, meter)
