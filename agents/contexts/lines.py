"""One message of the conversation on its way to the model, and its shorter forms."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from agents.contexts import facts, fence
from agents.contexts.chat import Call, Said
from agents.contexts.entries import Entry
from agents.contexts.meter import PER_MEDIUM, Chat, Meter
from agents.contexts.standing import Source
from agents.contexts.vocabulary import ItemType, Mark
from agents.threads.models import Speaker

WITHHELD = "[This message is withheld: a fact drawn from it was retracted or erased.]"
CLEARED = "[This tool result was cleared to save room.]"
NO_RESULT = "[No result was recorded for this call. Whether it took effect is unknown.]"
FED_BACK = "[A copy of an earlier context was left out.]"
EMPTY = "[The message is empty.]"
AFTER_EXCERPT = "[An excerpt. The whole"
_NOTHING = "[The tool returned nothing.]"
_UNSEEN = "[An attachment is not shown.]"
_WITHDRAWN = {"outdated": "a fact drawn from these words was retracted or erased"}
# No id takes more tokens than this one, so it stands in for an artifact that is not stored yet.
_ANY_ARTIFACT = UUID("1a" * 16)


@dataclass(frozen=True, kw_only=True)
class Line:
    said: Said
    source: Source
    position: int = -1  # of its message, among those that were read
    is_given: bool = False  # The caller has it, and may send media that only it can see.
    is_made: bool = False  # by the server, in place of a result
    changed: bool = False
    marks: Sequence[str] = ()
    whole: Said | None = None  # as it came. None for a result that is not to be read.
    artifact_id: UUID | None = None

    @property
    def is_result(self) -> bool:
        return self.said.role == Speaker.TOOL

    @property
    def is_noted(self) -> bool:
        return Mark.CLEARED not in self.marks and self.said.text != WITHHELD

    @property
    def is_abridged(self) -> bool:
        """Part of what was said is missing, and is still for recall to find."""
        return Mark.EXCERPT in self.marks and not self.is_result

    def saying(self, text: str, *marks: str) -> "Line":
        said = replace(self.said, text=text)
        return replace(self, said=said, changed=True, marks=[*self.marks, *marks])

    def as_chat(self) -> Chat:
        said = self.said
        texts = [said.text if said.text.strip() else "", _UNSEEN * bool(said.unseen)]
        text = "\n\n".join(filter(None, [*texts, self._address(), self._note()]))
        if self.is_result:
            return {"role": said.role, "content": text or _NOTHING, "tool_call_id": said.call_id}
        message: Chat = {"role": said.role, "content": text or None}
        if said.media:
            message["content"] = [{"type": "text", "text": text}] * bool(text) + [*said.media]
        if said.name:
            message["name"] = said.name
        if said.calls:
            message["tool_calls"] = [call.as_chat() for call in said.calls]
        return message

    def cost(self, meter: Meter) -> int:
        return meter.message(self.as_chat()) + self.is_given * self.said.unseen * PER_MEDIUM

    def origin(self, section: str) -> dict[str, object]:
        changed = self.changed or bool(self._note())
        return {"section": section, "message_id": self.source.name, "changed": changed}

    def entry(self, section: str, thread: str, meter: Meter) -> Entry:
        return Entry(
            section=section,
            type=ItemType.MESSAGE,
            id=self.source.id,
            thread_id=thread or None,
            message_id=self.source.name,
            tokens=self.cost(meter),
            marks=[*self.marks, *facts.marks_of(self.source.outdated)],
        )

    def cleared(self) -> "Line":
        said = replace(self.said, text=CLEARED, unseen=0)
        marks = [*(mark for mark in self.marks if mark != Mark.EXCERPT), Mark.CLEARED]
        return replace(self, said=said, changed=True, marks=marks, whole=None, artifact_id=None)

    def excerpt(self, meter: Meter, most: int) -> "Line":
        """With about `most` tokens of its text and of its calls' arguments."""
        marks = list(dict.fromkeys([*self.marks, Mark.EXCERPT]))
        if calls := self.said.calls:
            texts = [self.said.text, *(call.arguments for call in calls)]
            most //= max(sum(meter.text(text) > most // len(texts) for text in texts), 1)
            calls = [_abridged(call, meter, most) for call in calls]
        said = replace(self.said, text=meter.cut(self.said.text, most), calls=calls)
        artifact_id = _ANY_ARTIFACT if self.is_result else None
        return replace(self, said=said, changed=True, marks=marks, artifact_id=artifact_id)

    def _address(self) -> str:
        if Mark.EXCERPT not in self.marks or self.whole is None:
            return ""
        chars = len(self.whole.text) + sum(len(call.arguments) for call in self.whole.calls)
        size = f"{AFTER_EXCERPT} {'result' if self.is_result else 'message'} has {chars} characters"
        if self.artifact_id is None:
            return f"{size}.]"
        return f"{size}, and is at /api/v1/artifacts/{self.artifact_id}/]"

    def _note(self) -> str:
        if not self.is_noted:
            return ""
        changes = facts.changes(self.source.outdated) + [{**_WITHDRAWN}] * self.source.withheld
        return fence.NOTE.around([fence.line(change) for change in changes])


def _abridged(call: Call, meter: Meter, most: int) -> Call:
    """Arguments must stay a JSON object."""
    opening = json.dumps({"excerpt": f"{meter.cut(call.arguments, most)}…"}, ensure_ascii=False)
    return replace(call, arguments=min(call.arguments, opening, key=len))
