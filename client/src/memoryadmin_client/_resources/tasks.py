from collections.abc import Sequence

from typing_extensions import Unpack

from memoryadmin_client._binding import Mode, Resource, endpoint, listing
from memoryadmin_client._calls import Call, ask, get, given, pages, patch, post, segment
from memoryadmin_client.inputs import Id, NewTask, TaskChange
from memoryadmin_client.models import Page, ResumeCheck, Task, TaskEvent, TaskStatus


class Tasks(Resource[Mode]):
    """A change takes the `state_version` that you read. An old one raises `StaleVersionError`."""

    @endpoint
    def create(
        self, task_id: str, *, idempotency_key: str | None = None, **fields: Unpack[NewTask]
    ) -> Call[Task]:
        """Create a task. The same call again gives the task as it now is."""
        return post("tasks/", Task, {"task_id": task_id, **fields}, idempotency_key)

    @endpoint
    def get(self, id: Id, *, state_version: int | None = None) -> Call[Task]:
        """Read a task, now or as it was at a version."""
        return get(f"tasks/{segment(id)}/", Task, state_version=state_version)

    @listing
    def list(
        self,
        *,
        task_id: str | None = None,
        status: TaskStatus | None = None,
        subject_id: str | None = None,
        thread_id: str | None = None,
        run_id: str | None = None,
        owner: str | None = None,
        needs_person: bool | None = None,
        page_size: int | None = None,
    ) -> Call[Page[Task]]:
        """Tasks, newest first."""
        return pages(
            "tasks/",
            Task,
            page_size,
            task_id=task_id,
            status=status,
            subject_id=subject_id,
            thread_id=thread_id,
            run_id=run_id,
            owner=owner,
            needs_person=needs_person,
        )

    @endpoint
    def update(
        self,
        id: Id,
        *,
        state_version: int,
        idempotency_key: str | None = None,
        **fields: Unpack[TaskChange],
    ) -> Call[Task]:
        """Change the fields that you give. If `merge` is all, the version may be an old one."""
        body = {"state_version": state_version, **fields}
        return patch(f"tasks/{segment(id)}/", Task, body, idempotency_key)

    @endpoint
    def transition(
        self,
        id: Id,
        *,
        state_version: int,
        status: TaskStatus,
        reason: str | None = None,
        question: str | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Task]:
        """Change a task's status. A `question`, with `waiting`, puts it in the Inbox."""
        body = given(reason=reason, question=question)
        body |= {"state_version": state_version, "status": status}
        return post(f"tasks/{segment(id)}/transition/", Task, body, idempotency_key)

    @endpoint
    def answer(
        self, id: Id, *, state_version: int, answer: str, idempotency_key: str | None = None
    ) -> Call[Task]:
        """Answer a task that waits for a person. For operators."""
        body = {"state_version": state_version, "answer": answer}
        return post(f"tasks/{segment(id)}/answer/", Task, body, idempotency_key)

    @listing
    def events(self, id: Id, *, page_size: int | None = None) -> Call[Page[TaskEvent]]:
        """A task's journal, oldest first."""
        return pages(f"tasks/{segment(id)}/events/", TaskEvent, page_size)

    @endpoint
    def check_resume(
        self, id: Id, *, schema_versions: Sequence[int] | None = None
    ) -> Call[ResumeCheck]:
        """Find out whether a task can go on. `schema_versions` are those that you can read."""
        body = given(schema_versions=schema_versions)
        return ask(f"tasks/{segment(id)}/resume-check/", ResumeCheck, body)
