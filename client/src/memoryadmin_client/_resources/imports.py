from typing_extensions import Unpack

from memoryadmin_client._binding import Mode, Resource, endpoint, listing, stepwise
from memoryadmin_client._calls import Call, Repeat, get, given, pages, post, segment
from memoryadmin_client._files import Upload, name_of
from memoryadmin_client._guard.steps import Steps
from memoryadmin_client._polling import poll
from memoryadmin_client.inputs import File, Id, ImportOptionChanges
from memoryadmin_client.models import Import, Page

_BUSY = ("receiving", "reading", "running", "assigning", "undoing")


class Imports(Resource[Mode]):
    @endpoint
    def upload(
        self,
        source: File | bytes,
        *,
        name: str | None = None,
        start: bool | None = None,
        sha256: str | None = None,
        idempotency_key: str | None = None,
        **options: Unpack[ImportOptionChanges],
    ) -> Call[Import]:
        """Send the file at a path, the rest of an open binary file, or some bytes.

        The server reads it in the background, and `wait` gives the preview. Nothing is imported
        until `start`, unless that is asked for here.
        """
        name = name_of(source) if name is None else name
        return Call(
            "POST",
            "imports/",
            Import,
            Repeat.UNDER_KEY,
            query=given(name=name, start=start, sha256=sha256, **options),
            idempotency_key=idempotency_key,
            upload=Upload(source, "application/octet-stream"),
        )

    @endpoint
    def get(self, id: Id) -> Call[Import]:
        """Read an import: its preview, its progress, or what came of it."""
        return _read(id)

    @stepwise
    def wait(self, id: Id, *, timeout: float | None = None) -> Steps[Import]:
        """The import, once it waits for you or has ended. Its `status` says which, and how.

        If its job has failed, the status stays as it was, and `error` says so.

        Raises `WaitTimeoutError` if it is still at work after `timeout` seconds.
        """
        return poll(_read(id), lambda found: found.status in _BUSY and not found.error, timeout)

    @listing
    def list(self, *, page_size: int | None = None) -> Call[Page[Import]]:
        """Imports, newest first."""
        return pages("imports/", Import, page_size)

    @endpoint
    def reread(
        self, id: Id, *, idempotency_key: str | None = None, **options: Unpack[ImportOptionChanges]
    ) -> Call[Import]:
        """Have the file read again before the start. Options that are left out stay."""
        return post(f"imports/{segment(id)}/reread/", Import, options, idempotency_key)

    @endpoint
    def start(self, id: Id, *, idempotency_key: str | None = None) -> Call[Import]:
        """Import what the preview showed."""
        return post(f"imports/{segment(id)}/start/", Import, {}, idempotency_key)

    @endpoint
    def cancel(self, id: Id, *, idempotency_key: str | None = None) -> Call[Import]:
        """Stop an import and delete its file. What it has stored stays, and can be undone."""
        return post(f"imports/{segment(id)}/cancel/", Import, {}, idempotency_key)

    @endpoint
    def assign(
        self, id: Id, *, subject_id: str, idempotency_key: str | None = None
    ) -> Call[Import]:
        """Say whose the things are that it stored with no subject. A new subject is created."""
        body = {"subject_id": subject_id}
        return post(f"imports/{segment(id)}/assign/", Import, body, idempotency_key)

    @endpoint
    def undo(self, id: Id, *, idempotency_key: str | None = None) -> Call[Import]:
        """Remove what an import added, but for what has been used or changed since."""
        return post(f"imports/{segment(id)}/undo/", Import, {}, idempotency_key)


def _read(id: Id) -> Call[Import]:
    return get(f"imports/{segment(id)}/", Import)
