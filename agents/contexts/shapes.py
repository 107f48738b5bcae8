"""What the context routes take and give."""

from typing import Any

from rest_framework import serializers

from agents.access.shapes import SubjectName
from agents.contexts.asking import Settings
from agents.contexts.vocabulary import ItemType, Mark, Reason, Section, Verdict
from agents.core import limits
from agents.core.fields import (
    BoundedList,
    BoundedText,
    Instant,
    Name,
    OrNull,
    Paging,
    Scope,
    Shape,
    Strict,
)
from agents.inference.tokens import TOKENIZERS
from agents.threads.api import NewMessage

_OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


def _text(help_text: str) -> serializers.CharField:
    return BoundedText(
        max_length=limits.CONTEXT_TEXT_CHARS,
        allow_blank=True,
        trim_whitespace=False,
        help_text=help_text,
        **_OPTIONAL,
    )


def _number(least: int, help_text: str, most: int = limits.CONTEXT_TOKENS_MAX) -> Any:
    return serializers.IntegerField(
        min_value=least, max_value=most, help_text=help_text, **_OPTIONAL
    )


class ContextRequest(Strict):
    example = {"subject_id": "alice", "query": "What is the weather like where I live?"}

    query = _text("The request. Left out: the conversation's last message of the user.")
    subject_id = Name(
        source="subject", help_text="Left out: the key's, the task's or the thread's.", **_OPTIONAL
    )
    scope = Scope(help_text="Left out: the thread's.", **_OPTIONAL)
    thread_id = Name(source="thread", **_OPTIONAL)
    task_id = Name(source="task", **_OPTIONAL)
    instructions = _text("The system prompt.")
    messages = BoundedList(
        child=NewMessage(),
        max_length=limits.MESSAGES_PER_REQUEST,
        help_text="The conversation, in place of the stored one. The thread does not get it.",
        **_OPTIONAL,
    )
    budget_tokens = _number(1, f"Default: {Settings.budget_tokens}.")
    reserve_tokens = _number(0, "Of the budget, what to leave for the answer and the tools.")
    max_turns = _number(0, "Before the request. A turn begins at a message of the user.")
    keep_tool_results = _number(0, "How many of the newest stay. Older ones are cleared.")
    tool_result_tokens = _number(1, "A larger result becomes an excerpt and an artifact.")
    limit = _number(0, f"Recalled items. Default: {Settings.limit}.", limits.CONTEXT_RECALLED_MAX)
    rerank = serializers.BooleanField(required=False)
    tokenizer = serializers.ChoiceField(TOKENIZERS, required=False)
    single_system_message = serializers.BooleanField(required=False)


class ContextFilter(Paging):
    subject_id = Name(source="subject", required=False)
    thread_id = Name(source="thread", required=False)
    memory_id = serializers.UUIDField(required=False, help_text="Those that used this record.")
    outdated = serializers.BooleanField(
        required=False, help_text="Those that used a value since corrected or retracted."
    )


class ContextSection(Shape):
    name = serializers.ChoiceField(Section.values)
    tokens = serializers.IntegerField()


class ContextOrigin(Shape):
    section = serializers.ChoiceField(Section.values)
    message_id = Name(allow_null=True)
    changed = serializers.BooleanField(help_text="It differs from what was given, or is new.")


class IncludedItem(Shape):
    section = serializers.ChoiceField(Section.values)
    type = serializers.ChoiceField(ItemType.values)
    id = serializers.UUIDField(allow_null=True, help_text="Null for a message that is not stored.")
    version = serializers.IntegerField(allow_null=True)
    thread_id = Name(allow_null=True)
    message_id = Name(allow_null=True)
    tokens = serializers.IntegerField()
    score = serializers.FloatField(allow_null=True)
    signals = serializers.DictField(child=serializers.FloatField())
    marks = serializers.ListField(child=serializers.ChoiceField(Mark.values))


class DroppedItem(IncludedItem):
    reason = serializers.ChoiceField(Reason.values)


class _Described(Shape):
    id = serializers.UUIDField(allow_null=True, help_text="Null for a reader: nothing is stored.")
    subject_id = SubjectName()
    thread_id = OrNull(source="thread_name")
    task_id = OrNull(source="task_name")
    scope = Scope()
    query = OrNull()
    budget_tokens = serializers.IntegerField(source="settings.budget_tokens")
    reserve_tokens = serializers.IntegerField(source="settings.reserve_tokens")
    max_turns = serializers.IntegerField(source="settings.max_turns", allow_null=True)
    keep_tool_results = serializers.IntegerField(
        source="settings.keep_tool_results", allow_null=True
    )
    tool_result_tokens = serializers.IntegerField(
        source="settings.tool_result_tokens", allow_null=True
    )
    limit = serializers.IntegerField(source="settings.limit")
    rerank = serializers.BooleanField(source="settings.rerank")
    tokenizer = serializers.ChoiceField(TOKENIZERS, source="settings.tokenizer")
    single_system_message = serializers.BooleanField(source="settings.single_system_message")
    sections = ContextSection(many=True)
    tokens = serializers.IntegerField()
    relevant = serializers.BooleanField(help_text="Whether the search found anything relevant.")
    outdated = serializers.BooleanField(
        default=False, help_text="It used a value that was since corrected or retracted."
    )
    created_at = Instant()


class ListedContext(_Described):
    used_version = serializers.IntegerField(
        allow_null=True, help_text="Of the `memory_id`. Null if only its source message was given."
    )
    verdict = OrNull(help_text="The feedback on the `memory_id`.")


class Context(_Described):
    messages = serializers.ListField(
        child=serializers.JSONField(), help_text="In OpenAI's chat format."
    )
    origins = ContextOrigin(many=True, help_text="One for each message.")
    included = IncludedItem(many=True)
    dropped = DroppedItem(many=True)
    more_dropped = serializers.BooleanField(help_text="More was left out than `dropped` lists.")


class NewFeedback(Strict):
    memory_id = serializers.UUIDField()
    verdict = serializers.ChoiceField(Verdict.values)


class Feedback(Shape):
    context_id = serializers.UUIDField()
    memory_id = serializers.UUIDField(source="target_id")
    version = serializers.IntegerField(help_text="Of the record, as the context had it.")
    verdict = serializers.ChoiceField(Verdict.values)
