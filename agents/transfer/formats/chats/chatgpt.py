"""ChatGPT's export, in which a conversation is a tree of messages."""

import re
from datetime import UTC, datetime
from itertools import chain

from agents.threads.models import Speaker
from agents.transfer.files import jsons
from agents.transfer.files.bundle import Bundle, Source
from agents.transfer.formats.base import Format, Found
from agents.transfer.formats.chats import order, picking
from agents.transfer.formats.chats.chatgpt_memory import Memory
from agents.transfer.formats.chats.lenient import Fields, elements, fields, text, time
from agents.transfer.formats.chats.remarks import Remark, no_conversation
from agents.transfer.formats.chats.transcript import Part, Transcript, call
from agents.transfer.notes import Place, Unit
from agents.transfer.options import Options

_WITHIN = ["conversations"]
_SIGN = re.compile(rb'"mapping"\s*:\s*\{')
_OWN_NAME = re.compile(r"conversations(-\d+)?\.json")
_MARK = re.compile("( ?)\ue200([a-z_]+)\ue202([^\ue200\ue201]*)\ue201")
_STRAY_MARK = re.compile("[\ue203\ue204\ue206]| ?【[0-9:]+†[^【】]*】")
_ENTITY_NAME = re.compile(r'\["[^"]*", ?"((?:[^"\\]|\\.)*)"')
_ROLES = frozenset(Speaker.values)
_TYPED = ("", "text", "multimodal_text")
_REASONING = ("thoughts", "reasoning_recap")
_NEVER = datetime.min.replace(tzinfo=UTC)


def _pick(bundle: Bundle) -> list[Source]:
    files = picking.json_files(bundle)
    # Beside its own files, an export has those that the user once uploaded.
    own = [source for source in files if _OWN_NAME.fullmatch(source.basename)]
    found = picking.holding(own or files, _SIGN, _is_conversation, _WITHIN)
    return own if own and found else found


def _is_conversation(record: object) -> bool:
    nodes = fields(fields(record).get("mapping")).values()
    return any("message" in fields(node) or "children" in fields(node) for node in nodes)


def _read(sources: list[Source], options: Options) -> Found:
    memory = Memory()
    records = chain.from_iterable(jsons.values(source, _WITHIN) for source in sources)
    for number, record in enumerate(records, 1):
        place = Place(Unit.CONVERSATION, number)
        if isinstance(fields(record).get("mapping"), dict):
            yield from _Reader(record, place, memory, options.timezone).read()
        else:
            yield no_conversation(record, place)
    yield from memory.found()


class _Reader:
    """Of one conversation."""

    def __init__(self, record: Fields, place: Place, memory: Memory, zone: str) -> None:
        self.memory, self.zone = memory, zone
        self.nodes = {id: fields(node) for id, node in record["mapping"].items()}
        self.current = text(record, "current_node")
        self.last_call = ""
        self.transcript = Transcript(
            place=place,
            origin=FORMAT.name,
            thread=text(record, "conversation_id", "id"),
            title=text(record, "title"),
            created_at=time(record, "create_time", zone=zone),
            off_record=record.get("is_do_not_remember") is True,
        )

    def read(self) -> Found:
        parents = self._parents()
        shown = order.branch(parents, self._leaf(parents))
        others = self.nodes.keys() - shown
        self.transcript.drop(
            Remark.OTHER_BRANCH, sum(bool(self.nodes[id].get("message")) for id in others)
        )
        self.transcript.remark(Remark.OFF_RECORD, self.transcript.off_record)
        for id in shown:
            if (message := self.nodes[id].get("message")) is not None:
                self._add(fields(message), id)
        return self.transcript.finish()

    def _parents(self) -> dict[str, str]:
        """Some files name only a node's parent, and some only its children."""
        listed = {
            child: id
            for id, node in self.nodes.items()
            for child in elements(node.get("children"))
            if isinstance(child, str)
        }
        return {id: text(node, "parent") or listed.get(id, "") for id, node in self.nodes.items()}

    def _leaf(self, parents: dict[str, str]) -> str:
        """If the file does not say which branch was open, the one that was written last."""
        if self.current in parents:
            return self.current
        inner = set(parents.values())
        leaves = [id for id in parents if id not in inner] or list(parents)
        return max(reversed(leaves), key=self._written_at, default="")

    def _written_at(self, id: str) -> datetime:
        return time(fields(self.nodes[id].get("message")), "create_time", zone=self.zone) or _NEVER

    def _add(self, message: Fields, node_id: str) -> None:
        transcript, at = self.transcript, time(message, "create_time", zone=self.zone)
        content, metadata = fields(message.get("content")), fields(message.get("metadata"))
        role = text(fields(message.get("author")), "role")
        if role not in _ROLES:
            transcript.drop(Remark.NOT_A_MESSAGE)
        elif self.memory.notice(content, metadata, transcript, at):
            pass
        elif metadata.get("is_visually_hidden_from_conversation"):
            transcript.drop(Remark.HIDDEN)
        elif text(content, "content_type") in _REASONING:
            transcript.drop(Remark.REASONING)
        else:
            self._add_shown(message, role, text(message, "id") or node_id, at)

    def _add_shown(self, message: Fields, role: str, id: str, at: datetime | None) -> None:
        content, recipient = fields(message.get("content")), text(message, "recipient")
        parts = self._parts(content, elements(fields(message.get("metadata")).get("attachments")))
        if role == Speaker.TOOL:
            name = text(fields(message.get("author")), "name")
            self.transcript.add(role, parts, id=id, at=at, name=name, answers=self.last_call)
            return
        self.last_call = ""
        if role == Speaker.ASSISTANT and recipient not in ("", "all"):
            request = "\n".join(part for part in parts if isinstance(part, str))
            kept_as = self.transcript.add(role, id=id, at=at, calls=[call(id, recipient, request)])
            self.last_call = id
            if recipient == "bio":
                self.memory.save(request, self.transcript, kept_as, at)
            return
        if role == Speaker.USER and text(content, "content_type") not in _TYPED:
            # Such as a page or an editor's window that was shared, which is not the user's words.
            parts = [{"type": "document", "content": p} if isinstance(p, str) else p for p in parts]
        self.transcript.add(role, parts, id=id, at=at)

    def _parts(self, content: Fields, attachments: list[object]) -> list[Part]:
        names = {text(each, "id", "name"): text(each, "name") for each in map(fields, attachments)}
        parts: list[Part] = []
        for part in elements(content.get("parts")) or [text(content, "text", "result", "content")]:
            if words := part if isinstance(part, str) else text(fields(part), "text"):
                cleaned = _unmarked(words)
                self.transcript.remark(Remark.CITATION, cleaned != words)
                parts.append(cleaned)
            elif isinstance(part, dict):
                kind = "image" if text(part, "content_type").startswith("image") else "file"
                file_id = text(part, "asset_pointer").rpartition("/")[2]
                parts.append(self.transcript.mention(kind, names.pop(file_id, "")))
            elif part:
                self.transcript.remark(Remark.OTHER_PART)
        return parts + [self.transcript.mention("file", name) for name in names.values()]


def _unmarked(words: str) -> str:
    """Without what ChatGPT's page shows as citations and widgets."""
    if any(sign in words for sign in "\ue200\ue203†"):
        return _STRAY_MARK.sub("", _MARK.sub(_shown_for, words))
    return words


def _shown_for(mark: re.Match[str]) -> str:
    """A name or a link is a part of its sentence."""
    space, kind, inside = mark.groups()
    if kind.endswith("entity"):
        name = _ENTITY_NAME.match(inside)
        return space + (name[1].replace('\\"', '"') if name else inside)
    if kind in ("url", "link_title", "video"):
        return space + inside.partition("\ue202")[0]
    return ""


FORMAT = Format("chatgpt", "ChatGPT", _pick, _read)
