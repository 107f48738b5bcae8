"""The storage's files on their way into a backup, and back."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from uuid import UUID

from django.apps.registry import Apps
from django.db.models import Q
from django.utils import timezone

from agents.access.models import Workspace
from agents.core import limits
from agents.core.errors import Unavailable
from agents.execution.artifacts import storage
from agents.execution.artifacts.storage import FileChanged, FileMissing
from agents.execution.models import Upload
from agents.transfer.vocabulary import State
from memoryadmin.backups.container import Backup, Writer
from memoryadmin.backups.manifest import Part

# The rows whose files are whole and still wanted. A row leaves these before its file is deleted.
_OWNERS = {
    "execution.Artifact": Q(erasure_id=None),
    "transfer.Upload": Q(erasure_id=None, is_discarded=False) & ~Q(job__state=State.RECEIVING),
    "transfer.ExportFile": Q(erasure_id=None, is_discarded=False, is_whole=True),
}


@dataclass(frozen=True)
class File:
    id: UUID
    size: int
    sha256: str | None = None


def named_by_rows(apps: Apps) -> list[File]:
    found = []
    for label, is_wanted in _OWNERS.items():
        model = apps.get_model(label)
        fields = [name for name in ("id", "size", "sha256") if hasattr(model, name)]
        found += [File(*row) for row in model._base_manager.filter(is_wanted).values_list(*fields)]
    return found


def copy(file: File, writer: Writer) -> Part | None:
    """None if the storage does not have it as its row describes it."""
    with suppress(FileMissing, FileChanged), closing(storage.read(file)) as blocks:
        first = next(blocks, b"")  # So that a missing file leaves no empty member.
        part = writer.add(f"files/{file.id}", chain([first], blocks))
        if file.sha256 in (None, part.sha256):
            return part
    return None


@contextmanager
def adding(backup: Backup, present: Collection[UUID]) -> Iterator[None]:
    """Puts the backup's files beside those present, and takes them away again on a failure.

    A file never changes. So one that is present with other bytes is damaged, and is mended.
    """
    added = []
    try:
        for id, part in backup.manifest.files.items():
            if id not in present:
                added.append(id)
            elif _is_intact(id, part):
                continue
            else:
                storage.delete(id)
            storage.save(id, backup.read(part))
        yield
    except BaseException:
        with suppress(Unavailable):  # The first failure is the one to tell.
            for id in added:
                storage.delete(id)
        raise


def condemn(ids: Iterable[UUID]) -> None:
    """Notes files as crashed uploads, which a worker deletes even if this process dies."""
    if workspace := Workspace.objects.filter(host_id=None).first():
        long_ago = timezone.now() - limits.UNFINISHED_UPLOAD_LIFETIME
        notes = (
            Upload(id=id, workspace=workspace, abandoned=True, started_at=long_ago) for id in ids
        )
        Upload.objects.bulk_create(notes, batch_size=1_000, ignore_conflicts=True)


def delete_condemned(ids: Iterable[UUID]) -> None:
    for id in ids:
        storage.delete(id)
        Upload.objects.filter(id=id).delete()


def _is_intact(id: UUID, part: Part) -> bool:
    digest = hashlib.sha256()
    try:
        for block in storage.read(File(id, part.size)):
            digest.update(block)
    except (FileMissing, FileChanged):
        return False
    return digest.hexdigest() == part.sha256
