"""The job that gives passages their embeddings, the newest first.

A passage that has none from the current model is itself the note that work is left. So a change of
model needs no step of its own, and a lost job is made up for by the next sweep.
"""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Substr
from django.utils import timezone

from agents.access.workspaces import tenants
from agents.core import prepared
from agents.inference import embedder
from agents.inference.embedder import Embedder
from agents.inference.errors import InferenceFailed, TextRefused, Trouble
from agents.jobs import queue
from agents.jobs.kinds import Progress
from agents.jobs.runner import LEASE
from agents.memory.claims import WORDED
from agents.memory.models import Record
from agents.recall import texts, vectors
from agents.recall.models import NO_SPACE, Passage

JOB = "embed"
BATCH = 32
RETRY_AFTER = timedelta(minutes=1)
RETRY_REFUSED_AFTER = timedelta(hours=1)
_GATHER_SECONDS = 0.3

# A locked row is being erased, reworded or moved. Waiting for it could deadlock.
_STORE = """
    UPDATE recall_passage p SET embedding = made.vector::halfvec, space = %s, not_before = NULL,
        trouble = ''
    FROM unnest(%s::bigint[], %s::text[]) AS made(id, vector)
    WHERE p.id = made.id AND p.id IN (
        SELECT id FROM recall_passage WHERE id = ANY(%s::bigint[]) FOR NO KEY UPDATE SKIP LOCKED
    )
"""


def schedule(workspace_id: UUID) -> None:
    if current_space():
        queue.nudge(workspace_id, JOB, workspace_id, delay=_GATHER_SECONDS)


def sweep() -> None:
    if space := current_space():
        for id in tenants().values_list("id", flat=True):
            is_due = any(_due(part).exists() for part in _waiting_parts(id, space))
            if is_due and not is_held_up(id):
                queue.nudge(id, JOB, id)


def current_space() -> int | None:
    """None while there is nothing to embed with, or nowhere to keep the result."""
    space = embedder.state().space
    return space if space and vectors.is_installed() else None


def is_held_up(workspace_id: UUID) -> bool:
    """Whether the embedder has failed lately, through no fault of a text."""
    failed = Passage.objects.filter(workspace=workspace_id, not_before__gt=timezone.now())
    return failed.exclude(trouble="").exclude(trouble=Trouble.TEXT_REFUSED).exists()


def waiting(workspace_id: UUID, space: int) -> QuerySet[Passage]:
    return Passage.objects.filter(Q(space__lt=space) | Q(space__gt=space), workspace=workspace_id)


def embed(workspace_id: UUID, _target: UUID) -> Progress:
    model = embedder.current() if vectors.is_installed() else None
    batch = _texts(_claim(workspace_id, model.space)) if model else {}
    if not (model and batch):
        return Progress.DONE
    try:
        _embed(model, batch)
    except InferenceFailed as failure:
        # The service is at fault. One failed job for each try would bury the Inbox.
        _put_off(list(batch), failure, max(failure.retry_after or RETRY_AFTER, RETRY_AFTER))
        return Progress.DONE
    return Progress.MORE


def _embed(model: Embedder, batch: dict[int, str]) -> None:
    try:
        made = model.embed_passages(list(batch.values()))
    except TextRefused as refusal:
        if len(batch) == 1:
            return _put_off(list(batch), refusal, RETRY_REFUSED_AFTER)
        items = list(batch.items())
        _embed(model, dict(items[: len(items) // 2]))
        return _embed(model, dict(items[len(items) // 2 :]))
    ids, literals = prepared.array(batch), prepared.array(map(vectors.literal, made.tolist()))
    prepared.run(_STORE, [model.space, ids, literals, ids])
    return None


@transaction.atomic
def _claim(workspace_id: UUID, space: int) -> list[int]:
    for part in _waiting_parts(workspace_id, space):
        free = _due(part).order_by("-space", "-id").select_for_update(skip_locked=True, no_key=True)
        if ids := list(free.values_list("id", flat=True)[:BATCH]):
            Passage.objects.filter(id__in=ids).update(not_before=timezone.now() + LEASE)
            return ids
    return []


def _waiting_parts(workspace_id: UUID, space: int) -> list[QuerySet[Passage]]:
    """Each is one range of an index. New passages come before those of an earlier model."""
    passages = Passage.objects.filter(workspace=workspace_id)
    ranges = (Q(space=NO_SPACE), Q(space__lt=space), Q(space__gt=space))
    return [passages.filter(condition) for condition in ranges]


def _due(passages: QuerySet[Passage]) -> QuerySet[Passage]:
    return passages.filter(Q(not_before=None) | Q(not_before__lte=timezone.now()))


def _texts(ids: list[int]) -> dict[int, str]:
    """What is being erased is not sent to a model."""
    passages = Passage.objects.filter(id__in=ids)
    excerpt = Substr("message__text", F("start") + 1, F("stop") - F("start"))
    said = passages.filter(message__isnull=False, message__erasure_id=None)
    rows = said.values_list("id", "message__author", excerpt)
    found = {id: texts.of_turn(author, text) for id, author, text in rows}
    noted = list(passages.filter(record__isnull=False).values_list("id", "record", "start", "stop"))
    records = Record.objects.only(*WORDED).filter(id__in=[row[1] for row in noted])
    whole = {record.id: texts.of_record(record) for record in records}
    return found | {id: whole[of][start:stop] for id, of, start, stop in noted if of in whole}


@transaction.atomic
def _put_off(ids: list[int], failure: InferenceFailed, pause: timedelta) -> None:
    free = Passage.objects.filter(id__in=ids).select_for_update(skip_locked=True, no_key=True)
    Passage.objects.filter(id__in=list(free.values_list("id", flat=True))).update(
        trouble=failure.reason, not_before=timezone.now() + pause
    )
