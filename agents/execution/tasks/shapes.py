"""What the routes of tasks take and give."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from agents.access.shapes import Party, SubjectName
from agents.core import limits
from agents.core.fields import (
    BoundedDict,
    BoundedJSON,
    BoundedList,
    BoundedText,
    Instant,
    Name,
    OrNull,
    Paging,
    Shape,
    Strict,
)
from agents.execution.tasks.state import PAD, STANDARD_RULES
from agents.execution.vocabulary import MergeRule, Outcome, TaskAct, TaskStatus, WaitsFor

_LARGEST_VERSION = 2**31 - 1


class Text(Name):
    """Optional. Null and "" both clear it."""

    def __init__(self, max_length: int = limits.NAME_CHARS, **options: Any) -> None:
        super().__init__(
            max_length=max_length, required=False, allow_blank=True, allow_null=True, **options
        )

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return super().run_validation(data) or ""


class Version(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{"min_value": 1, "max_value": _LARGEST_VERSION, **options})


@extend_schema_field({"type": "object"})
class Entries(BoundedJSON):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_bytes=limits.SCRATCHPAD_BYTES, required=False, **options)

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, dict):
            raise serializers.ValidationError("Expected an object.")
        return super().to_internal_value(data)


class ExternalRef(Strict):
    is_closed = False  # Answers hold it too, and they may gain fields.

    kind = Name(help_text="The `action` of the check that can look it up.")
    id = Name()
    version = Name(allow_null=True, default=None, help_text="The one that the task relies on.")


class TaskFields(Strict):
    server_sets = ("pending_operation", "verified", "answer", "waits_for")

    run_id = Text()
    schema_version = Version(min_value=0, required=False, help_text="Yours, for this state's form.")
    owner = Text()
    phase = Text()
    goal = Text(limits.TASK_TEXT_CHARS, help_text="In words, for people.")
    goal_ref = Text(limits.REFERENCE_CHARS, help_text="Where the goal was set.")
    next_action = Text(limits.TASK_TEXT_CHARS)
    artifact_refs = BoundedList(
        child=Name(max_length=limits.REFERENCE_CHARS),
        max_length=limits.ARTIFACT_REFS,
        required=False,
    )
    external_refs = BoundedList(
        child=ExternalRef(), max_length=limits.EXTERNAL_REFS, required=False
    )
    scratchpad = Entries(
        help_text="`step_count`, `results`, `finished_subtasks`, `needs_person`, and your own "
        "entries. Those left out stay, and null removes one of your own."
    )


class NewTask(TaskFields):
    example = {"task_id": "refund-1042", "goal": "Refund order 1042", "status": "running"}

    task_id = Name(source="task")
    subject_id = Name(source="subject", required=False, allow_null=True)
    thread_id = Name(source="thread", required=False, allow_null=True)
    status = serializers.ChoiceField(["queued", "running"], default="queued")
    merge_rules = BoundedDict(
        child=serializers.ChoiceField(MergeRule.values),
        max_length=limits.LIST_ITEMS,
        required=False,
        help_text='For your own entries, such as `{"scratchpad.cost": "add"}`.',
    )

    def validate_merge_rules(self, rules: dict[str, str]) -> dict[str, str]:
        for path, rule in rules.items():
            is_own = path.startswith(PAD) and path != f"{PAD}needs_person"
            is_sound = STANDARD_RULES[path] == rule if path in STANDARD_RULES else is_own
            if not is_sound or len(path) > limits.NAME_CHARS:
                raise serializers.ValidationError(
                    f"“{path[:100]}” can't have this rule. Rules are for your own entries of the "
                    "scratchpad, written as scratchpad.NAME. Status never merges."
                )
        return rules


class TaskChange(TaskFields):
    state_version = Version(help_text="Must be current, unless `merge` is all that you send.")
    merge = Entries(help_text='By each path\'s rule: `{"scratchpad.step_count": 1}` adds one.')

    def _why(self, name: str) -> str:
        return "Status changes only by transition/." if name == "status" else super()._why(name)


class Transition(Strict):
    state_version = Version()
    status = serializers.ChoiceField(TaskStatus.values)
    reason = Text(limits.REASON_CHARS)
    question = Text(limits.TASK_TEXT_CHARS, help_text="With `waiting`: puts it in the Inbox.")


class TaskAnswer(Strict):
    state_version = Version()
    answer = BoundedText(max_length=limits.TASK_TEXT_CHARS)


class TaskFilter(Paging):
    task_id = Name(source="task", required=False)
    status = serializers.ChoiceField(TaskStatus.values, required=False)
    subject_id = Name(source="subject", required=False)
    thread_id = Name(source="thread", required=False)
    run_id = Name(required=False)
    owner = Name(required=False)
    needs_person = serializers.BooleanField(required=False)


class AsOf(Strict):
    state_version = Version(required=False, help_text="Rebuild that version from the journal.")


class Understanding(Strict):
    schema_versions = BoundedList(
        child=Version(min_value=0),
        max_length=limits.LIST_ITEMS,
        required=False,
        help_text="Those that the agent can read.",
    )


class OperationInBrief(Shape):
    id = serializers.UUIDField()
    operation_id = Name(source="name")
    action = Name()
    outcome = serializers.ChoiceField(Outcome.values)


class Task(Shape):
    id = serializers.UUIDField(source="task.id")
    task_id = Name(source="task.name")
    subject_id = SubjectName(source="task.subject.name")
    thread_id = OrNull(source="task.thread_name")
    state_version = serializers.IntegerField(source="task.state_version")
    status = serializers.ChoiceField(TaskStatus.values, source="task.status")
    waits_for = OrNull(source="task.waits_for", help_text=", ".join(WaitsFor.values))
    verified = serializers.BooleanField(
        allow_null=True, help_text="If completed: whether a receipt or an artifact backs that."
    )
    run_id = OrNull(source="task.run_id")
    schema_version = serializers.IntegerField(source="task.schema_version")
    owner = OrNull(source="task.owner")
    phase = OrNull(source="task.phase")
    goal = OrNull(source="task.goal")
    goal_ref = OrNull(source="task.goal_ref")
    next_action = OrNull(source="task.next_action")
    question = OrNull(source="task.question")
    answer = OrNull(source="task.answer")
    pending_operation = OperationInBrief(
        allow_null=True, help_text="The oldest in doubt, or else the oldest under way."
    )
    artifact_refs = serializers.ListField(
        child=serializers.CharField(), source="task.artifact_refs"
    )
    external_refs = ExternalRef(many=True, source="task.external_refs")
    scratchpad = serializers.DictField(source="task.scratchpad")
    merge_rules = serializers.DictField(child=serializers.CharField(), source="task.merge_rules")
    created_at = Instant(source="task.created_at")
    updated_at = Instant(source="task.updated_at")


class TaskEvent(Shape):
    number = serializers.IntegerField()
    state_version = serializers.IntegerField(help_text="After it.")
    act = serializers.ChoiceField(TaskAct.values)
    assigned = serializers.DictField(help_text="New values, by path.")
    merged = serializers.DictField(help_text="What was merged in, by path.")
    reason = OrNull()
    operation_uid = serializers.UUIDField(source="operation_id", allow_null=True)
    outcome = OrNull(help_text="What that operation's became.")
    at = Instant()
    actor = Party(source="*")


class Obstacle(Shape):
    code = serializers.CharField()
    detail = serializers.CharField()


class ArtifactState(Shape):
    ref = serializers.CharField()
    condition = serializers.ChoiceField(["intact", "changed", "missing", "unchecked"])


class ObjectState(Shape):
    kind = Name()
    id = Name()
    version = Name(allow_null=True)
    condition = serializers.ChoiceField(["current", "changed", "gone", "unchecked"])
    current_version = Name(allow_null=True)
    why_unchecked = serializers.CharField(allow_null=True)


class ResumeCheck(Shape):
    can_resume = serializers.BooleanField()
    obstacles = Obstacle(many=True)
    state_version = serializers.IntegerField(source="task.state_version")
    status = serializers.ChoiceField(TaskStatus.values, source="task.status")
    next_action = OrNull(source="task.next_action")
    schema_version = serializers.IntegerField(source="task.schema_version")
    schema_condition = serializers.ChoiceField(
        ["understood", "not_understood", "unchecked"], source="schema"
    )
    artifacts = ArtifactState(many=True)
    external_objects = ObjectState(many=True, source="objects")
    unresolved_operations = OperationInBrief(many=True, source="operations")
