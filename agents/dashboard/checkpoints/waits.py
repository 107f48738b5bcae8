"""Where a thread stands: its latest checkpoint, and what its agent waits for."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.checkpoints import conversation, reading, waiting
from agents.checkpoints.folding import length
from agents.checkpoints.models import ROOT, Checkpoint
from agents.checkpoints.plain import OPAQUE, TYPE, as_storable
from agents.checkpoints.replay import queued_in
from agents.checkpoints.shelf import Shelf
from agents.contexts.reading import list_contexts
from agents.dashboard.checkpoints.said import Said
from agents.dashboard.counting import capped_count
from agents.dashboard.tool_calls import ToolCall, read_call
from agents.execution.models import Operation
from agents.execution.operations import reading as operations
from agents.execution.tasks import reading as tasks
from agents.execution.vocabulary import UNRESOLVED
from agents.threads import archived
from agents.threads.models import Speaker, Thread

GUARD_PAUSE = "unresolved_operation"  # the type of an interrupt by the client's guard
_QUESTIONS = 10
_LOOK_BACK = 10  # messages
_EDITS_IN_A_ROW = 10
_WORDED_IN = ("question", "message", "prompt", "description", "text")


@dataclass(frozen=True)
class Question:
    value: Any

    @property
    def words(self) -> str:
        """An interrupt may hold any value. These are the usual places for a sentence."""
        found = self.value
        if isinstance(found, dict):
            found = next((found[key] for key in _WORDED_IN if key in found), None)
        return found if isinstance(found, str) else ""

    @property
    def is_opaque(self) -> bool:
        return isinstance(self.value, dict) and self.value.get(TYPE) == OPAQUE

    @property
    def calls(self) -> list[ToolCall]:
        """Those that LangChain's human-in-the-loop middleware wants approved."""
        match self.value:
            case {"action_requests": list(requests)}:
                return [read_call(request) for request in requests if isinstance(request, dict)]
        return []

    @property
    def operation_id(self) -> UUID | None:
        """The operation on which the client's guard has paused the run."""
        match self.value:
            case {"type": kind, "id": str(id)} if kind == GUARD_PAUSE:
                with suppress(ValueError):
                    return UUID(id)
        return None


@dataclass(frozen=True)
class Wait:
    thread: Thread
    checkpoint: Checkpoint
    questions: list[Question]
    queued: list[ToolCall]
    request: Said | None  # what the user last said
    was_edited: bool  # since the agent asked
    operations: list[Operation]  # that it is paused on; they are not among the questions

    @property
    def asks_nothing(self) -> bool:
        return bool(self.operations) and not self.questions

    @property
    def is_held(self) -> bool:
        """Whether resuming it now would only pause it again."""
        return any(o.outcome in UNRESOLVED or o.asked_at for o in self.operations)


@dataclass(frozen=True)
class Standing:
    latest: Checkpoint | None = None
    has_checkpoints: bool = False  # perhaps only in other namespaces
    wait: Wait | None = None
    task_count: int = 0
    operation_count: int = 0
    context_count: int = 0

    @property
    def queued_ids(self) -> set[str]:
        return {call.id for call in self.wait.queued} if self.wait else set()


def standing_of(actor: Actor, thread: Thread) -> Standing:
    if not actor.may(Right.INSPECT):
        return Standing()
    archived.restore(actor, [thread])
    work = Standing(
        task_count=tasks.visible(actor).filter(thread_name=thread.name).count(),
        operation_count=operations.visible(actor).filter(thread_name=thread.name).count(),
        context_count=capped_count(list_contexts(actor, thread=thread.name)),
    )
    if latest := reading.find_checkpoint(thread, ROOT)[0]:
        wait = _with_operations(actor, [_wait_at(latest)])[0] if thread.waiting_since else None
        return replace(work, latest=latest, has_checkpoints=True, wait=wait)
    others = reading.list_checkpoints(actor, thread=thread.name)
    return replace(work, has_checkpoints=others.exists())


def waits_of(actor: Actor, threads: list[Thread]) -> list[Wait]:
    """For threads that are marked as waiting, but for those whose checkpoints have gone since."""
    latest = (reading.find_checkpoint(thread, ROOT)[0] for thread in threads)
    return _with_operations(actor, [_wait_at(checkpoint) for checkpoint in latest if checkpoint])


def _with_operations(actor: Actor, waits: list[Wait]) -> list[Wait]:
    """Puts each operation in the place of the question that names it."""
    ids = {question.operation_id for wait in waits for question in wait.questions} - {None}
    found = operations.visible(actor).defer("arguments", "receipt").in_bulk(ids)
    told = []
    for wait in waits:
        named = dict.fromkeys(question.operation_id for question in wait.questions)
        others = [question for question in wait.questions if question.operation_id not in found]
        paused_on = [found[id] for id in named if id in found]
        told.append(replace(wait, questions=others, operations=paused_on))
    return told


def _wait_at(checkpoint: Checkpoint) -> Wait:
    shelf = Shelf(checkpoint.thread_id)
    entries = conversation.entries_at(shelf, checkpoint)
    recent = conversation.read(shelf, entries, length(entries) - _LOOK_BACK, length(entries))
    requests = [Said(placed.message) for placed in recent if placed.message.role == Speaker.USER]
    asked = [Question(as_storable(value)) for value in _asked(shelf, checkpoint)[:_QUESTIONS]]
    return Wait(
        checkpoint.thread,
        checkpoint,
        questions=asked,
        queued=[read_call(call) for call in queued_in(shelf, entries)],
        request=requests[-1] if requests else None,
        was_edited=checkpoint.inherits_wait and not waiting.open_interrupts(checkpoint),
        operations=[],
    )


def _asked(shelf: Shelf, checkpoint: Checkpoint) -> list[Any]:
    """An edit takes over the wait, while the question stays with the checkpoint before it."""
    for _ in range(_EDITS_IN_A_ROW):
        if (asked := waiting.questions(shelf, checkpoint)) or not checkpoint.inherits_wait:
            return asked
        parent = Checkpoint.objects.filter(id__in=[checkpoint.parent_id]).first()
        if parent is None:
            break
        checkpoint = parent
    return []
