from collections.abc import Iterable, Mapping
from typing import Any, Literal

from typing_extensions import Unpack

from memoryadmin_client._binding import Mode, Resource, endpoint, listing
from memoryadmin_client._calls import Call, get, given, pages, post, segment
from memoryadmin_client.inputs import ContextOptions, Id, NewMessage
from memoryadmin_client.models import Context, Feedback, ListedContext, Page


class Contexts(Resource[Mode]):
    @endpoint
    def create(
        self,
        query: str | None = None,
        *,
        subject_id: str | None = None,
        thread_id: str | None = None,
        task_id: str | None = None,
        instructions: str | None = None,
        messages: Iterable[NewMessage | Mapping[str, Any]] | None = None,
        idempotency_key: str | None = None,
        **options: Unpack[ContextOptions],
    ) -> Call[Context]:
        """Assemble the messages for a model's next call, within a budget of tokens.

        `messages` is used in place of the stored conversation, and the thread does not get it.
        Raises `BudgetTooSmallError` if the instructions, the task and the request don't fit.
        """
        body = given(
            query=query,
            subject_id=subject_id,
            thread_id=thread_id,
            task_id=task_id,
            instructions=instructions,
            messages=None if messages is None else [*messages],
            **options,
        )
        return post("contexts/", Context, body, idempotency_key)

    @endpoint
    def get(self, id: Id) -> Call[Context]:
        """Read a context as the model was given it."""
        return get(f"contexts/{segment(id)}/", Context)

    @listing
    def list(
        self,
        *,
        subject_id: str | None = None,
        thread_id: str | None = None,
        memory_id: Id | None = None,
        outdated: bool | None = None,
        page_size: int | None = None,
    ) -> Call[Page[ListedContext]]:
        """Contexts, newest first. `outdated`: it used a value since corrected or retracted."""
        query = given(
            subject_id=subject_id, thread_id=thread_id, memory_id=memory_id, outdated=outdated
        )
        return pages("contexts/", ListedContext, page_size, **query)

    @endpoint
    def feedback(
        self,
        id: Id,
        *,
        memory_id: Id,
        verdict: Literal["helpful", "wrong", "irrelevant"],
        idempotency_key: str | None = None,
    ) -> Call[Feedback]:
        """Report on a record that the context included. "wrong" sends it to a person."""
        body = {"memory_id": memory_id, "verdict": verdict}
        return post(f"contexts/{segment(id)}/feedback/", Feedback, body, idempotency_key)
