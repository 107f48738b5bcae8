"""What this app holds: contexts, which go whole with anything in them, and saved tool results."""

import json
from collections.abc import Iterable
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext_lazy as _

from agents.access.actor import Actor
from agents.contexts import chat, results, unstored, words
from agents.contexts.history import as_message
from agents.contexts.models import Context, Use
from agents.contexts.reading import get_context
from agents.core import limits
from agents.erasure.models import TargetType
from agents.erasure.registry import Holder, Locator, Plan, Target
from agents.erasure.tombstones import bury
from agents.execution.models import Artifact
from agents.memory.models import Evidence, Record
from agents.threads.models import Message, Speaker, Thread
from agents.threads.writing import NewMessage

_BATCH = 2_000
_QUOTES_SOUGHT = 10
_QUOTE_CHARS = 1_000


def _resolve(actor: Actor, *, context_id: UUID) -> UUID:
    return context_id


def _locate(actor: Actor, id: UUID) -> Target:
    return Target(TargetType.CONTEXT, id, get_context(actor, id).subject_id)


def _hide_one(plan: Plan) -> None:
    """A tool result that was saved for it goes too, unless a thread or another context has it."""
    contexts = Context.objects.filter(workspace_id=plan.actor.workspace_id)
    one = contexts.filter(id=plan.target.id)
    traces = one.values_list("traces", flat=True).get()
    plan.counts["contexts"] = _mark(plan, one)
    saved = plan.actor.narrow(Artifact.objects.filter(id__in=traces, thread_name="", task=None))
    ids = saved.filter(name__startswith=results.NAME_PREFIX).values_list("id", flat=True)
    unused = [id for id in ids if not contexts.filter(traces__contains=[id]).exists()]
    plan.counts["artifacts"] += _mark(plan, saved.filter(id__in=unused))


def _hide(plan: Plan) -> None:
    target = plan.target
    if target.type == TargetType.CONTEXT:
        _hide_one(plan)
        return
    contexts = Context.objects.filter(workspace_id=plan.actor.workspace_id)
    # Names and words are matched only here, so that they reach no other subject's rows.
    near = Q(subject=None) | Q(subject_id=target.subject_id)
    lost = _lost_messages(plan)
    threads = Thread.with_hidden.filter(Q(erasure_id=plan.id) | Q(id__in=lost.values("thread")))
    names = list(
        threads.filter(workspace_id=plan.actor.workspace_id).values_list("name", flat=True)
    )
    its_own = threads.filter(Q(subject=None) | Q(subject=OuterRef("subject")))
    in_threads = Q(thread_name__in=names) & (
        Q(subject=None) | Q(Exists(its_own.filter(name=OuterRef("thread_name"))))
    )

    is_moot = target.type == TargetType.SUBJECT and not contexts.filter(subject=None).exists()
    rows = lost.defer("keywords").order_by("position")
    messages = [] if is_moot else list(map(as_message, rows.iterator()))
    telling = sorted(filter(words.is_distinctive, words.texts_of(messages)))
    if target.type in (TargetType.MESSAGE, TargetType.THREAD):
        # An agent can send again only as much of a conversation as one request takes.
        latest = filter(
            words.is_distinctive, words.texts_of(messages[-limits.MESSAGES_PER_REQUEST :])
        )
        stones = (words.stone_of(plan.actor.workspace_id, target.subject_id, t) for t in latest)
        bury(plan, ((stone, target.subject_id) for stone in stones))
    _hide_saved_results(plan, messages, near, in_threads)
    doomed = [contexts.filter(in_threads)]
    if target.type == TargetType.THREAD and not names:
        own, saved = unstored.rows_of(plan.actor, target.id)
        plan.counts["artifacts"] += _mark(plan, saved)
        doomed.append(own)

    if not contexts.exists():
        return
    for ids in _batches(plan.touched.union(lost.values_list("id", flat=True))):
        doomed.append(
            contexts.filter(id__in=Use.objects.filter(target_id__in=ids).values("context"))
        )
        doomed.append(contexts.filter(traces__overlap=ids))
    for traces in _batches(map(words.trace_of, telling)):
        doomed.append(contexts.filter(near, traces__overlap=traces))
    if target.type == TargetType.SUBJECT:
        doomed.append(contexts.filter(subject_id=target.id))
    elif target.type in (TargetType.MESSAGE, TargetType.MEMORY):
        erased = Record.with_hidden.filter(erasure_id=plan.id).order_by("id")
        statements = erased.values_list("statement", flat=True)[:_QUOTES_SOUGHT]
        quotes = [*telling[:_QUOTES_SOUGHT], *filter(words.is_distinctive, statements)]
        doomed.append(_quoting(contexts.filter(near), quotes))
    plan.counts["contexts"] = sum(_mark(plan, found) for found in doomed)


def _batches(ids: Iterable[UUID]) -> list[list[UUID]]:
    """The time that a GIN index takes to read its query grows with the square of the keys."""
    every = list(ids)
    return [every[start : start + _BATCH] for start in range(0, len(every), _BATCH)]


def _lost_messages(plan: Plan) -> QuerySet[Message]:
    """Those that are erased, or else those that an erased record leaves withheld."""
    if plan.target.type == TargetType.MEMORY:
        cited = Evidence.objects.filter(record__erasure_id=plan.id).values("message")
        return Message.objects.filter(id__in=cited)
    return Message.with_hidden.filter(erasure_id=plan.id)


def _hide_saved_results(plan: Plan, lost: list[NewMessage], near: Q, in_threads: Q) -> None:
    found = [said for message in lost for said in chat.read(message) if said.role == Speaker.TOOL]
    if not found:
        return
    saved = Artifact.objects.filter(
        Q(near, sha256__in=list(map(results.digest_of, found)))
        | Q(in_threads, name__in=list(map(results.name_of, found))),
        workspace_id=plan.actor.workspace_id,
        name__startswith=results.NAME_PREFIX,
        task=None,
    )
    plan.counts["artifacts"] += _mark(plan, saved)


def _quoting(contexts: QuerySet[Context], quotes: Iterable[str]) -> QuerySet[Context]:
    quoted = Q(pk__in=[])
    for quote in (text[:_QUOTE_CHARS] for text in quotes):
        quoted |= Q(query__contains=quote) | Q(instructions__contains=quote)
        quoted |= Q(given_text__contains=json.dumps(quote, ensure_ascii=False)[1:-1])
    return contexts.alias(given_text=Cast("given", TextField())).filter(quoted)


def _mark(plan: Plan, rows: QuerySet[Context] | QuerySet[Artifact]) -> int:
    found: list[tuple[UUID, UUID | None]] = list(rows.values_list("id", "subject_id"))
    if not (ids := [id for id, _subject in found]):
        return 0
    bury(plan, found)
    plan.touched.update(ids)
    return rows.model.objects.filter(id__in=ids).update(erasure_id=plan.id)


HOLDER = Holder(
    hide=_hide,
    models=[Context],
    count_labels={"contexts": _("Contexts")},
    totals={"contexts": Context},
)
LOCATOR = Locator(_resolve, _locate)
