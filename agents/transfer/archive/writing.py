"""Writes the archive of a workspace, or of one subject."""

import hashlib
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain
from typing import IO, Any

import msgspec
from django.db import connection, transaction
from django.utils import timezone

from agents.access import locks
from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.subjects import get_subject
from agents.execution.artifacts import storage
from agents.execution.models import Artifact
from agents.transfer.archive import manifest, rows
from agents.transfer.archive.manifest import Listed, Manifest, Part
from agents.transfer.archive.selecting import Selection
from agents.transfer.vocabulary import Thing

_ENCODER = msgspec.json.Encoder()


def write_archive(actor: Actor, subject: Subject | None, out: IO[bytes]) -> dict[str, int]:
    """Gives the counts by `Thing`. An actor who is bound to a subject gets that subject's.

    It reads in a transaction, so `out` should be a local file. That need not be seekable.
    """
    with (
        zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive,
        tempfile.TemporaryFile() as artifacts,
    ):
        with _snapshot():
            locks.require_open(actor.workspace_id)
            now, subject_id = timezone.now(), subject.id if subject else actor.subject_id
            name = get_subject(actor, subject_id).name if subject_id else None
            selection = Selection(replace(actor, subject_id=subject_id))
            files = {part.value: _add(archive, part, lines) for part, lines in _parts(selection)}
            artifacts.writelines(map(_line, selection.artifacts()))
        # The storage may be far away, so files are read after the transaction. They never change.
        with tempfile.TemporaryFile() as copied:
            copied.writelines(map(_line, _add_files(archive, _reread(artifacts))))
            files[Part.ARTIFACTS.value] = _add(archive, Part.ARTIFACTS, _reread(copied))
        counts = {t.value: listed.lines for t in Thing if (listed := files.get(f"{t}.jsonl"))}
        listing = Manifest(
            format=manifest.FORMAT,
            version=manifest.VERSION,
            created_at=now,
            workspace=actor.workspace_id,
            subject_id=name,
            view="full" if selection.is_full else "member",
            counts=counts,
            files=files,
        )
        with _entry(archive, manifest.NAME) as entry:
            entry.write(msgspec.json.format(_ENCODER.encode(listing)) + b"\n")
    return counts


@contextmanager
def _snapshot() -> Iterator[None]:
    """Inside another transaction, it sees what that one sees."""
    is_own = not connection.in_atomic_block
    with transaction.atomic():
        if is_own:
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield


def _parts(selection: Selection) -> Iterator[tuple[Part, Any]]:
    yield Part.SUBJECTS, selection.subjects()
    yield Part.THREADS, selection.threads()
    yield Part.MESSAGES, selection.messages()
    yield Part.PIECES, selection.pieces()
    yield Part.CHECKPOINTS, selection.checkpoints()
    yield Part.WRITES, selection.writes()
    yield Part.TASKS, selection.tasks()
    yield Part.OPERATIONS, selection.operations()
    yield Part.STORE_ITEMS, selection.store_items()
    yield Part.MEMORIES, selection.memories()
    yield Part.DISPUTES, selection.disputes()


def _add(archive: zipfile.ZipFile, part: Part, lines: Any) -> Listed:
    """`lines` is a generator of rows. Closing it closes its cursors, also after an error."""
    digest, count = hashlib.sha256(), 0
    with closing(lines), _entry(archive, part) as entry:
        for line in map(_line, lines):
            entry.write(line)
            digest.update(line)
            count += 1
    return Listed(count, digest.hexdigest())


def _add_files(
    archive: zipfile.ZipFile, artifacts: Iterable[rows.Artifact]
) -> Iterator[rows.Artifact]:
    """A file that the storage has lost or changed must not keep a person from all the rest."""
    for artifact in artifacts:
        name, digest = manifest.file_of_artifact(artifact.id), hashlib.sha256()
        try:
            blocks = storage.read(artifact)
            first = next(blocks, b"")  # A missing file fails here, before it has an entry.
            with _entry(archive, name) as entry:
                for block in chain([first], blocks):
                    entry.write(block)
                    digest.update(block)
        except (storage.FileMissing, storage.FileChanged):
            if not Artifact.objects.filter(id=artifact.id).exists():
                continue  # It was erased just now.
        else:
            artifact.file = name if digest.hexdigest() == artifact.sha256 else None
        yield artifact


def _entry(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    info = zipfile.ZipInfo(str(name), timezone.now().timetuple()[:6])
    info.compress_type = zipfile.ZIP_DEFLATED
    return archive.open(info, "w", force_zip64=True)


def _line(row: msgspec.Struct) -> bytes:
    return _ENCODER.encode(row) + b"\n"


def _reread(spool: IO[bytes]) -> Iterator[rows.Artifact]:
    spool.seek(0)
    return (msgspec.json.decode(line, type=rows.Artifact) for line in spool)
