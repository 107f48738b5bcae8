"""Letta's agent file: `{agents, blocks}`, or one agent with its `core_memory` in the older form."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import count
from typing import Any

from django.utils.translation import gettext_lazy as _

from agents.core import limits
from agents.core.ids import keyed_hash
from agents.threads.models import Speaker
from agents.transfer.files import jsons
from agents.transfer.files.bundle import Bundle, Source
from agents.transfer.formats.base import Format, Found
from agents.transfer.formats.chats import picking, prose
from agents.transfer.formats.chats.lenient import (
    Fields,
    as_text,
    elements,
    fields,
    text,
    time,
    unique,
    unpacked,
)
from agents.transfer.formats.chats.remarks import Remark, no_conversation
from agents.transfer.formats.chats.transcript import Part, Transcript, call
from agents.transfer.items.fact import Fact
from agents.transfer.notes import Place, Unit
from agents.transfer.options import Options

_SIGN = re.compile(rb'"(agents|core_memory|agent_type)\\?"\s*:')
_REMINDER = re.compile(r"<system-reminder>.*?(?:</system-reminder>|\Z)\s*", re.DOTALL)
_SPEAKS_PLAINLY = ("letta_v1_agent", "react_agent")  # The others speak only by `send_message`.


def _pick(bundle: Bundle) -> list[Source]:
    return picking.holding(picking.json_files(bundle), _SIGN, lambda r: bool(_agents(_opened(r))))


def _opened(record: object) -> Fields:
    return unpacked(record) if isinstance(record, str) else fields(record)


def _agents(file: Fields) -> list[Fields]:
    if "core_memory" in file:
        return [file]
    agents = map(fields, elements(file.get("agents")))
    return [agent for agent in agents if agent.keys() & {"messages", "block_ids", "memory_blocks"}]


def _read(sources: list[Source], options: Options) -> Found:
    places = (Place(Unit.CONVERSATION, number) for number in count(1))
    for source in sources:
        for record in jsons.values(source):
            yield from _file(record, places, options)


def _file(record: object, places: Iterator[Place], options: Options) -> Found:
    file = _opened(record)
    if not (agents := _agents(file)):
        yield no_conversation(record, next(places))
        return
    unclaimed = [fields(block) for block in elements(file.get("blocks"))]
    saved_at = time(file, "updated_at", "created_at", zone=options.timezone)
    for agent in agents:
        reader, ids = _Agent(agent, next(places), options), elements(agent.get("block_ids"))
        yield from reader.conversation()
        # A block that agents share goes with the first of them.
        own = [block for block in unclaimed if block.get("id") in ids]
        unclaimed = [block for block in unclaimed if block.get("id") not in ids]
        for block in own + elements(agent.get("core_memory") or agent.get("memory_blocks")):
            yield from reader.block(fields(block), saved_at, pinned=True)
    for block in unclaimed:
        yield from reader.block(block, saved_at, pinned=False)
    if setup := sum(len(elements(file.get(key))) for key in ("tools", "files", "mcp_servers")):
        yield Remark.AGENT_SETUP.at(None, setup)


class _Agent:
    def __init__(self, agent: Fields, place: Place, options: Options) -> None:
        self.zone, self.name = options.timezone, text(agent, "name")
        self.speaks_plainly = text(agent, "agent_type") in _SPEAKS_PLAINLY
        self.messages = [fields(message) for message in elements(agent.get("messages"))]
        times = [at for message in self.messages if (at := self._time(message))]
        if len(times) == len(self.messages):  # Some versions write the newest first.
            self.messages.sort(key=lambda message: self._time(message) or times[0])
        self.deliveries: set[str] = set()  # the ids of its calls of `send_message`
        # Every file has an `agent-0`, so an agent is known by its name and when it began.
        began = self._time(agent) or min(times, default=None)
        derived = keyed_hash("letta agent", options.subject_id, self.name, began).hex[:20]
        own_id = unique(text(agent, "id"))
        self.id = own_id or f"letta-{derived}"
        self.transcript = Transcript(
            place=place,
            origin=FORMAT.name,
            thread=self.id if own_id or began else "",
            title=self.name,
            created_at=began,
        )

    def conversation(self) -> Found:
        for message in self.messages:
            match text(message, "role"):
                case "user" | "system" | "summary":
                    self._heard(message)
                case "approval" if not message.get("tool_calls"):
                    self.transcript.drop(Remark.AGENT_EVENT)
                case "assistant" | "approval":
                    self._said(message)
                case "tool" | "function":
                    self._returned(message)
                case _:
                    self.transcript.drop(Remark.NOT_A_MESSAGE)
        return self.transcript.take()  # An agent that has only its memory is nothing amiss.

    def block(self, block: Fields, saved_at: datetime | None, *, pinned: bool) -> Found:
        label = text(block, "label")[: limits.LABEL_CHARS]
        changed_at = time(block, "updated_at", zone=self.zone) or saved_at
        known_as = label if pinned and label else f"{label}/{text(block, 'id')}"
        about = {"label": label, "description": text(block, "description"), "agent": self.name}
        fact = Fact(
            place=self.transcript.place,
            statement=text(block, "value"),
            id=unique(text(block, "id")) or f"{self.id}/{known_as}",
            pinned=pinned,
            recorded_at=changed_at,
            updated_at=changed_at,
            metadata={key: value for key, value in about.items() if value},
        )
        return prose.in_records(fact, label)

    def _heard(self, message: Fields) -> None:
        """Letta tells its agent of events in the user's role, and packs them all as JSON."""
        parts, name = self._parts(message), text(message, "name")
        packet = unpacked(parts[0]) if parts and isinstance(parts[0], str) else {}
        kind, role = text(packet, "type"), text(message, "role")
        if kind in ("heartbeat", "login"):
            self.transcript.drop(Remark.AGENT_EVENT)
        elif kind in ("system_alert", "system_message") or role == "summary":
            self._add(message, Speaker.SYSTEM, [text(packet, "message")] if packet else parts)
        elif role == "system":
            self.transcript.drop(Remark.AGENT_SETUP)  # The prompt has a copy of every block.
        else:
            if kind == "user_message":
                parts[0], name = as_text(packet.get("message")), name or text(packet, "name")
            own = [_REMINDER.sub("", part) if isinstance(part, str) else part for part in parts]
            self.transcript.remark(Remark.HIDDEN, own != parts)
            self._add(message, Speaker.USER, own, name=name)

    def _said(self, message: Fields) -> None:
        sent: list[Part] = []
        calls = []
        for each in map(fields, elements(message.get("tool_calls"))):
            function, id = fields(each.get("function")), text(each, "id")
            name, arguments = text(function, "name"), function.get("arguments")
            if name == "send_message" and (words := text(_opened(arguments), "message")):
                sent.append(words)
                self.deliveries.add(id)
            else:
                calls.append(call(id, name, arguments))
        parts = self._parts(message)
        if sent or (calls and not self.speaks_plainly):  # Its text is then its inner monologue.
            self.transcript.remark(Remark.REASONING, any(parts))
            parts = sent
        self._add(message, Speaker.ASSISTANT, parts, calls=calls)

    def _returned(self, message: Fields) -> None:
        returns = [fields(each) for each in elements(message.get("tool_returns"))]
        results: list[tuple[str, list[Part]]] = [
            (text(each, "tool_call_id"), [as_text(each["func_response"])])
            for each in returns
            if text(each, "tool_call_id") and each.get("func_response") is not None
        ]
        for id, parts in results or [(text(message, "tool_call_id"), self._parts(message))]:
            if id in self.deliveries:
                self.deliveries.remove(id)
                self.transcript.drop(Remark.AGENT_EVENT)
            else:
                self._add(message, Speaker.TOOL, parts, name=text(message, "name"), answers=id)

    def _parts(self, message: Fields) -> list[Part]:
        parts: list[Part] = []
        for part in elements(message.get("content")) or [text(message, "content", "text")]:
            kind = text(fields(part), "type") or "text"
            if kind == "text":
                parts.append(part if isinstance(part, str) else text(fields(part), "text"))
            elif kind == "image":
                parts.append(self.transcript.mention("image"))
            else:
                self.transcript.remark(
                    Remark.REASONING if "reasoning" in kind else Remark.OTHER_PART
                )
        return parts

    def _add(self, message: Fields, role: str, parts: list[Part], **more: Any) -> None:
        id, at = unique(text(message, "id")), self._time(message)
        self.transcript.add(role, parts, id=id, at=at, **more)

    def _time(self, record: Fields) -> datetime | None:
        return time(record, "created_at", zone=self.zone)


FORMAT = Format("letta", _("Letta agent file"), _pick, _read)
