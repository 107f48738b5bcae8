"""Where a tool's answer differs from its REST route's."""

from typing import Any

from rest_framework import serializers

from agents.contexts.shapes import Context
from agents.memory.api import Written
from agents.memory.outputs import WrittenMemory
from agents.memory.reconcile import Outcome
from agents.memory.vocabulary import Status

_NOTES = {
    Outcome.CREATED: "Remembered.",
    Outcome.REPEAT: "This was already known, so no new memory was made.",
    Outcome.CHANGED: "The memory was changed.",
    Outcome.DISPUTED: "Not applied. This opened a dispute, which a person will decide. Until then "
    "the earlier memory stays in force. Tell the user, and do not try again.",
    Outcome.OVERRULED: "Not applied. A person has already decided against this. Tell the user, "
    "and do not try again.",
}
_WAITING = "Saved as a proposal. It is not recalled until a person approves it."
_OF_A_CONTEXT = ("id", "subject_id", "messages", "relevant", "tokens", "budget_tokens")


class NotedMemory(WrittenMemory):
    """A model takes any answer that is no error for success, unless it is told in words."""

    def get_fields(self) -> dict[str, Any]:
        note = serializers.SerializerMethodField(help_text="What the call did, in words.")
        return {"note": note, **super().get_fields()}

    def get_note(self, written: Written) -> str:
        was_refused = written.outcome in (Outcome.DISPUTED, Outcome.OVERRULED)
        if written.status == Status.PROPOSED and not was_refused:
            return _WAITING
        return _NOTES[written.outcome]


class ContextInBrief(Context):
    """The account of what was chosen and dropped can be longer than the budget that was asked."""

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        return {name: fields[name] for name in _OF_A_CONTEXT}
