"""A withheld message stays in its conversation, and feeds no memory, search or context."""

import re
from collections.abc import Sequence
from uuid import UUID

from django.db.models import F, QuerySet

from agents.core.ids import keyed_hash
from agents.erasure import words
from agents.erasure.registry import Plan
from agents.erasure.tombstones import bury
from agents.threads import titles
from agents.threads.models import SPOKEN, Message, Thread

RANDOM_ID = re.compile(
    r"[0-9a-f]{8}-?[0-9a-f]{4}-?[47][0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}"
)
_BATCH = 500


def withhold(plan: Plan, messages: QuerySet[Message]) -> None:
    """These hold an erased fact. So will any of them that is sent again."""
    if plan.is_for_good:
        recognise(plan, messages)
        mark(plan, messages.filter(erasure_id=None))


def mark(plan: Plan, messages: QuerySet[Message]) -> None:
    titles.clear(plan, messages)
    messages.update(withheld=True)


def recognise(plan: Plan, messages: QuerySet[Message], *, telling_only: bool = False) -> None:
    """Stores hashes by which these are withheld if they come again, in any thread."""
    if not plan.is_for_good:
        return
    workspace_id = plan.actor.workspace_id
    names = messages.values_list("name", "revises", "fingerprint", "thread__subject")
    stones = (
        (stone, plan.subject_for(owner))
        for name, first, content, owner in names
        if (stone := roaming_stone(workspace_id, first or name, content))
    )
    bury(plan, stones)
    owned = messages.filter(thread__subject__isnull=False)
    rows = owned.values_list("thread__subject__name", "text").iterator(chunk_size=_BATCH)
    said = (
        (name, text) for name, text in rows if text and (not telling_only or words.is_telling(text))
    )
    words.bury(workspace_id, said)


def roaming_stone(workspace_id: UUID, name: str, content: UUID) -> UUID | None:
    """With a random id and the same content, it is the same message whatever its thread or date."""
    return keyed_hash("roaming", workspace_id, name, content) if RANDOM_ID.search(name) else None


def screen(thread: Thread, arriving: Sequence[Message]) -> list[Message]:
    """Withholds and returns those dated before their words were erased, and received after.

    A message with no date of its own is said now, so a live conversation asks nothing here.
    """
    dated = [row for row in arriving if row.text and row.created_at < row.received_at]
    if not (dated and thread.subject):
        return []
    erased = words.when_erased(thread.subject, (row.text or "" for row in dated))
    resent = [
        row
        for row in dated
        if row.text in erased and row.created_at <= erased[row.text] <= row.received_at
    ]
    for row in resent:
        row.withheld = True
    return resent


def after_assigning(thread: Thread, _previous: UUID | None) -> None:
    dated = thread.messages.filter(role__in=SPOKEN, created_at__lt=F("received_at"))
    resent = screen(thread, list(dated.only("thread", "text", "created_at", "received_at")))
    Message.objects.filter(id__in=[row.id for row in resent]).update(withheld=True)
    if resent and thread.title:
        thread.title = ""
        thread.save(update_fields=["title"])
