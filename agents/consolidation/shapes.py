from rest_framework import serializers

from agents.access.shapes import SubjectName
from agents.consolidation import vocabulary
from agents.consolidation.asked import Standing
from agents.core.fields import Instant, Name, OrNull, Paging, Shape, Strict
from agents.memory.outputs import Memory
from agents.threads import api as threads


class Run(Shape):
    id = serializers.UUIDField()
    subject_id = SubjectName()
    thread_id = Name(source="thread.name", allow_null=True, default=None)
    trigger = serializers.ChoiceField(vocabulary.Trigger.values)
    status = serializers.ChoiceField(vocabulary.RunStatus.values)
    stage = serializers.ChoiceField(vocabulary.Stage.values, help_text="The last that it reached.")
    error = OrNull()
    messages = serializers.IntegerField(help_text="How many it read.")
    counts = serializers.DictField(
        child=serializers.IntegerField(), help_text="Its decisions, by outcome."
    )
    model = OrNull(help_text="Null if no model was asked.")
    fallback = OrNull(help_text="Why the rules read alone: `cap`, `failing` or `asked`.")
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    cost = serializers.FloatField(allow_null=True, help_text="Null unless prices are set.")
    started_at = Instant()
    finished_at = Instant(allow_null=True)


class RunDecision(Shape):
    id = serializers.UUIDField()
    message_id = Name(source="message_name", allow_null=True)
    start = serializers.IntegerField(help_text="With `stop`, where in the message, in characters.")
    stop = serializers.IntegerField()
    text = serializers.CharField(
        source="words", allow_null=True, help_text="Null for a secret, and for private words."
    )
    outcome = serializers.ChoiceField(vocabulary.Outcome.values)
    reason = OrNull(help_text=f"Why it was skipped: {', '.join(vocabulary.Skipped.values)}.")
    by_model = serializers.BooleanField()
    memory_id = serializers.UUIDField(source="record_id", allow_null=True)
    other_memory_id = serializers.UUIDField(
        source="other_id", allow_null=True, help_text="The record that it replaced or disputes."
    )


class RunFilter(Paging):
    subject_id = Name(source="subject", required=False)
    thread_id = Name(source="thread", required=False)
    status = serializers.ChoiceField(vocabulary.RunStatus.values, required=False)
    changed = serializers.BooleanField(required=False, help_text="It did more than skip.")


class ConsolidationRequest(Strict):
    example = {"thread_id": "chat-1", "wait": True}

    thread_id = Name(source="thread", required=False)
    subject_id = Name(source="subject", required=False)
    again = serializers.BooleanField(default=False, help_text="Read the thread from its start.")
    wait = serializers.BooleanField(default=False, help_text="Answer when the work is done.")
    rules_only = serializers.BooleanField(default=False, help_text="With `wait`: ask no model.")


class Consolidation(Shape):
    status = serializers.ChoiceField(
        [standing.value for standing in Standing],
        help_text="Unless it is `done`, the work stays queued for a worker.",
    )
    detail = OrNull()
    runs = Run(many=True)
    memories = Memory(many=True, help_text="The records that were made, or gained evidence.")


class NewMessages(threads.NewMessages):
    wait = serializers.BooleanField(default=False, help_text="Answer once the facts are drawn.")


class Delivery(threads.Delivery):
    consolidation = Consolidation(required=False, help_text="Only with `wait`.")
