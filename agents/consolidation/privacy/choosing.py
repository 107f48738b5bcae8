"""Reading and changing a subject's choices."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access import audit, locks
from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.roles import Right
from agents.access.subjects import get_subject
from agents.consolidation.models.privacy import Privacy
from agents.consolidation.privacy.choices import Choices, choices_of, words_of
from agents.consolidation.privacy.pausing import set_paused
from agents.consolidation.vocabulary import Topic
from agents.core import limits
from agents.core.errors import Forbidden, Invalid, StaleVersion
from agents.core.text import fold


def read_choices(actor: Actor, subject_id: UUID) -> Choices:
    return choices_of(get_subject(actor, subject_id).id)


@transaction.atomic
def change_choices(
    actor: Actor,
    subject_id: UUID,
    *,
    version: int,
    paused: bool | None = None,
    topics: Collection[str] | None = None,
    words: Sequence[str] | None = None,
) -> Choices:
    """What is not given stays as it is. An agent may tighten the choices, and never loosen them."""
    actor.require(Right.REMEMBER)
    (locks.join_writers if paused is None else locks.exclude_writers)(actor.workspace_id)
    subject = get_subject(actor, subject_id)
    locks.lock_memory(actor.workspace_id, subject.id)
    old = new = choices_of(subject.id)
    if version != old.version:
        raise StaleVersion(old.version)
    if paused not in (None, old.paused):
        new = replace(new, paused_at=timezone.now() if paused else None)
    if topics is not None:
        new = replace(new, topics=_in_order(topics))
    if words is not None:
        new = replace(new, words=_distinct(words))
        _check_words(new.words, old.words)
    if not actor.may(Right.DECIDE):
        _check_tightens(old, new)
    if new.paused != old.paused:
        set_paused(subject.threads.all(), new.paused)
    return _store(actor, subject, old, new)


def keep_the_stricter(actor: Actor, source: Subject, target: Subject) -> None:
    """For a merge, once the source's threads have moved."""
    arriving, old = choices_of(source.id), choices_of(target.id)
    new = replace(
        old,
        paused_at=old.paused_at or arriving.paused_at,
        topics=_in_order(old.topics + arriving.topics),
        words=_distinct(old.words + arriving.words),
    )
    set_paused(target.threads.all(), new.paused)
    _store(actor, target, old, new)


def _in_order(topics: Collection[str]) -> tuple[Topic, ...]:
    return tuple(topic for topic in Topic if topic in topics)


def _distinct(phrases: Iterable[str]) -> tuple[str, ...]:
    found: dict[str, str] = {}
    for phrase in filter(None, (" ".join(phrase.split()) for phrase in phrases)):
        found.setdefault(fold(phrase), phrase)
    return tuple(found.values())


def _check_words(phrases: Sequence[str], before: Sequence[str]) -> None:
    added = [phrase for phrase in phrases if phrase not in before]
    # A merge keeps both lists whole, and a list that it made too long can still be shortened.
    if added and len(phrases) > limits.EXCLUDED_PHRASES:
        detail = _("List %(count)d words or phrases at most.")
        raise Invalid(detail % {"count": limits.EXCLUDED_PHRASES}, field="words")
    for phrase in added:
        if len(phrase) > limits.EXCLUDED_PHRASE_CHARS:
            detail = _("A word or phrase may have %(count)d characters at most.")
            raise Invalid(detail % {"count": limits.EXCLUDED_PHRASE_CHARS}, field="words")
        if not words_of(phrase):
            detail = _("“%(phrase)s” is too general to look for. Use a more specific word.")
            raise Invalid(detail % {"phrase": phrase}, field="words")


def _check_tightens(old: Choices, new: Choices) -> None:
    loosens = {
        "paused": old.paused and not new.paused,
        "topics": set(old.topics) - set(new.topics),
        "words": set(map(fold, old.words)) - set(map(fold, new.words)),
    }
    if field := next((name for name, does in loosens.items() if does), None):
        detail = "An agent may pause and exclude. Only the person or an operator can undo that."
        raise Forbidden(detail, field=field)


def _store(actor: Actor, subject: Subject, old: Choices, new: Choices) -> Choices:
    if new == old:
        return old
    new = replace(new, version=old.version + 1)
    Privacy(
        workspace_id=subject.workspace_id,
        subject=subject,
        version=new.version,
        paused_at=new.paused_at,
        topics=list(new.topics),
        words=list(new.words),
    ).save()
    if new.paused != old.paused:
        audit.log(
            actor, "privacy.pause" if new.paused else "privacy.resume", subject.id, subject.id
        )
    if (new.topics, new.words) != (old.topics, old.words):
        audit.log(actor, "privacy.exclude", subject.id, subject.id)
    return new
