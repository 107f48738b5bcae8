"""Making a context, which is stored, and previewing one, which is not.

Assembling calls models, so it holds no lock. Storing checks that no erasure came between.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from agents.access import locks
from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.roles import Right
from agents.access.subjects import subject_to_write
from agents.contexts import given, reading, words
from agents.contexts.asking import Ask, Place, Settings, locate
from agents.contexts.assembling import Assembly, assemble
from agents.contexts.models import Context, Use
from agents.contexts.results import SavedResults
from agents.core import limits, prepared
from agents.core.errors import Erased, Unavailable
from agents.erasure.models import Erasure
from agents.memory.models import Version
from agents.threads.writing import NewMessage

T = TypeVar("T")

_TRIES = 3


class _Overtaken(Exception):
    """Something that the context was made from has been erased or moved since."""


@dataclass(frozen=True)
class _Start:
    """How things stood before anything was read."""

    actor: Actor
    ask: Ask
    place: Place
    erasures: int

    def recheck(self) -> None:
        """Call it under `locks.join_writers`."""
        place = self.place
        if _erasures(self.actor, place).count() != self.erasures:
            ids = [row.id for row in (place.subject, place.thread, place.task) if row]
            if _erasures(self.actor, place).filter(target_id__in=ids).exists():
                raise Erased(_("Its subject, thread or task was erased meanwhile."))
            raise _Overtaken
        now = locate(self.actor, self.ask)
        if now.subject_name != place.subject_name or place.subject not in (None, now.subject):
            raise _Overtaken


@dataclass(frozen=True)
class Draft:
    """A context that is assembled and not stored yet."""

    start: _Start
    ask: Ask
    assembly: Assembly
    erased_words: list[str]  # The caller gets them back, and nothing may keep them.

    @transaction.atomic
    def keep(self) -> Context:
        actor, place = self.start.actor, self.start.place
        locks.join_writers(actor.workspace_id)
        self.start.recheck()
        uses = self._uses()
        if _any_erased([use for use in uses if use.record_id]):
            raise _Overtaken
        context = _as_context(actor, self.ask, place, self.assembly)
        # A subject that is only named could not be erased.
        context.subject = place.subject or subject_to_write(actor, place.subject_name)
        context.traces = self._traces()
        answer = {name: getattr(context, name) for name in ("query", "instructions", "messages")}
        for name in (*answer, "given"):
            setattr(context, name, words.without(self.erased_words, getattr(context, name)))
        context.save(force_insert=True)
        vars(context).update(answer)
        for use in uses:
            use.context = context
        if uses:
            prepared.copy_in(uses)
        return context

    def _uses(self) -> list[Use]:
        uses = {
            entry.id: Use(
                workspace_id=self.start.actor.workspace_id,
                type=entry.type,
                target_id=entry.id,
                version=entry.version,
                record=entry.record,
                fingerprint=entry.record.fingerprint if entry.record else None,
                wording=entry.record.wording if entry.record else None,
            )
            for entry in self.assembly.included
            if entry.id
        }
        return list(uses.values())

    def _traces(self) -> list[UUID]:
        dropped = (entry.id for entry in self.assembly.dropped if entry.id)
        sent = words.sent_with(self.ask).difference(self.erased_words)
        return list({*dropped, *self.assembly.artifact_ids, *map(words.trace_of, sent)})


def make_context(actor: Actor, ask: Ask) -> Context:
    """Call it outside a transaction. It writes no audit row: the context names its author."""
    return draft_and_keep(actor, ask, Draft.keep)


def draft_and_keep(actor: Actor, ask: Ask, keep: Callable[[Draft], T]) -> T:
    """`make_context` for a caller that stores something of its own along with `Draft.keep`."""
    actor.require(Right.CONVERSE)
    for _try in range(_TRIES):
        place = locate(actor, ask)
        start = _Start(actor, ask, place, _erasures(actor, place).count())
        clean = words.without_erased_messages(actor.workspace_id, place, ask)
        erased = words.erased_among(actor.workspace_id, place, clean)
        saved = SavedResults(actor, place, start.recheck, erased)
        with suppress(_Overtaken):
            return keep(Draft(start, clean, assemble(actor, clean, place, saved), erased))
    raise Unavailable(_("Erasures kept changing what this context was made from. Try again."))


def preview(actor: Actor, ask: Ask) -> Context:
    """What `make_context` would give, with no id. It stores nothing, so a reader may ask."""
    place = locate(actor, ask)
    clean = words.without_erased_messages(actor.workspace_id, place, ask)
    assembly = assemble(actor, clean, place, SavedResults(actor, place))
    context = _as_context(actor, clean, place, assembly)
    context.pk = None
    if place.subject_name is not None:
        context.subject = place.subject or Subject(name=place.subject_name)
    return context


def rerun(actor: Actor, context_id: UUID, *, query: str | None = None, **settings: Any) -> Context:
    """A preview of a stored request, with the conversation as it was and memory as it is now.

    `settings` are fields of `Settings`.
    """
    ask = ask_of(reading.get_context(actor, context_id))
    changed = replace(ask.settings, **settings)
    return preview(
        actor, replace(ask, query=ask.query if query is None else query, settings=changed)
    )


def ask_of(context: Context) -> Ask:
    return Ask(
        query=context.query,
        instructions=context.instructions,
        subject=context.subject.name if context.subject else None,
        scope=context.scope,
        thread=context.thread_name or None,
        task=context.task_name or None,
        messages=context.given and [NewMessage(**fields) for fields in context.given],
        settings=Settings(**context.settings),
        asked_at=context.created_at,
    )


def _as_context(actor: Actor, ask: Ask, place: Place, assembly: Assembly) -> Context:
    return Context(
        workspace_id=actor.workspace_id,
        actor_type=actor.party.type,
        actor_id=actor.party.id,
        thread_name=place.thread_name,
        task_name=place.task.name if place.task else "",
        scope=place.scope,
        settings=asdict(ask.settings),
        query=ask.query or assembly.request[: limits.CONTEXT_TEXT_CHARS],
        instructions=ask.instructions,
        given=given.to_keep(ask.messages, assembly.told),
        messages=assembly.messages,
        origins=assembly.origins,
        sections=[{"name": name, "tokens": n} for name, n in assembly.sections.items()],
        included=[entry.as_json() for entry in assembly.included],
        dropped=[entry.as_json() for entry in assembly.dropped],
        more_dropped=assembly.more_dropped,
        tokens=sum(assembly.sections.values()),
        relevant=assembly.relevant,
    )


def _erasures(actor: Actor, place: Place) -> QuerySet[Erasure]:
    """Those that may touch the context. Another subject's can only through `_any_erased`."""
    erasures = Erasure.objects.filter(workspace_id=actor.workspace_id)
    if place.subject is None:
        return erasures
    return erasures.filter(Q(subject_id=None) | Q(subject_id=place.subject.id))


def _any_erased(uses: list[Use]) -> bool:
    versions = Version.objects.filter(
        record__in=[use.record_id for use in uses],
        version__in={use.version for use in uses},
        record__erasure_id=None,
        redacted=False,
    )
    readable = set(versions.values_list("record_id", "version"))
    return any((use.record_id, use.version) not in readable for use in uses)
