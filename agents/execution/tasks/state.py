"""A task's state as plain data, and what an event does to it."""

from typing import Any

from agents.core import limits
from agents.core.errors import Invalid, TooLarge
from agents.core.ids import canonical_json
from agents.execution.vocabulary import MergeRule

State = dict[str, Any]

PENDING = "pending_operation_id"
FIELDS = (
    "status",
    "waits_for",
    "run_id",
    "schema_version",
    "owner",
    "phase",
    "goal",
    "goal_ref",
    "next_action",
    "question",
    "answer",
    PENDING,
    "artifact_refs",
    "external_refs",
    "scratchpad",
    "merge_rules",
)
PAD = "scratchpad."
NEEDS_PERSON = f"{PAD}needs_person"
EMPTY_SCRATCHPAD: State = {
    "step_count": 0,
    "results": [],
    "finished_subtasks": [],
    "needs_person": False,
}
STANDARD_RULES: dict[str, str] = {
    "artifact_refs": MergeRule.UNION,
    f"{PAD}step_count": MergeRule.ADD,
    f"{PAD}results": MergeRule.APPEND,
    f"{PAD}finished_subtasks": MergeRule.UNION,
}
_TYPE_NAMES = {int: "a whole number", list: "a list", bool: "true or false"}
_LARGEST_NUMBER = 2**53


def applied(state: State, assigned: State, merged: State) -> State:
    """The state after an event. Stored journals are replayed by this, so its results are fixed."""
    after = {**state, "scratchpad": dict(state.get("scratchpad", {}))}
    for path, value in assigned.items():
        holder, name = _place(after, path)
        if value is None and path.startswith(PAD):
            holder.pop(name, None)
        else:
            holder[name] = value
    for path, value in merged.items():
        holder, name = _place(after, path)
        holder[name] = _merge(after["merge_rules"][path], holder.get(name), value, path)
    return after


def check(state: State) -> None:
    """Refuse a state that a caller's change has made malformed or too large."""
    scratchpad, refs = state["scratchpad"], state["artifact_refs"]
    for name, empty in EMPTY_SCRATCHPAD.items():
        if type(scratchpad.get(name)) is not type(empty):
            raise Invalid(f"Expected {_TYPE_NAMES[type(empty)]}.", field=PAD + name)
    if scratchpad["step_count"] < 0:
        raise Invalid("A count can't be negative.", field=f"{PAD}step_count")
    if len(canonical_json(scratchpad).encode()) > limits.SCRATCHPAD_BYTES:
        raise TooLarge(
            f"A scratchpad may be {limits.SCRATCHPAD_BYTES:,} bytes of JSON at most. "
            "Store large results as artifacts.",
            field="scratchpad",
        )
    if len(refs) > limits.ARTIFACT_REFS:
        detail = f"A task may refer to {limits.ARTIFACT_REFS:,} artifacts at most."
        raise TooLarge(detail, field="artifact_refs")
    if not all(isinstance(ref, str) and 0 < len(ref) <= limits.REFERENCE_CHARS for ref in refs):
        detail = f"A reference is text of 1 to {limits.REFERENCE_CHARS:,} characters."
        raise Invalid(detail, field="artifact_refs")


def _place(state: State, path: str) -> tuple[State, str]:
    return (state["scratchpad"], path.removeprefix(PAD)) if path.startswith(PAD) else (state, path)


def _merge(rule: str, held: Any, given: Any, path: str) -> Any:
    if rule == MergeRule.ADD:
        numbers = [0 if held is None else held, given]
        if not all(type(n) in (int, float) and abs(n) <= _LARGEST_NUMBER for n in numbers):
            detail = "The rule `add` adds a number to a number, each within ±2^53."
            raise Invalid(detail, field=f"merge.{path}")
        return sum(numbers)
    held = [] if held is None else held
    if not (isinstance(held, list) and isinstance(given, list)):
        raise Invalid(f"The rule `{rule}` joins a list to a list.", field=f"merge.{path}")
    if rule == MergeRule.APPEND:
        return held + given
    seen = set(map(canonical_json, held))
    fresh = {key: item for item in given if (key := canonical_json(item)) not in seen}
    return held + list(fresh.values())
