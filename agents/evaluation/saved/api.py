from typing import Any
from uuid import UUID

from rest_framework import serializers

from agents.access.rest import Call, Endpoint, WithStatus, route
from agents.access.shapes import Done, Party, SubjectName
from agents.core import limits
from agents.core.fields import BoundedList, BoundedText, Instant, Name, Paging, Shape, Strict
from agents.evaluation.saved import keeping


def _phrases(help_text: str, **options: Any) -> BoundedList:
    child = BoundedText(max_length=limits.SAVED_CASE_PHRASE_CHARS)
    most = limits.SAVED_CASE_PHRASES
    return BoundedList(child=child, max_length=most, help_text=help_text, **options)


_EVIDENCE = "Words of the corrected memory. A context must have them all."
_STALE = "Words of the wrong memory. A context must not give any as true."


class NewEvaluationCase(Strict):
    memory_id = serializers.UUIDField(help_text="A memory that a person has corrected.")


class EvaluationCaseChange(Strict):
    question = BoundedText(max_length=limits.QUERY_CHARS, required=False)
    evidence = _phrases(_EVIDENCE, required=False)
    stale = _phrases(_STALE, required=False)


class EvaluationCaseFilter(Paging):
    subject_id = Name(source="subject", required=False)
    memory_id = serializers.UUIDField(source="record_id", required=False)


class EvaluationCase(Shape):
    id = serializers.UUIDField()
    memory_id = serializers.UUIDField(source="record_id")
    version = serializers.IntegerField(help_text="Of the memory: the one that the correction made.")
    subject_id = SubjectName(source="record.subject.name")
    messages = serializers.ListField(
        child=serializers.CharField(),
        source="replay.messages",
        help_text="The texts that it quotes.",
    )
    wrong = serializers.CharField(source="replay.wrong.statement")
    corrected = serializers.CharField(source="replay.right.statement")
    question = serializers.CharField(source="replay.question")
    evidence = _phrases(_EVIDENCE, source="replay.evidence")
    stale = _phrases(_STALE, source="replay.stale")
    created_at = Instant()
    actor = Party(source="*")


@Endpoint(EvaluationCase, takes=NewEvaluationCase, statuses=(201, 200))
def save_evaluation_case(call: Call) -> object:
    """Save a memory's latest correction as a case of the suite `corrections`.

    If it is saved already, the answer is 200 with that case.
    """
    saved, is_new = keeping.save_case(call.actor, call.given["memory_id"])
    return WithStatus(201 if is_new else 200, saved)


@Endpoint(EvaluationCase, takes=EvaluationCaseFilter)
def list_evaluation_cases(call: Call) -> object:
    """List the saved cases, newest first."""
    return keeping.list_cases(call.actor, **call.given)


@Endpoint(EvaluationCase)
def get_evaluation_case(call: Call, id: UUID) -> object:
    """Read a saved case."""
    return keeping.get_case(call.actor, id)


@Endpoint(EvaluationCase, takes=EvaluationCaseChange)
def update_evaluation_case(call: Call, id: UUID) -> object:
    """Change a saved case's question or its words."""
    return keeping.change_case(call.actor, id, **call.given)


@Endpoint(Done)
def remove_evaluation_case(call: Call, id: UUID) -> object:
    """Delete a saved case, with its trials in every run."""
    keeping.delete_case(call.actor, id)
    return {"id": id}


urlpatterns = [
    route("evaluation-cases/", get=list_evaluation_cases, post=save_evaluation_case),
    route("evaluation-cases/<uuid:id>/", get=get_evaluation_case, patch=update_evaluation_case),
    route("evaluation-cases/<uuid:id>/remove/", post=remove_evaluation_case),
]
