"""ChatGPT exports no list of custom instructions or saved memories, but conversations hold them.

Each has the instructions of its time, and some have all the memories of their time. A new memory
shows as a call of the tool `bio`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from agents.core.text import fold
from agents.memory.vocabulary import Status
from agents.transfer.files.times import instant
from agents.transfer.formats.base import Found
from agents.transfer.formats.chats import prose
from agents.transfer.formats.chats.lenient import Fields, elements, fields, text
from agents.transfer.formats.chats.remarks import Remark
from agents.transfer.formats.chats.transcript import Transcript
from agents.transfer.items.fact import Fact
from agents.transfer.notes import Place

_ABOUT, _INSTRUCTIONS, _LIST = "about-user", "instructions", "memories"
_ENTRY = re.compile(r"^\d{1,4}\. +(?:\[(\d{4}-\d\d-\d\d)\]\.? *)?", re.MULTILINE)
_FORGET = re.compile(r"\s*(forget|забудь|забыть)\b", re.IGNORECASE)
_WORD = re.compile(r"\w{4,}")
_IDLE_WORDS = {"forget", "that", "user", "about", "their", "забудь", "забыть", "пользователь"}
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class _Seen:
    text: str
    place: Place
    at: datetime | None
    source: str = ""  # as an `evidence_ref`

    @property
    def order(self) -> datetime:
        return self.at or _NEVER


@dataclass
class Memory:
    """Gathers through the whole export, since only the latest of each is still meant."""

    _latest: dict[str, _Seen] = field(default_factory=dict)
    _versions: set[int] = field(default_factory=set)
    _saved: list[_Seen] = field(default_factory=list)

    def notice(
        self, content: Fields, metadata: Fields, transcript: Transcript, at: datetime | None
    ) -> bool:
        """Whether the message is one that carries instructions or memories, and no speech."""
        carried = {kind: words for kind, words in _carried(content, metadata) if words.strip()}
        if not carried or transcript.off_record:
            return False
        for kind, words in carried.items():
            seen = _Seen(words, transcript.place, at or transcript.created_at)
            self._latest[kind] = max(self._latest.get(kind, seen), seen, key=lambda s: s.order)
            self._versions.add(hash((kind, words)))
        return True

    def save(self, words: str, transcript: Transcript, message: str, at: datetime | None) -> None:
        if not transcript.off_record:
            source = f"{transcript.thread}/{message}" if transcript.thread else ""
            self._saved.append(_Seen(words, transcript.place, at or transcript.created_at, source))

    def found(self) -> Found:
        for kind in (_ABOUT, _INSTRUCTIONS):
            if seen := self._latest.get(kind):
                fact = _fact(seen)
                fact.id, fact.pinned, fact.updated_at = f"chatgpt/{kind}", True, seen.at
                yield from prose.in_records(fact)
        listed = self._latest.get(_LIST)
        saved = [seen for seen in self._saved if not listed or seen.order > listed.order]
        if older := len(self._versions) - len(self._latest) + len(self._saved) - len(saved):
            yield Remark.OLDER_MEMORY.at(None, older)
        wishes = [(seen.order, _words(seen.text)) for seen in saved if _FORGET.match(seen.text)]
        for seen in [*(_entries(listed) if listed else ()), *saved]:
            if _FORGET.match(seen.text):
                continue  # It stays in its conversation, as a tool call.
            fact, own = _fact(seen), _words(seen.text)
            if any(at >= seen.order and 2 * len(own & words) > len(words) for at, words in wishes):
                fact.status = Status.PROPOSED
                yield Remark.ASKED_TO_FORGET.at(seen.place)
            yield from prose.in_records(fact)


def _carried(content: Fields, metadata: Fields) -> Iterator[tuple[str, str]]:
    kind, plain = text(content, "content_type"), fields(metadata.get("user_context_message_data"))
    if kind == "model_editable_context":
        yield _LIST, text(content, "model_set_context")
    elif kind == "user_editable_context" or metadata.get("is_user_system_message"):
        loose = "\n".join(part for part in elements(content.get("parts")) if isinstance(part, str))
        about, how = _unfenced(text(content, "user_profile")), text(content, "user_instructions")
        yield _ABOUT, text(plain, "about_user_message") or about
        yield _INSTRUCTIONS, text(plain, "about_model_message") or _unfenced(how) or loose


def _unfenced(prompt: str) -> str:
    """The user's own words, without what ChatGPT tells its model about them."""
    if prompt.startswith("The user provided") and prompt.count("```") > 1:
        return prompt.partition("```")[2].rpartition("```")[0]
    return prompt


def _entries(listed: _Seen) -> Iterator[_Seen]:
    """From `1. [2024-05-12]. Keeps bees.` and so on."""
    lead, *rest = _ENTRY.split(listed.text)
    for day, words in [(None, lead), *zip(rest[::2], rest[1::2], strict=True)]:
        if words.strip():
            yield _Seen(words, listed.place, instant(day) or listed.at)


def _fact(seen: _Seen) -> Fact:
    return Fact(
        place=seen.place, statement=seen.text, recorded_at=seen.at, evidence_ref=seen.source
    )


def _words(sentence: str) -> set[str]:
    return set(_WORD.findall(fold(sentence))) - _IDLE_WORDS
