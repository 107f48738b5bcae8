"""Claude's export: conversations, and what it remembers as Markdown."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, count

from agents.core import limits, scopes
from agents.threads.models import Speaker
from agents.transfer.files import jsons
from agents.transfer.files.bundle import Bundle, Source
from agents.transfer.formats.base import Format, Found
from agents.transfer.formats.chats import order, picking, prose
from agents.transfer.formats.chats.lenient import Fields, as_text, elements, fields, text, time
from agents.transfer.formats.chats.remarks import Remark, no_conversation
from agents.transfer.formats.chats.transcript import Part, Transcript, call
from agents.transfer.items.fact import Fact
from agents.transfer.notes import Place, Unit
from agents.transfer.options import Options

_WITHIN = ["conversations"]
_MEMORIES = ("conversations_memory", "project_memories", "memory_files")
_SIGN = re.compile(rf'"(chat_messages|{"|".join(_MEMORIES)})"\s*:'.encode())
_PEOPLE, _PEOPLE_SIGN = "users.json", re.compile(rb'"uuid"\s*:')
_ROLES = {"human": Speaker.USER, **{role.value: role for role in Speaker}}
_LEFT_OUT = {
    "thinking": Remark.REASONING,
    "redacted_thinking": Remark.REASONING,
    "injected_prompt_block": Remark.HIDDEN,
}
_TAG = re.compile(r"^\[(stated|inferred|observed)\] +")


def _pick(bundle: Bundle) -> list[Source]:
    files = picking.json_files(bundle)
    found = picking.holding(files, _SIGN, _is_known, _WITHIN)
    people = [source for source in files if source.basename == _PEOPLE and source not in found]
    return found and found + picking.holding(people, _PEOPLE_SIGN, bool)


def _is_known(record: object) -> bool:
    return not fields(record).keys().isdisjoint(["chat_messages", *_MEMORIES])


def _read(sources: list[Source], options: Options) -> Found:
    lists = [source for source in sources if source.basename == _PEOPLE and len(sources) > 1]
    people = map(fields, chain.from_iterable(map(jsons.values, lists)))
    addresses = {text(person, "uuid"): text(person, "email_address") for person in people}
    is_team, accounts = len(addresses) > 1, set()
    files = (jsons.values(source, _WITHIN) for source in sources if source not in lists)
    for number, given in enumerate(chain.from_iterable(files), 1):
        record = fields(given)
        account = text(fields(record.get("account")), "uuid") or text(record, "account_uuid")
        accounts.add(account)
        subject = (addresses.get(account) or account or None) if is_team else None
        if "chat_messages" in record:
            yield from _conversation(record, Place(Unit.CONVERSATION, number), subject, options)
        elif _is_known(record):
            yield from _memories(record, Place(Unit.ITEM, number), subject, options)
        else:
            yield no_conversation(given, Place(Unit.CONVERSATION, number))
    if is_team or len(accounts - {""}) > 1:
        yield (Remark.TEAM if is_team else Remark.SEVERAL_ACCOUNTS).at(None)


def _conversation(record: Fields, place: Place, subject: str | None, options: Options) -> Found:
    transcript = Transcript(
        place=place,
        origin=FORMAT.name,
        thread=text(record, "uuid"),
        title=text(record, "name"),
        subject=subject,
        created_at=time(record, "created_at", zone=options.timezone),
    )
    messages = [fields(message) for message in elements(record["chat_messages"])]
    shown = _shown(messages, text(record, "current_leaf_message_uuid"))
    transcript.drop(Remark.OTHER_BRANCH, len(messages) - len(shown))
    for message in shown:
        if role := _ROLES.get(text(message, "sender")):
            _add(transcript, message, role, time(message, "created_at", zone=options.timezone))
        else:
            transcript.drop(Remark.NOT_A_MESSAGE)
    return transcript.finish()


def _shown(messages: list[Fields], leaf: str) -> list[Fields]:
    """The open branch, which ends with the last message unless the file names another.

    A message that names no parent, as in older exports, follows the one before it.
    """
    keys = [str(index) for index in range(len(messages))]
    by_id = {text(message, "uuid"): key for key, message in zip(keys, messages, strict=True)}
    named = [text(message, "parent_message_uuid") for message in messages]
    if by_id.keys().isdisjoint(filter(None, named)):
        return messages
    parents, previous = {}, ""
    for key, parent in zip(keys, named, strict=True):
        parents[key], previous = by_id.get(parent, "") if parent else previous, key
    last = by_id.get(leaf, previous) if leaf else previous
    return [messages[int(key)] for key in order.branch(parents, last)]


def _add(transcript: Transcript, message: Fields, role: str, at: datetime | None) -> None:
    """Claude keeps tools' results inside its answer. Here each is a message, between its parts."""
    own = text(message, "uuid")
    ids = chain([own], (own and f"{own}#{number}" for number in count(2)))
    parts: list[Part] = []
    calls: list[Fields] = []
    unanswered: list[str] = []
    blocks = _blocks(message)
    for index, block in enumerate(blocks):
        kind = text(block, "type")
        if kind in ("text", "voice_note"):
            parts.append(text(block, "text"))
        elif kind == "tool_use":
            unanswered.append(text(block, "id") or f"{own}#call{index}")
            calls.append(call(unanswered[-1], text(block, "name"), block.get("input")))
        elif kind == "tool_result":
            if parts or calls:
                transcript.add(role, parts, id=next(ids), at=at, calls=calls)
                parts, calls = [], []
            answers = text(block, "tool_use_id") or next(iter(unanswered), "")
            unanswered = [id for id in unanswered if id != answers]
            result, name = list(_result(block, transcript)), text(block, "name")
            transcript.add(Speaker.TOOL, result, id=next(ids), at=at, name=name, answers=answers)
        elif kind in ("image", "document"):
            parts.append(transcript.mention("image" if kind == "image" else "file"))
        elif kind != "token_budget":  # It holds nothing.
            transcript.remark(_LEFT_OUT.get(kind, Remark.OTHER_PART))
    parts += _attached(message, transcript)
    if parts or calls or not any(text(block, "type") == "tool_result" for block in blocks):
        transcript.add(role, parts, id=next(ids), at=at, calls=calls)


def _blocks(message: Fields) -> list[Fields]:
    """`text` is a flat copy, with the reasoning mixed in, so it serves only if there are none."""
    blocks = elements(message.get("content")) or [text(message, "text", "content")]
    return [{"type": "text", "text": b} if isinstance(b, str) else fields(b) for b in blocks]


def _result(block: Fields, transcript: Transcript) -> Iterator[Part]:
    content = block.get("content")
    for item in content if isinstance(content, list) else [content]:
        if text(fields(item), "type") == "image":
            yield transcript.mention("image")
        else:
            lines = (text(fields(item), key) for key in ("title", "url", "text"))
            yield "\n".join(filter(None, lines)) or as_text(item)


def _attached(message: Fields, transcript: Transcript) -> Iterator[Part]:
    """A pasted or uploaded text is kept beside the user's words, and is never one with them."""
    room, names = limits.MESSAGE_BYTES // 2, set()
    for attachment in map(fields, elements(message.get("attachments"))):
        name, content = text(attachment, "file_name"), text(attachment, "extracted_content")
        size = len(as_text([content]).encode(errors="replace"))
        names.add(name)
        if content and size <= room:
            room -= size
            yield {"type": "document", "name": name, "content": content}
        else:
            yield transcript.mention("file", name)
    for file in map(fields, elements(message.get("files_v2")) or elements(message.get("files"))):
        if (name := text(file, "file_name")) not in names:
            yield transcript.mention("image" if file.get("file_kind") == "image" else "file", name)


def _memories(record: Fields, place: Place, subject: str | None, options: Options) -> Found:
    """A record for each paragraph or item. A project's hold only in that project's scope."""
    documents: list[tuple[str, str, Fields]] = [(text(record, "conversations_memory"), "", {})]
    projects = fields(record.get("project_memories"))
    for id in projects:
        scope = scopes.normalise(f"{options.scope}/projects/{id}")
        documents.append((text(projects, id), scope, {}))
    for file in map(fields, elements(record.get("memory_files"))):
        documents.append((text(file, "content"), "", file))
    for markdown, scope, file in documents:
        path = text(file, "path")
        for section, point in prose.points(prose.parted(markdown)[1]):
            fact = Fact(
                place=place,
                subject=subject,
                statement=_TAG.sub("", point),
                scope=scope,
                recorded_at=time(file, "updated_at", zone=options.timezone),
                metadata={k: v for k, v in {"section": section, "path": path}.items() if v},
            )
            # What a file such as people/jordan.md says is not about the user.
            label = path.strip("/").removesuffix(".md")
            yield from prose.in_records(fact, label if "/" in label else "")


FORMAT = Format("claude", "Claude", _pick, _read)
