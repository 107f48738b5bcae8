from collections.abc import Sequence

from memoryadmin_client._binding import Mode, Resource, endpoint, listing
from memoryadmin_client._calls import Call, get, given, pages, patch, post, segment
from memoryadmin_client.inputs import Id
from memoryadmin_client.models import Done, EvaluationCase, Page


class EvaluationCases(Resource[Mode]):
    """Corrections that were saved as cases. The suite `corrections` runs them."""

    @endpoint
    def save(self, memory_id: Id, *, idempotency_key: str | None = None) -> Call[EvaluationCase]:
        """Save a memory's latest correction. Saving it again gives the same case."""
        return post("evaluation-cases/", EvaluationCase, {"memory_id": memory_id}, idempotency_key)

    @endpoint
    def get(self, id: Id) -> Call[EvaluationCase]:
        """Read a saved case."""
        return get(f"evaluation-cases/{segment(id)}/", EvaluationCase)

    @endpoint
    def update(
        self,
        id: Id,
        *,
        question: str | None = None,
        evidence: Sequence[str] | None = None,
        stale: Sequence[str] | None = None,
        idempotency_key: str | None = None,
    ) -> Call[EvaluationCase]:
        """Change the question, or replace a list of words."""
        body = given(question=question, evidence=evidence, stale=stale)
        return patch(f"evaluation-cases/{segment(id)}/", EvaluationCase, body, idempotency_key)

    @listing
    def list(
        self,
        *,
        subject_id: str | None = None,
        memory_id: Id | None = None,
        page_size: int | None = None,
    ) -> Call[Page[EvaluationCase]]:
        """Saved cases, newest first."""
        return pages(
            "evaluation-cases/",
            EvaluationCase,
            page_size,
            subject_id=subject_id,
            memory_id=memory_id,
        )

    @endpoint
    def remove(self, id: Id, *, idempotency_key: str | None = None) -> Call[Done]:
        """Delete a saved case, with its trials in every run."""
        return post(f"evaluation-cases/{segment(id)}/remove/", Done, {}, idempotency_key)
