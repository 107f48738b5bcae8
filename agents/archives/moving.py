"""Moving a thread's rows into its archive and back.

Call these in a transaction that has joined the writers and locked the thread. So a crash leaves
every row where it was.
"""

from collections.abc import Collection, Iterator
from contextlib import closing
from typing import Any
from uuid import UUID

from django.db.models import Exists, Min, Model, OuterRef, Q, QuerySet

from agents.archives import chunks
from agents.archives.chunks import Columns
from agents.archives.models import Archive, Chunk, Table
from agents.checkpoints import upkeep
from agents.checkpoints.models import Checkpoint, Piece, Write, run_key
from agents.memory.models import Evidence
from agents.threads.models import SPOKEN, Message, Speaker, Thread
from agents.threads.reading import ORDER

MODELS: dict[str, type[Model]] = {
    Table.MESSAGES: Message,
    Table.CHECKPOINTS: Checkpoint,
    Table.WRITES: Write,
    Table.PIECES: Piece,
}
_BATCH = 2_000


def movable(thread: Thread) -> dict[str, QuerySet[Any]]:
    return {
        Table.MESSAGES: _movable_messages(thread),
        Table.CHECKPOINTS: Checkpoint.objects.filter(thread=thread).order_by("position"),
        Table.WRITES: Write.objects.filter(thread=thread).order_by("checkpoint_id"),
        Table.PIECES: Piece.objects.filter(thread=thread).order_by("size"),
    }


def pack(thread: Thread) -> None:
    tables = movable(thread)
    # Evidence cascades from its message. Once these are locked, none can be added unseen.
    for _id in tables[Table.MESSAGES].select_for_update().values_list("id").iterator(_BATCH):
        pass
    spare = upkeep.spare().filter(thread=thread).aggregate(oldest=Min("created_at"))
    archive = Archive.objects.create(
        workspace_id=thread.workspace_id, thread=thread, oldest_spare=spare["oldest"]
    )
    for table, rows in tables.items():
        # Left open by an error, a cursor would be closed in some later transaction, and fail it.
        with closing(chunks.cut(rows)) as parts:
            for number, columns in enumerate(parts):
                _store(archive, table, number, columns)
        if table != Table.MESSAGES:
            rows.delete()
    archive.save()


def unpack(archive: Archive, tables: Collection[str] = MODELS) -> None:
    """What it has of other `tables` is deleted with it."""
    for table in tables:
        for columns in read(archive.chunks.all(), table):
            chunks.insert(MODELS[table], columns)
    archive.delete()


def read(stored: QuerySet[Chunk], table: str) -> Iterator[Columns]:
    """One query for each chunk. This alone needs no transaction or lock."""
    for id in stored.filter(table=table).order_by("number").values_list("id", flat=True):
        for format, body in stored.filter(id=id).values_list("format", "body"):
            yield chunks.decode(MODELS[table], format, body)


def _store(archive: Archive, table: str, number: int, columns: Columns) -> None:
    body = chunks.encode(columns)
    archive.chunks.create(
        table=table, number=number, format=chunks.FORMAT, body=body, keys=_keys(table, columns)
    )
    archive.stored_bytes += len(body)
    if table == Table.CHECKPOINTS:
        archive.checkpoints += len(columns["id"])
    elif table == Table.MESSAGES:
        archive.messages += len(columns["id"])
        # By id, so that only what is in a chunk goes, whatever has changed since it was read.
        Message.objects.filter(id__in=columns["id"]).only("id").delete()


def _movable_messages(thread: Thread) -> QuerySet[Message]:
    """A few stay: cited ones, which facts show, and the opening, by which lists show a thread.

    So do withheld ones and rewordings, which say how to treat a message's other forms and copies.
    """
    messages = Message.objects.filter(thread=thread).order_by(*ORDER)
    said = messages.filter(role__in=SPOKEN, text__gt="").values("id")
    opening = Q(id__in=said[:1]) | Q(id__in=said.filter(role=Speaker.USER)[:1])
    cited = Evidence.objects.filter(message=OuterRef("id"))
    return messages.filter(~Exists(cited), ~opening, withheld=False, revises="")


def _keys(table: str, columns: Columns) -> list[UUID]:
    if table == Table.CHECKPOINTS:
        return [*columns["id"], *map(run_key, set(columns["run_id"]) - {""})]
    if table == Table.MESSAGES:
        # By its fingerprint, an erasure finds what the person has also said elsewhere.
        said = zip(columns["fingerprint"], columns["role"], strict=True)
        return [*columns["id"], *{words for words, role in said if role == Speaker.USER}]
    return []
