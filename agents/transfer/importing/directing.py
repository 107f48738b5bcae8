"""What an operator does with an import: upload, read again, start, stop, assign and undo."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agents.access import audit, locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import Conflict, Erased, Invalid, NotFound, TooLarge, Unavailable
from agents.core.ids import keyed_hash
from agents.execution.artifacts import storage
from agents.execution.artifacts.uploading import arriving
from agents.transfer.formats import known
from agents.transfer.importing import assigning, lifecycle
from agents.transfer.models import Import, Upload
from agents.transfer.options import Options
from agents.transfer.vocabulary import State


def list_imports(actor: Actor) -> QuerySet[Import]:
    actor.require(Right.OVERSEE)
    return Import.objects.filter(workspace_id=actor.workspace_id).order_by("-id")


def get_import(actor: Actor, import_id: UUID) -> Import:
    if job := list_imports(actor).filter(id=import_id).first():
        return job
    raise NotFound


@dataclass
class Received:
    """A file that is in the storage. It stays there only if `keep` commits."""

    actor: Actor
    job: Import
    digest: UUID
    is_kept: bool = False

    @transaction.atomic
    def keep(self, *, by_worker: bool = True) -> Import:
        job = _lock(self.actor, self.job.id)
        if job.state != State.RECEIVING:
            raise _stopped()
        Upload.objects.filter(job=job).update(digest=self.digest)
        job.state = State.READING
        lifecycle.save(job, "state")
        audit.log(self.actor, "import.upload", job.id)
        if by_worker:
            lifecycle.queue(job)
        self.is_kept = True
        return job


def upload(actor: Actor, body: storage.Readable, *, by_worker: bool = True, **about: Any) -> Import:
    """`about` are the arguments of `receive`."""
    with receive(actor, body, **about) as received:
        return received.keep(by_worker=by_worker)


@contextmanager
def receive(
    actor: Actor,
    body: storage.Readable,
    *,
    size: int,
    name: str,
    options: Options,
    start: bool = False,
) -> Iterator[Received]:
    """Rows come before the file, so a crash leaves no file that the database does not know of."""
    file, sha256 = _announce(actor, size, name, options, start), hashlib.sha256()

    def blocks() -> Iterator[bytes]:
        for block in arriving(body, size):
            sha256.update(block)
            yield block

    received = None
    try:
        try:
            storage.save(file.id, blocks())
        except Unavailable:
            if Upload.objects.filter(id=file.id, is_discarded=False).exists():
                raise
            raise _stopped() from None  # Its file was deleted from under it.
        yield (received := Received(actor, file.job, digest_of(sha256.hexdigest())))
    finally:
        if not (received and received.is_kept):
            with suppress(Unavailable):  # The rows stay, for `lifecycle.tidy`.
                storage.delete(file.id)
                Import.objects.filter(id=file.job_id).delete()


def digest_of(sha256: str) -> UUID:
    return keyed_hash("upload", sha256)


def check_upload(size: int, options: Options) -> None:
    if size > limits.IMPORT_BYTES:
        detail = _("A file may be %(limit)s bytes at most.")
        raise TooLarge(detail % {"limit": f"{limits.IMPORT_BYTES:,}"})
    options.check()
    if options.format and options.format not in known.formats():
        raise Invalid(f"Use one of: {', '.join(known.formats())}.", field="format")


@transaction.atomic
def read_again(
    actor: Actor, import_id: UUID, changes: Mapping[str, Any], *, start: bool | None = None
) -> Import:
    """With other options. Those that are not named stay, as does whether it then starts."""
    job = _lock(actor, import_id, State.READY, State.UNREADABLE)
    options = replace(job.chosen, **changes)
    check_upload(job.size, options)
    job.options = asdict(options)
    job.starts_unasked = job.starts_unasked if start is None else start
    lifecycle.save(job, "options", "starts_unasked")
    if start:
        _take_over(actor, job, "import.start")
    lifecycle.read_anew(job)
    return job


@transaction.atomic
def start(actor: Actor, import_id: UUID, *, by_worker: bool = True) -> Import:
    job = _lock(actor, import_id, State.READY)
    _take_over(actor, job, "import.start")
    lifecycle.begin(job, by_worker=by_worker)
    return job


@transaction.atomic
def cancel(actor: Actor, import_id: UUID) -> Import:
    """Deletes the file. What was stored so far stays, and can be undone."""
    unfinished = (State.RECEIVING, State.READING, State.UNREADABLE, State.READY, State.RUNNING)
    job = _lock(actor, import_id, *unfinished)
    lifecycle.stop(job)
    audit.log(actor, "import.cancel", job.id)
    return job


@transaction.atomic
def assign(actor: Actor, import_id: UUID, *, subject: str) -> Import:
    """Says whose the conversations and facts are that were stored with no subject."""
    job = _lock(actor, import_id, State.DONE, State.CANCELLED)
    if not assigning.is_needed(job):
        raise Conflict(_("Nothing of this import waits for a subject."), code="nothing_to_assign")
    if subject == job.stand_in:
        raise Invalid(_("This is the stand-in's name. Give the real one."), field="subject_id")
    _take_over(actor, job, "import.assign")
    assigning.create_subject(job, subject)
    job.state, job.options["subject_id"] = State.ASSIGNING, subject
    lifecycle.save(job, "state", "options")
    lifecycle.queue(job)
    return job


@transaction.atomic
def undo(actor: Actor, import_id: UUID) -> Import:
    job = _lock(actor, import_id, State.RUNNING, State.DONE, State.CANCELLED)
    if job.state == State.RUNNING:
        lifecycle.end(job, State.CANCELLED)
    job.state, job.to_undo = State.UNDOING, job.made.count()
    lifecycle.save(job, "state", "to_undo")
    lifecycle.queue(job)
    audit.log(actor, "import.undo", job.id)
    return job


@transaction.atomic
def _announce(actor: Actor, size: int, name: str, options: Options, start: bool) -> Upload:
    actor.require(Right.OPERATE)
    check_upload(size, options)
    locks.join_writers(actor.workspace_id)
    waiting = Upload.objects.filter(workspace_id=actor.workspace_id, is_discarded=False)
    if waiting.count() >= limits.IMPORTS_UNFINISHED:
        detail = _("At most %(limit)d imports can be unfinished. Start or cancel some.")
        raise Conflict(detail % {"limit": limits.IMPORTS_UNFINISHED}, code="too_many_imports")
    job = Import.objects.create(
        workspace_id=actor.workspace_id,
        actor_type=actor.party.type,
        actor_id=actor.party.id,
        state=State.RECEIVING,
        name=name[-limits.NAME_CHARS :],
        size=size,
        options=asdict(options),
        starts_unasked=start,
    )
    return Upload.objects.create(workspace_id=actor.workspace_id, job=job, size=size)


def _take_over(actor: Actor, job: Import, act: str) -> None:
    """What the job does next, it does in this actor's name."""
    job.actor_type, job.actor_id = actor.party.type, actor.party.id
    lifecycle.save(job, "actor_type", "actor_id")
    audit.log(actor, act, job.id)


def _stopped() -> Erased:
    return Erased(_("The upload was stopped, by a person or an erasure. Nothing was kept."))


def _lock(actor: Actor, import_id: UUID, *states: State) -> Import:
    actor.require(Right.OPERATE)
    locks.join_writers(actor.workspace_id)
    job = list_imports(actor).select_for_update(no_key=True).filter(id=import_id).first()
    if job is None:
        raise NotFound
    if states and job.state not in states:
        detail = _("This can't be done to an import with the status “%(status)s”.")
        raise Conflict(detail % {"status": State(job.state).label}, code="wrong_status")
    return job
