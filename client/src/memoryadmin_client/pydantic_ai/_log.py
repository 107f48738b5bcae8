"""A conversation's record and entries as the state of a checkpoint.

`messages` is the current history, and `left` has those of the branches that it has left.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter
from pydantic_ai import DeferredToolRequests
from pydantic_ai.conversation_store import ConversationEntry, ConversationRecord

from memoryadmin_client._history import chat, threads
from memoryadmin_client._history.chat import Json
from memoryadmin_client.models import CheckpointWithState
from memoryadmin_client.pydantic_ai import _messages

FRAMEWORK = "pydantic-ai"
REVISIONS_KEPT = 100
# They stand in the message that made the calls, so that they are erased with it.
_DEFERRED = "deferred_tool_requests"
# The thread says these, and goes on being right when it is copied or its subject is merged.
_NOT_STORED = {"conversation_id", "scope", "head_id", _DEFERRED}


@dataclass
class Log:
    """With no record, a conversation that is not stored."""

    record: ConversationRecord | None = None
    checkpoint_id: str | None = None
    messages: dict[str, list[Json]] = field(default_factory=dict)  # by the entry's id
    parents: dict[str, str | None] = field(default_factory=dict)
    # Those that the history has only grown from, with nothing erased or edited since.
    earlier_revisions: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, checkpoint: CheckpointWithState) -> "Log":
        state, log = checkpoint.state, cls(checkpoint_id=checkpoint.checkpoint_id)
        for message in (*state["messages"], *state["left"]):
            log.messages.setdefault(_messages.entry_id_of(message), []).append(message)
        line = list(dict.fromkeys(map(_messages.entry_id_of, state["messages"])))
        log.parents = dict(zip(line, [None, *line], strict=False)) | state["left_parents"]
        names = {"conversation_id": checkpoint.thread_id, "scope": checkpoint.subject_id}
        names["head_id"] = line[-1] if line else None
        log.record = record = _adapter(ConversationRecord).validate_python(state["record"] | names)
        record.deferred_tool_requests = _deferred_in(state["messages"])
        if (altered := log._altered()) == state["altered"]:
            log.earlier_revisions = state["earlier_revisions"]
        else:  # A copy from before has the old words, and would store them under new ids.
            record.revision += f"+{altered}"
        return log

    @property
    def revision(self) -> str | None:
        return self.record.revision if self.record else None

    def has_run(self, run_id: str) -> bool:
        firsts = (entry[0].get(_messages.OWN, {}) for entry in self.messages.values())
        return any(first.get("run_id") == run_id for first in firsts)

    def history(self, head_id: str | None) -> list[ConversationEntry]:
        line = self._line(head_id)
        messages = _messages.from_chat([self.messages[id] for id in line])
        return [
            ConversationEntry(id=id, parent_id=self.parents[id], message=message)
            for id, message in zip(line, messages, strict=True)
        ]

    def then(self, record: ConversationRecord, entries: Sequence[ConversationEntry] = ()) -> "Log":
        log = Log(record, self.checkpoint_id, dict(self.messages), dict(self.parents))
        for entry in entries:
            log.messages[entry.id] = _messages.to_chat(entry.id, entry.message)
            log.parents[entry.id] = entry.parent_id
        if self.record and self.record.head_id in (None, *log._line(record.head_id)):
            revisions = dict.fromkeys([*self.earlier_revisions, self.record.revision])
            log.earlier_revisions = list(revisions)[-REVISIONS_KEPT:]
        return log

    def state(self) -> Json:
        assert self.record
        line = self._line(self.record.head_id)
        messages = [_without_deferred(message) for id in line for message in self.messages[id]]
        if waiting := self.record.deferred_tool_requests:
            at = max((n for n, m in enumerate(messages) if m.get("tool_calls")), default=None)
            if at is None:
                raise ValueError("The deferred tool requests are not among the messages' calls.")
            messages[at][_DEFERRED] = _dumped(waiting)
        current = set(line)
        left = [id for tip in self.record.branches for id in self._line(tip) if id not in current]
        kept = Log(messages={id: self.messages[id] for id in (*line, *left)})
        return {
            FRAMEWORK: threads.FORMAT,
            "messages": messages,
            "left": [_without_deferred(m) for id in dict.fromkeys(left) for m in self.messages[id]],
            "left_parents": {id: self.parents[id] for id in left},
            "record": _dumped(self.record, exclude=_NOT_STORED),
            "altered": kept._altered(),
            "earlier_revisions": self.earlier_revisions,
        }

    def question(self) -> Json | None:
        """For the Inbox, which shows the calls' arguments beside it."""
        if not (self.record and (waiting := self.record.deferred_tool_requests)):
            return None
        kinds = {"approvals": waiting.approvals, "calls": waiting.calls}
        return {kind: [call.tool_name for call in calls] for kind, calls in kinds.items() if calls}

    def _line(self, head_id: str | None) -> list[str]:
        line = []
        while head_id is not None:
            line.append(head_id)
            head_id = self.parents[head_id]
        return line[::-1]

    def _altered(self) -> int:
        """Grows with each message that is edited, and again when it is erased."""
        return sum(
            (not _messages.is_as_written(message)) + (_messages.OWN not in message)
            for entry in self.messages.values()
            for message in entry
        )


def _deferred_in(messages: Sequence[Json]) -> DeferredToolRequests | None:
    asking = next((message for message in messages if _DEFERRED in message), None)
    if asking is None:
        return None
    waiting: DeferredToolRequests
    waiting = _adapter(DeferredToolRequests).validate_python(asking[_DEFERRED])
    if _messages.is_as_written(asking):
        return waiting
    calls = chat.calls_of(asking)  # Whoever approves must see what would run.
    for call in (*waiting.approvals, *waiting.calls):
        call.args = calls[call.tool_call_id]["arguments"]
    return replace(waiting, validated_args={})


def _without_deferred(message: Json) -> Json:
    return {key: value for key, value in message.items() if key != _DEFERRED}


def _dumped(value: Any, **which: set[str]) -> Json:
    dumped: Json = _adapter(value.__class__).dump_python(value, mode="json", **which)
    return dumped


@cache
def _adapter(kind: Any) -> Any:
    # An adapter of a dataclass takes no config, and one of an optional dataclass does.
    config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
    return TypeAdapter(kind | None, config=config)
