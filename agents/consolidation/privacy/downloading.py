"""All that a member may read about themselves, as one JSON document. See docs/privacy.md."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Model, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access import audit
from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.rest import rendered
from agents.access.subjects import get_subject
from agents.archives.reading import messages_of
from agents.consolidation.privacy.api import PrivacyChoices
from agents.consolidation.privacy.choices import choices_of
from agents.core.errors import Forbidden
from agents.core.paging import paginate
from agents.memory import outputs
from agents.memory.describe import describe, visible_evidence
from agents.memory.models import Version
from agents.memory.profile import read_profile
from agents.memory.reading import visible_records
from agents.threads.models import Message, Thread
from agents.threads.reading import list_threads

M = TypeVar("M", bound=Model)
FORMAT = "memoryadmin.personal-data/1"
_BATCH = 50


def download(actor: Actor) -> Iterator[bytes]:
    """It reads a batch at a time and holds no transaction, however slow the person's line is."""
    if not (actor.is_member and actor.subject_id):
        raise Forbidden(_("Only the person themself can download this."))
    subject = get_subject(actor, actor.subject_id)
    audit.log(actor, "privacy.download", subject.id, subject.id)
    return _json(_everything(actor, subject))


def _everything(actor: Actor, subject: Subject) -> dict[str, Any]:
    threads = (thread for batch in _batches(list_threads(actor).order_by("id")) for thread in batch)
    return {
        "format": FORMAT,
        "downloaded_at": timezone.now(),
        "subject_id": subject.name,
        "privacy": PrivacyChoices(choices_of(subject.id)).data,
        "profile": {key: entry.value for key, entry in read_profile(actor).items()},
        "memories": _memories(actor),
        "conversations": (_conversation(actor, thread) for thread in threads),
    }


def _memories(actor: Actor) -> Iterator[dict[str, Any]]:
    for records in _batches(visible_records(actor).order_by("id")):
        versions, evidence = defaultdict(list), defaultdict(list)
        for version in Version.objects.filter(record__in=records).order_by("version"):
            versions[version.record_id].append(version)
        for row in visible_evidence(actor).filter(record__in=records).order_by("id"):
            evidence[row.record_id].append(row)
        for memory in outputs.Memory(describe(actor, records), many=True).data:
            yield {
                **memory,
                "evidence": outputs.Evidence(evidence[UUID(memory["id"])], many=True).data,
                "versions": outputs.Version(versions[UUID(memory["id"])], many=True).data,
            }


def _conversation(actor: Actor, thread: Thread) -> dict[str, Any]:
    return {"thread_id": thread.name, "messages": map(_message, messages_of(actor, thread))}


def _message(message: Message) -> dict[str, Any]:
    return {
        "id": message.name,
        "role": message.role,
        "name": message.author or None,
        "content": message.text,
        "created_at": message.created_at,
        "revises": message.revises or None,
        "off_record": message.off_record,
    }


def _batches(rows: QuerySet[M]) -> Iterator[list[M]]:
    page = paginate(rows, size=_BATCH)
    yield page.items
    while page.next_cursor:
        page = paginate(rows, cursor=page.next_cursor, size=_BATCH)
        yield page.items


def _json(value: object) -> Iterator[bytes]:
    """An iterator, alone or as a field, becomes a list that is written as it is read."""
    if isinstance(value, Iterator):
        yield from _enclosed(b"[", map(_json, value), b"]")
    elif isinstance(value, dict) and any(isinstance(each, Iterator) for each in value.values()):
        fields = (chain([rendered(name), b":"], _json(each)) for name, each in value.items())
        yield from _enclosed(b"{", fields, b"}")
    else:
        yield rendered(value)


def _enclosed(start: bytes, items: Iterable[Iterable[bytes]], end: bytes) -> Iterator[bytes]:
    yield start
    for number, item in enumerate(items):
        yield b",\n" if number else b"\n"
        yield from item
    yield end
