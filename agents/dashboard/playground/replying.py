"""The job that has the LLM answer from a stored context. Its row says how the reply is going."""

from dataclasses import replace
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.access import locks
from agents.access.actor import Actor, Party
from agents.consolidation.model import budget, calling
from agents.contexts.models import Context
from agents.core import limits
from agents.core.text import storable
from agents.dashboard.playground import scratchpad, turns
from agents.dashboard.playground.names import name_for
from agents.execution.tasks.writing import lock_named
from agents.inference.chat import ChatFailed, Turn
from agents.inference.llm_settings import LLMSettings
from agents.jobs.kinds import Failure, Kind, Progress, Queue
from agents.jobs.models import Job, Status
from agents.jobs.queue import enqueue, list_jobs, retry_job
from agents.threads.models import Speaker
from agents.threads.writing import NewMessage, store_messages

JOB = "playground_reply"


def job_for(actor: Actor, context: Context) -> Job | None:
    return _jobs(actor).filter(target_id=context.id).first()


def ask_for_reply(actor: Actor, context: Context) -> None:
    """Call it under the lock on the thread's task."""
    job = job_for(actor, context)
    if job is None or job.status == Status.SUCCEEDED:
        enqueue(actor.workspace_id, JOB, context.id)
    elif job.status == Status.FAILED:
        retry_job(actor, job.id)


def forget_failures(actor: Actor, thread_name: str) -> None:
    """Once the chat has gone on, they have no reason to wait in the Inbox."""
    contexts = actor.narrow(Context.with_hidden.filter(thread_name=thread_name))
    _jobs(actor).filter(status=Status.FAILED, target_id__in=contexts.values("id")).delete()


def reply(workspace_id: UUID, context_id: UUID) -> Progress:
    context = Context.objects.filter(workspace_id=workspace_id, id=context_id).first()
    if context is None:
        return Progress.DONE
    # In the name of the operator who asked, with no more than an agent's rights.
    actor = replace(Actor.system(workspace_id), party=Party(context.actor_type, context.actor_id))
    if _is_awaited(actor, context):
        _store(actor, context, _complete(context))
    return Progress.DONE


def _jobs(actor: Actor) -> QuerySet[Job]:
    return list_jobs(actor).filter(kind=JOB)


def _is_awaited(actor: Actor, context: Context) -> bool:
    request = turns.open_request(actor, context.thread_name)
    return request is not None and request.name == turns.request_name(context.origins)


def _complete(context: Context) -> str:
    """Every failure is final: a person is watching, and decides whether to pay for another try."""
    llm: LLMSettings | None = settings.LLM
    if llm is None:
        raise Failure(_("The worker has no LLM set."), final=True)
    if any(m.get("tool_calls") or not isinstance(m["content"], str) for m in context.messages):
        raise Failure(_("The playground can't send tool calls or attachments."), final=True)
    given = [Turn(message["role"], message["content"]) for message in context.messages]
    request = calling.Request(given, limits.PLAYGROUND_REPLY_TOKENS)
    try:
        answer = calling.call_within_cap(context.workspace_id, llm, request)
    except ChatFailed as failure:
        raise Failure(failure.problem, final=True) from None
    except budget.CapReached:
        detail = _("Too little is left of the LLM's daily cap, which starts again at midnight UTC.")
        raise Failure(detail, final=True) from None
    if not answer.is_complete:
        raise Failure(_("The LLM's reply was cut off."), final=True)
    if not answer.text:
        raise Failure(_("The LLM's reply was empty."), final=True)
    return storable(answer.text)


@transaction.atomic
def _store(actor: Actor, context: Context, text: str) -> None:
    """Not if the chat went on meanwhile, or if something that the model was told is now erased."""
    locks.join_writers(actor.workspace_id)
    task = lock_named(actor, context.thread_name)
    if Context.objects.filter(id=context.id).exists() and _is_awaited(actor, context):
        message = NewMessage(id=name_for(context.id), role=Speaker.ASSISTANT, content=text)
        store_messages(actor, thread=context.thread_name, messages=[message])
        scratchpad.count_reply(actor, task)


def _model_time() -> timedelta:
    llm: LLMSettings | None = settings.LLM
    return llm.time if llm else timedelta()


KIND = Kind(JOB, gettext_lazy("A reply in the playground"), reply, Queue.MODELS, _model_time)
