"""What this app holds: contexts, which go whole with anything in them, and saved tool results."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from uuid import UUID

from django.db.models import Exists, F, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext_lazy as _

from agents.access.actor import Actor
from agents.contexts import chat, results, unstored, words
from agents.contexts.models import Context, Use
from agents.contexts.reading import get_context
from agents.core import limits
from agents.core.sifting import among
from agents.erasure.models import TargetType
from agents.erasure.registry import Holder, Locator, Plan, Target
from agents.erasure.tombstones import bury
from agents.execution.models import Artifact
from agents.memory.models import Record
from agents.threads.models import Message, Speaker, Thread
from agents.threads.writing import NewMessage, as_sent

_BATCH = 2_000
_QUOTES_SOUGHT = 10
_QUOTE_CHARS = 1_000

Said = dict[UUID | None, list[NewMessage]]  # the lost messages, by the subject whom they go for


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
    lost = _lost_messages(plan)
    threads = Thread.with_hidden.filter(Q(erasure_id=plan.id) | Q(among(lost.values("thread"))))
    names = list(
        threads.filter(workspace_id=plan.actor.workspace_id).values_list("name", flat=True)
    )
    its_own = threads.filter(Q(subject=None) | Q(subject=OuterRef("subject")))
    in_threads = Q(thread_name__in=names) & (
        Q(subject=None) | Q(Exists(its_own.filter(name=OuterRef("thread_name"))))
    )

    is_moot = target.type == TargetType.SUBJECT and not contexts.filter(subject=None).exists()
    said = {} if is_moot else _by_subject(plan, lost)
    if target.type in (TargetType.MESSAGE, TargetType.THREAD):
        bury(plan, _stones(plan, said))
    for subject_id, messages in said.items():
        _hide_saved_results(plan, messages, _near(subject_id), in_threads)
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
    if target.type == TargetType.SUBJECT:
        doomed.append(contexts.filter(subject__in=plan.target_ids))
    doomed += _with_words(plan, contexts, said)
    plan.counts["contexts"] = sum(_mark(plan, found) for found in doomed)


def _near(subject_id: UUID | None) -> Q:
    """Names and words are matched only here, so that they reach no other subject's rows."""
    return Q(subject=None) | Q(subject_id=subject_id)


def _by_subject(plan: Plan, lost: QuerySet[Message]) -> Said:
    is_cited = plan.target.type == TargetType.MEMORY
    rows = lost.annotate(owner=F("evidence__record__subject" if is_cited else "thread__subject"))
    said = defaultdict(list)
    for row in rows.defer("keywords").order_by("position").iterator():
        for subject_id in plan.on_behalf_of(row.owner):
            said[subject_id].append(as_sent(row))
    return said


def _stones(plan: Plan, said: Said) -> Iterator[tuple[UUID, UUID | None]]:
    """Tombstones for the latest messages: an agent can resend only what one request takes."""
    most = limits.MESSAGES_PER_REQUEST * len(plan.targets)
    for subject_id, messages in said.items():
        for text in filter(words.is_distinctive, words.texts_of(messages[-most:])):
            yield words.stone_of(plan.actor.workspace_id, subject_id, text), subject_id


def _with_words(plan: Plan, contexts: QuerySet[Context], said: Said) -> Iterator[QuerySet[Context]]:
    is_quoted = plan.target.type in (TargetType.MESSAGE, TargetType.MEMORY)
    statements = defaultdict(list)
    erased = Record.with_hidden.filter(erasure_id=plan.id).order_by("id")
    for owner, statement in erased.values_list("subject", "statement") if is_quoted else ():
        for subject_id in plan.on_behalf_of(owner):
            statements[subject_id].append(statement)
    subject_ids = plan.subject_ids
    if not contexts.filter(subject=None).exists():
        theirs = contexts.filter(subject__in=subject_ids)
        subject_ids = set(theirs.values_list("subject", flat=True).distinct())
    most = _QUOTES_SOUGHT * len(plan.targets)
    for subject_id in subject_ids:
        near = contexts.filter(_near(subject_id))
        telling = sorted(
            set(filter(words.is_distinctive, words.texts_of(said.get(subject_id, []))))
        )
        for traces in _batches(map(words.trace_of, telling)):
            yield near.filter(traces__overlap=traces)
        if is_quoted:
            quotes = {*telling[:most], *filter(words.is_distinctive, statements[subject_id][:most])}
            yield _quoting(near, quotes)


def _batches(ids: Iterable[UUID]) -> list[list[UUID]]:
    """The time that a GIN index takes to read its query grows with the square of the keys."""
    every = list(ids)
    return [every[start : start + _BATCH] for start in range(0, len(every), _BATCH)]


def _lost_messages(plan: Plan) -> QuerySet[Message]:
    """Those that are erased, or else those that an erased record leaves withheld."""
    if plan.target.type == TargetType.MEMORY:
        return Message.objects.filter(evidence__record__erasure_id=plan.id)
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
    each = (
        Q(query__contains=quote)
        | Q(instructions__contains=quote)
        | Q(given_text__contains=json.dumps(quote, ensure_ascii=False)[1:-1])
        for quote in (text[:_QUOTE_CHARS] for text in quotes)
    )
    quoted = Q(Q(pk__in=[]), *each, _connector=Q.OR)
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
