"""Recognises what a subject said before an erasure, when it is sent again under other ids."""

import re
from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from django.utils import timezone

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.core.ids import keyed_hash
from agents.core.text import fold
from agents.erasure.models import ErasedWords

_WORD = re.compile(r"\w+")
_LONG_WORD = 12  # A script without spaces has whole sentences that look like one word.


def is_telling(text: str) -> bool:
    """Whether it is specific enough to be recognised elsewhere. A lone "yes" is not."""
    words = _WORD.findall(text)
    return len(words) > 1 or any(len(word) >= _LONG_WORD for word in words)


def bury(workspace_id: UUID, said: Iterable[tuple[str, str]]) -> None:
    """`said` has a subject's name and a message's text in each item."""
    bury_hashes(workspace_id, ((name, _wording(workspace_id, text)) for name, text in said))


def bury_hashes(workspace_id: UUID, named: Iterable[tuple[str, UUID]]) -> None:
    """Each with its subject's name. Unlike a tombstone, it follows that subject in a merge."""
    now = timezone.now()
    hashes = {(_owner(workspace_id, name), wording) for name, wording in named}
    ErasedWords.objects.bulk_create(
        [
            ErasedWords(workspace_id=workspace_id, owner=owner, wording=wording, erased_at=now)
            for owner, wording in hashes
        ],
        batch_size=5_000,
        update_conflicts=True,
        unique_fields=["owner", "wording"],
        update_fields=["erased_at"],
    )


def has_hash(workspace_id: UUID, name: str, wording: UUID) -> bool:
    return ErasedWords.objects.filter(owner=_owner(workspace_id, name), wording=wording).exists()


def when_erased(subject: Subject, texts: Iterable[str]) -> dict[str, datetime]:
    """Those of the texts that were erased, each with the last time."""
    known = ErasedWords.objects.filter(owner=_owner(subject.workspace_id, subject.name))
    if not known.exists():
        return {}
    wordings = {text: _wording(subject.workspace_id, text) for text in texts}
    found = dict(known.filter(wording__in=wordings.values()).values_list("wording", "erased_at"))
    return {text: found[wording] for text, wording in wordings.items() if wording in found}


def follow_merge(actor: Actor, source: Subject, target: Subject) -> None:
    old, new = (_owner(actor.workspace_id, subject.name) for subject in (source, target))
    both = ErasedWords.objects.filter(owner__in=[old, new])
    latest = both.order_by("wording", "-erased_at").distinct("wording").values("id")
    both.exclude(id__in=latest).delete()
    both.filter(owner=old).update(owner=new)


def _owner(workspace_id: UUID, name: str) -> UUID:
    """By name, since an erased subject that is used again has a new row."""
    return keyed_hash("owner of words", workspace_id, name)


def _wording(workspace_id: UUID, text: str) -> UUID:
    return keyed_hash("erased words", workspace_id, _WORD.findall(fold(text)) or text)
