"""Finding a playground thread, and what belongs to each of its turns."""

from uuid import UUID

from django.db.models import QuerySet

from agents.access.actor import Actor
from agents.contexts.models import Context
from agents.contexts.reading import list_contexts
from agents.core.errors import NotFound
from agents.dashboard.playground.names import is_from_playground
from agents.threads.models import Message, Speaker, Thread
from agents.threads.reading import get_thread, list_messages


def playground_thread(actor: Actor, thread_id: UUID) -> Thread:
    """An agent's own conversation can't be continued from here."""
    thread = get_thread(actor, thread_id)
    if not is_from_playground(thread.name):
        raise NotFound
    return thread


def open_request(actor: Actor, thread_name: str) -> Message | None:
    """The thread's last message, if it is the user's. No other can still get a reply."""
    last = list_messages(actor, thread=thread_name).last()
    return last if last and last.role == Speaker.USER else None


def contexts_since(actor: Actor, message: Message) -> QuerySet[Context]:
    """Those of its thread, newest first."""
    contexts = list_contexts(actor, thread=message.thread.name)
    return contexts.filter(created_at__gte=message.received_at)


def context_of(actor: Actor, request: Message) -> Context | None:
    made = contexts_since(actor, request).defer(None)
    return next((each for each in made if request_name(each.origins) == request.name), None)


def request_name(origins: list[dict[str, str | None]]) -> str | None:
    """The message that a context was made for is its last."""
    return origins[-1]["message_id"]
