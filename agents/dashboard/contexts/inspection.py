"""One context, section by section: what the model was given, and the account of it."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import Any

from django_stubs_ext import StrOrPromise

from agents.access.actor import Actor
from agents.contexts import reading
from agents.contexts.asking import Settings
from agents.contexts.lines import NO_RESULT
from agents.contexts.models import Context
from agents.contexts.vocabulary import ItemType, Section
from agents.dashboard.bars import Span, stacked
from agents.dashboard.contexts.items import Entry, Item, Wording, items_of, wording
from agents.dashboard.tool_calls import ToolCall, read_call
from agents.memory.vocabulary import Standing
from agents.threads.models import Speaker

_CONVERSATION = (Section.TURNS, Section.REQUEST)
_DROPPED_AT_FIRST = 10


@dataclass(frozen=True)
class Given:
    """A message exactly as the model got it."""

    message: dict[str, Any]
    item: Item | None = None

    @property
    def speaker(self) -> StrOrPromise:
        return self.message.get("name") or Speaker(self.message["role"]).label

    @property
    def text(self) -> str:
        content = self.message["content"] or ""
        if isinstance(content, str):
            return content
        return "\n".join(part["text"] for part in content if part["type"] == "text")

    @property
    def attachments(self) -> list[Any]:
        content = self.message["content"]
        return [p for p in content if p["type"] != "text"] if isinstance(content, list) else []

    @property
    def calls(self) -> list[ToolCall]:
        return [read_call(call) for call in self.message.get("tool_calls", ())]


@dataclass(frozen=True)
class Part:
    name: str
    label: StrOrPromise
    tokens: int
    span: Span
    messages: list[Given]
    items: list[Item]  # but for those that are among `messages`

    @property
    def is_conversation(self) -> bool:
        return self.name in _CONVERSATION


@dataclass(frozen=True)
class Mistake:
    then: Wording
    now: Wording | None  # None if it was never true


@dataclass(frozen=True)
class LeftOut:
    section: Section
    items: list[Item]  # perhaps only the first
    total: int


@dataclass(frozen=True)
class Inspection:
    context: Context
    settings: Settings
    parts: list[Part]
    reserve: Span
    dropped: list[Item]
    wrong: list[Mistake]

    @property
    def free_tokens(self) -> int:
        return self.settings.room - self.context.tokens

    @property
    def left_out(self) -> list[LeftOut]:
        totals = Counter(entry["section"] for entry in self.context.dropped)
        groups = groupby(self.dropped, key=attrgetter("section"))
        return [LeftOut(section, list(items), totals[section]) for section, items in groups]

    @property
    def as_json(self) -> str:
        return json.dumps(self.context.messages, ensure_ascii=False, indent=2)


def inspect(
    actor: Actor, context: Context, *, original: Context | None = None, in_full: bool = False
) -> Inspection:
    """`original` is the stored context of which this one is a preview."""
    dropped = context.dropped if in_full else _first_of_each_section(context.dropped)
    items = items_of(actor, context, dropped, original)
    wrong = _mistakes(actor, context, items[: len(context.included)]) if context.pk else []
    return replace(lay_out(context, items), wrong=wrong)


def lay_out(context: Context, items: list[Item]) -> Inspection:
    """`items` are the included ones, and then the dropped."""
    settings, included = Settings(**context.settings), items[: len(context.included)]
    amounts = [section["tokens"] for section in context.sections]
    *spans, _free, reserve = stacked(
        [*amounts, settings.room - context.tokens, settings.reserve_tokens], settings.budget_tokens
    )
    parts = [
        _part(context, section["name"], section["tokens"], span, included)
        for section, span in zip(context.sections, spans, strict=True)
    ]
    dropped = sorted(items[len(included) :], key=lambda item: list(Section).index(item.section))
    return Inspection(context, settings, parts, reserve, dropped, wrong=[])


def _first_of_each_section(entries: list[Entry]) -> list[Entry]:
    sections = ([each for each in entries if each["section"] == name] for name in Section)
    return [entry for section in sections for entry in section[:_DROPPED_AT_FIRST]]


def _mistakes(actor: Actor, context: Context, included: list[Item]) -> list[Mistake]:
    """One for each record, whether the model had the record or only the message that it cites."""
    found = {}
    for claim in reading.wrong_claims_in(actor, context):
        now = None if claim.record.standing == Standing.RETRACTED else wording(claim.record)
        found[str(claim.record_id)] = Mistake(Wording(claim.quote or claim.statement), now)
    for item in included:
        if since := getattr(item.use, "since", ""):
            then = Wording(item.source.text, item.source.value)
            found[item.entry["id"]] = Mistake(
                then, item.now if since == reading.CORRECTED else None
            )
    return list(found.values())


def _part(context: Context, name: str, tokens: int, span: Span, included: list[Item]) -> Part:
    items = [item for item in included if item.section == name]
    messages = _messages_of(context, name)
    spoken = []
    if name in _CONVERSATION:
        spoken = [item for item in items if item.entry["type"] == ItemType.MESSAGE]
        items = [item for item in items if item.entry["type"] != ItemType.MESSAGE]
    # Not every message has an id, so they are paired in order. A stand-in for a result has no
    # item. Nor has a request that came as a query, and so the pairing starts from the end.
    given = [
        Given(message, spoken.pop() if spoken and message["content"] != NO_RESULT else None)
        for message in reversed(messages)
    ]
    return Part(name, Section(name).label, tokens, span, given[::-1], items)


def _messages_of(context: Context, section: str) -> list[dict[str, Any]]:
    if section in _CONVERSATION or not context.settings["single_system_message"]:
        pairs = zip(context.messages, context.origins, strict=True)
        return [message for message, origin in pairs if origin["section"] == section]
    # A blank line joins the sections, and only the first, the instructions, can have one inside.
    names = [each["name"] for each in context.sections if each["name"] not in _CONVERSATION]
    texts = context.messages[0]["content"].rsplit("\n\n", len(names) - 1)
    pieces = zip(reversed(names), reversed(texts), strict=False)
    return [{"role": "system", "content": text} for name, text in pieces if name == section]
