"""What the tools take: those fields of a REST route that a model needs, in words for a model."""

from typing import Any

from rest_framework import serializers

from agents.contexts.shapes import ContextRequest
from agents.core import limits
from agents.core.fields import Paging, Strict
from agents.execution.operations.shapes import OperationFilter
from agents.execution.tasks.shapes import AsOf, TaskFilter
from agents.memory.inputs import Expiry, MemoryCorrection, MemoryFilter, NewMemory, ProfileFilter
from agents.recall.api import SearchRequest

_WHOSE = (
    "Whose memory, such as the user's id. Left out: the subject that the key is bound to, or else "
    "shared memories alone."
)
_ONLY_THEIRS = "Only those about this subject."
_SCOPE = "A path such as acme/reports. Only what applies there."
_MEMORY_ID = "The memory's `id`."
_VERSION = "The memory's `version`, as you last read it."
_EVIDENCE_KIND = (
    "explicit_user_statement if the user said so, tool_result if a tool showed it, inferred if you "
    "deduced it. Default: agent_claim. Weaker evidence never replaces stronger."
)
_EVIDENCE_REF = "Where it came from: THREAD_ID/MESSAGE_ID of a stored message, a URL or a path."
_PAGE = {"limit": "The size of a page.", "cursor": "The `next_cursor` of the page before."}


class Offered(Strict):
    """Keeps the fields that `offers` names. Its text, if not empty, replaces the route's."""

    offers: dict[str, str]

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        for name, words in self.offers.items():
            fields[name].help_text = words or fields[name].help_text
            fields[name].allow_null = False
        if isinstance(self, Paging):
            fields["limit"].default = limits.TOOL_PAGE_SIZE
        return {name: fields[name] for name in self.offers}

    def to_internal_value(self, data: Any) -> Any:
        """Models send null for what they don't use. To a route it clears a field, or shares."""
        meant = {name: v for name, v in data.items() if v is not None or name not in self.offers}
        return super().to_internal_value(meant)


class ById(Offered):
    id = serializers.UUIDField()


class RememberArguments(Offered, NewMemory):
    shared = serializers.BooleanField(default=False)

    offers = {
        "statement": "One fact that makes sense by itself, in the language in which it was said.",
        "subject_id": "Whom it is about, such as the user's id. Needed unless the key is bound to "
        "a subject, or you give `shared` or `supersedes`.",
        "shared": "True if it is about nobody, and every subject's agent should recall it.",
        "kind": "semantic (the default) for a fact or a preference, episodic for an event, "
        "procedural for how to do something.",
        "key": "For an attribute with one value at a time, such as home_city. It enters the "
        "profile, and a newer value ends the older. Reuse the keys that `profile` shows.",
        "value": "The key's value, as any JSON.",
        "scope": "A path such as acme/reports, if it applies only there and below.",
        "supersedes": "The `id` of a memory that was true, and that this one replaces.",
        "compare": "",
        "evidence_kind": _EVIDENCE_KIND,
        "evidence_ref": _EVIDENCE_REF,
        "confidence": "How sure you are.",
        "valid_from": "When it became true, in ISO 8601. Default: when it was said.",
        "valid_to": "When it stops being true, if that is known.",
        "propose": "True to have it wait for a person's approval.",
        "metadata": "Labels of your own, by which `search` can filter.",
    }


class SearchArguments(Offered, SearchRequest):
    offers = {
        "query": "A question or some words, in any language.",
        "subject_id": _WHOSE,
        "scope": _SCOPE,
        "sources": "Default: both.",
        "limit": "The most results to give.",
        "rerank": "Rank more accurately and more slowly, if the server has a reranker.",
        **dict.fromkeys(["kind", "metadata", "thread_id", "since", "until", "valid_at"], ""),
    }


class ContextArguments(Offered, ContextRequest):
    offers = {
        "query": "The request that you are about to answer. Left out: the thread's last one.",
        "subject_id": _WHOSE,
        "scope": _SCOPE,
        "thread_id": "A stored conversation, whose latest turns are then included.",
        "task_id": "A task's `task_id`, whose state is then included.",
        "budget_tokens": "",
        "max_turns": "The most turns of the thread to include.",
        "limit": "",
    }


class ProfileArguments(Offered, ProfileFilter):
    offers = {"subject_id": _WHOSE, "scope": _SCOPE}


class GetMemoryArguments(ById):
    offers = {"id": _MEMORY_ID}


class ListMemoriesArguments(Offered, MemoryFilter):
    offers = {
        "subject_id": _ONLY_THEIRS,
        "shared": "True for shared memories alone, false for none of them.",
        "scope": _SCOPE,
        "kind": "Only this kind.",
        "key": "Only the values of this key.",
        "status": "Default: those in force, which are active and disputed.",
        "valid_at": "",
        **_PAGE,
    }


class CorrectArguments(ById, MemoryCorrection):
    offers = {
        "id": _MEMORY_ID,
        "version": _VERSION,
        "statement": "The right wording, in full.",
        "value": "The right value. If the memory has one, keep it in step with the statement.",
        "key": "The right key. Empty text removes it.",
        "kind": "The right kind.",
        "scope": "The right scope. Empty text means everywhere.",
        "evidence_kind": _EVIDENCE_KIND,
        "evidence_ref": _EVIDENCE_REF,
        "confidence": "How sure you are.",
        "valid_from": "When it really became true, in ISO 8601.",
        "valid_to": "When it really stops being true.",
        "metadata": "Replaces all of its labels.",
    }


class ExpireArguments(ById, Expiry):
    offers = {
        "id": _MEMORY_ID,
        "version": _VERSION,
        "valid_to": "When it stops applying, in ISO 8601. Default: now.",
    }


class ListTasksArguments(Offered, TaskFilter):
    offers = {
        "task_id": "The name that its agent gave the task.",
        "status": "Only those with this status.",
        "subject_id": _ONLY_THEIRS,
        "thread_id": "Only those of this conversation.",
        "needs_person": "True for those that wait for a person.",
        **_PAGE,
    }


class GetTaskArguments(ById, AsOf):
    offers = {
        "id": "The task's `id`, which is not its `task_id`.",
        "state_version": "An earlier version, to read the task as it was then.",
    }


class ListOperationsArguments(Offered, OperationFilter):
    offers = {
        "operation_id": "The name that its agent gave the operation.",
        "outcome": "Only those with this outcome.",
        "action": "Only those of this action, such as create_ticket.",
        "task_id": "Only those of this task.",
        "subject_id": _ONLY_THEIRS,
        "thread_id": "Only those of this conversation.",
        "needs_person": "True for those that wait for a person.",
        **_PAGE,
    }


class GetOperationArguments(ById):
    offers = {"id": "The operation's `id`, which is not its `operation_id`."}
