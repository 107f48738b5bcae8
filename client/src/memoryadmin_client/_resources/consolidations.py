from memoryadmin_client._binding import Mode, Resource, endpoint, listing
from memoryadmin_client._calls import Call, get, given, pages, post, segment
from memoryadmin_client.inputs import Id
from memoryadmin_client.models import Consolidation, Page, Run, RunDecision, RunStatus


class Consolidations(Resource[Mode]):
    @endpoint
    def run(
        self,
        *,
        thread_id: str | None = None,
        subject_id: str | None = None,
        again: bool | None = None,
        wait: bool | None = None,
        rules_only: bool | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Consolidation]:
        """Read the messages that wait in a thread, in a subject's threads, or in all.

        `again` reads a thread from its start. With `wait`, this returns when the work is done.
        """
        body = given(thread_id=thread_id, subject_id=subject_id, again=again)
        body |= given(wait=wait, rules_only=rules_only)
        return post("consolidations/", Consolidation, body, idempotency_key).waiting(wait)

    @listing
    def list(
        self,
        *,
        subject_id: str | None = None,
        thread_id: str | None = None,
        status: RunStatus | None = None,
        changed: bool | None = None,
        page_size: int | None = None,
    ) -> Call[Page[Run]]:
        """Runs, newest first. With `changed`, those that did more than skip."""
        query = given(subject_id=subject_id, thread_id=thread_id, status=status, changed=changed)
        return pages("consolidations/", Run, page_size, **query)

    @endpoint
    def get(self, id: Id) -> Call[Run]:
        """Read a run."""
        return get(f"consolidations/{segment(id)}/", Run)

    @listing
    def decisions(self, id: Id, *, page_size: int | None = None) -> Call[Page[RunDecision]]:
        """What a run kept and skipped, and why."""
        return pages(f"consolidations/{segment(id)}/decisions/", RunDecision, page_size)
