"""Saying something as a subject, and making the context that a model would answer it from."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from agents.access import audit, locks
from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.roles import Right
from agents.access.subjects import find_subject
from agents.contexts import making
from agents.contexts.asking import Ask, Settings
from agents.contexts.models import Context
from agents.core.errors import Conflict, Erased
from agents.dashboard.playground import replying, scratchpad, turns
from agents.dashboard.playground.names import PATTERN, name_for
from agents.execution.tasks import reading as tasks
from agents.execution.tasks.writing import lock_named
from agents.memory.models import Evidence
from agents.memory.reading import visible_records
from agents.memory.vocabulary import EvidenceKind
from agents.threads.models import Speaker, Thread
from agents.threads.reading import list_threads
from agents.threads.writing import NewMessage, Outcome, store_messages

INSTRUCTIONS = (
    "You are a helpful assistant. Use what you are told about the user, and say so if you don't "
    "know something. You have no tools. Answer briefly, in the user's language."
)
_TITLE_CHARS = 60


@dataclass(frozen=True)
class Window:
    turns: int  # before the request
    budget_tokens: int


@transaction.atomic
def begin(
    actor: Actor, *, subject: str, scope: str, text: str, token: str, confirmed: bool = False
) -> Thread:
    """Start a thread. `token` tells a request that is sent again from the same words said anew."""
    actor.require(Right.OPERATE)
    locks.join_writers(actor.workspace_id)
    if not confirmed and has_real_memory(actor, find_subject(actor, subject)):
        detail = _("This subject has real memory. Tick the box to write to it, or choose another.")
        raise Conflict(detail, field="confirmed", code="real_subject")
    name = name_for(actor.workspace_id, token, subject, scope)
    thread, is_new = _store(actor, name, subject, scope, text, token)
    if is_new and thread.last_position == 1:
        opening = Truncator(" ".join(text.split())).chars(_TITLE_CHARS)
        thread.title = _("Playground: %(opening)s") % {"opening": opening}
        thread.save(update_fields=["title"])
    return thread


@transaction.atomic
def say(actor: Actor, thread_id: UUID, *, text: str, token: str) -> Thread:
    actor.require(Right.OPERATE)
    locks.join_writers(actor.workspace_id)
    thread = turns.playground_thread(actor, thread_id)
    return _store(actor, thread.name, None, None, text, token)[0]


def answer(actor: Actor, thread_id: UUID, window: Window) -> None:
    """Give the last message whichever it lacks of a context and, if an LLM is set, a reply.

    Call it outside a transaction. Calling it again after a failure goes on from there.
    """
    actor.require(Right.OPERATE)
    thread = turns.playground_thread(actor, thread_id)
    if (request := turns.open_request(actor, thread.name)) is None:
        return

    @transaction.atomic
    def keep(draft: making.Draft | None) -> Context | None:
        locks.join_writers(actor.workspace_id)
        task = lock_named(actor, thread.name)  # Two tabs must not both make the context.
        context = turns.context_of(actor, request)
        if context is None and draft:
            context = draft.keep()
            scratchpad.note_context(actor, task, context)
        if context and settings.LLM:
            replying.ask_for_reply(actor, context)
        return context

    if keep(None) is None:
        task = tasks.visible(actor).filter(name=thread.name, subject=thread.subject)
        ask = Ask(
            instructions=INSTRUCTIONS,
            thread=thread.name,
            task=thread.name if task.exists() else None,
            asked_at=request.received_at,
            settings=Settings(
                budget_tokens=window.budget_tokens,
                max_turns=window.turns,
                single_system_message=True,  # Many local models take no more.
            ),
        )
        making.draft_and_keep(actor, ask, keep)


def has_real_memory(actor: Actor, subject: Subject | None) -> bool:
    """Whether it has a thread, a task or a record that did not come from the playground."""
    if subject is None:
        return False
    said_here = Evidence.objects.filter(record=OuterRef("id"), message__name__regex=PATTERN)
    # What a person wrote in place of a record, like what was derived, is as real as its origin.
    earlier = visible_records(actor).filter(line=OuterRef("line"), id__lt=OuterRef("id"))
    successors = Q(Exists(earlier), evidence_kind=EvidenceKind.HUMAN_EDIT)
    others: list[QuerySet[Any]] = [
        list_threads(actor).exclude(name__regex=PATTERN),
        tasks.visible(actor).exclude(name__regex=PATTERN),
        visible_records(actor).filter(~Exists(said_here), ~successors, source_ids=[]),
    ]
    return any(rows.filter(subject=subject).exists() for rows in others)


def _store(
    actor: Actor, name: str, subject: str | None, scope: str | None, text: str, token: str
) -> tuple[Thread, bool]:
    """The thread, and whether the message is new."""
    task = scratchpad.open_task(actor, name, subject)  # A task is locked before a thread.
    message = NewMessage(id=name_for(name, token, text), role=Speaker.USER, content=text)
    stored = store_messages(actor, thread=name, subject=subject, scope=scope, messages=[message])
    if stored.thread is None:
        raise Erased
    if is_new := stored.messages[0].outcome == Outcome.STORED:
        scratchpad.count_turn(actor, task)
        replying.forget_failures(actor, name)
        audit.log(actor, "thread.playground", stored.thread.id, stored.thread.subject_id)
    return stored.thread, is_new
