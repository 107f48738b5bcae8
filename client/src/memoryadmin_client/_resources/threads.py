from collections.abc import Iterable, Mapping
from typing import Any

from memoryadmin_client._binding import Mode, Resource, endpoint, listing
from memoryadmin_client._calls import Call, get, given, pages, post, segment
from memoryadmin_client.inputs import Id, NewMessage
from memoryadmin_client.models import Delivery, Message, Page, Thread, ThreadSummary


class Messages(Resource[Mode]):
    @endpoint
    def add(
        self,
        thread_id: str,
        messages: Iterable[NewMessage | Mapping[str, Any]],
        *,
        subject_id: str | None = None,
        scope: str | None = None,
        consolidate: bool | None = None,
        wait: bool | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Delivery]:
        """Add messages to a thread, which is created if new. All are stored, or none is.

        Facts are drawn from them in the background, unless `consolidate` is False. With `wait`,
        they are drawn before this returns, and are in the answer's `consolidation`.
        """
        body = given(subject_id=subject_id, scope=scope, consolidate=consolidate, wait=wait)
        body |= {"thread_id": thread_id, "messages": [*messages]}
        return post("messages/", Delivery, body, idempotency_key).waiting(wait)

    @listing
    def list(
        self,
        *,
        thread_id: str | None = None,
        subject_id: str | None = None,
        page_size: int | None = None,
    ) -> Call[Page[Message]]:
        """Messages, in the order in which they were said. Archived ones need a `thread_id`."""
        return pages("messages/", Message, page_size, thread_id=thread_id, subject_id=subject_id)


class Threads(Resource[Mode]):
    @listing
    def list(
        self,
        *,
        thread_id: str | None = None,
        subject_id: str | None = None,
        waiting: bool | None = None,
        archived: bool | None = None,
        page_size: int | None = None,
    ) -> Call[Page[Thread]]:
        """Threads, newest first. With `waiting`, those whose agent waits for a person."""
        query = given(thread_id=thread_id, subject_id=subject_id, waiting=waiting)
        return pages("threads/", Thread, page_size, archived=archived, **query)

    @endpoint
    def get(self, id: Id) -> Call[Thread]:
        """Read a thread by the server's `id`. For your own name, use `list(thread_id=…)`."""
        return get(f"threads/{segment(id)}/", Thread)

    @endpoint
    def summary(self, id: Id) -> Call[ThreadSummary]:
        """The sentences needed to go on with a thread's work. A short thread has none."""
        return get(f"threads/{segment(id)}/summary/", ThreadSummary)

    @endpoint
    def assign(
        self, id: Id, *, subject_id: str, idempotency_key: str | None = None
    ) -> Call[Thread]:
        """Say whom a thread is about. For operators."""
        body = {"subject_id": subject_id}
        return post(f"threads/{segment(id)}/assign/", Thread, body, idempotency_key)

    @endpoint
    def set_aside(
        self, id: Id, *, set_aside: bool = True, idempotency_key: str | None = None
    ) -> Call[Thread]:
        """Take a waiting thread out of the Inbox until its checkpoints change. For operators."""
        body = {"set_aside": set_aside}
        return post(f"threads/{segment(id)}/set-aside/", Thread, body, idempotency_key)

    @endpoint
    def archive(self, id: Id, *, idempotency_key: str | None = None) -> Call[Thread]:
        """Move a thread to compressed storage, out of search. For operators."""
        return post(f"threads/{segment(id)}/archive/", Thread, {}, idempotency_key)

    @endpoint
    def restore(self, id: Id, *, idempotency_key: str | None = None) -> Call[Thread]:
        """Bring an archived thread back. So does any other use of it."""
        return post(f"threads/{segment(id)}/restore/", Thread, {}, idempotency_key)
