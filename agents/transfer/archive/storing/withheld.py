"""An erasure here reaches the messages that arrive later, and the titles that may sum them up."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Q

from agents.erasure import words
from agents.erasure.models import TargetType
from agents.erasure.tombstones import buried_among
from agents.threads.models import Message, Thread
from agents.threads.withholding import roaming_stone
from agents.transfer.archive import undoing
from agents.transfer.importing.writing import Writing


def screen(thread: Thread, messages: list[Message]) -> bool:
    """Withholds each message that was erased in another thread here, or whose fact was.

    Gives whether there was any.
    """
    workspace_id, texts = thread.workspace_id, (m.text for m in messages if m.text)
    stones = [roaming_stone(workspace_id, m.revises or m.name, m.fingerprint) for m in messages]
    buried = buried_among(filter(None, stones))
    originals = Message.objects.filter(id__in={m.copy_of for m in messages if m.copy_of})
    withheld = set(originals.filter(withheld=True).values_list("id", flat=True))
    erased_at = words.when_erased(thread.subject, texts) if thread.subject else {}
    before = sum(message.withheld for message in messages)
    for message, stone in zip(messages, stones, strict=True):
        since = erased_at.get(message.text or "")
        message.withheld |= stone in buried or message.copy_of in withheld
        message.withheld |= since is not None and message.created_at <= since
    return sum(message.withheld for message in messages) > before


def withhold_sources(writing: Writing, message_ids: Collection[UUID]) -> None:
    """Of a fact that was erased here. Only those that this import stored, and their copies."""
    if not message_ids:
        return
    made = writing.job.made.values("target_id")
    stored = Message.objects.filter(
        Q(thread__in=made.filter(kind=undoing.THREAD))
        | Q(id__in=made.filter(kind=TargetType.MESSAGE))
    )
    sources = stored.filter(Q(id__in=message_ids) | Q(copy_of__in=message_ids))
    drop_titles(set(sources.values_list("thread_id", flat=True)))
    sources.update(withheld=True)


def drop_titles(thread_ids: Collection[UUID]) -> None:
    Thread.objects.filter(id__in=thread_ids).exclude(title="").update(title="")
