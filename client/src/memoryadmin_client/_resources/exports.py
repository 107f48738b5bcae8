from dataclasses import replace
from typing import Literal

from memoryadmin_client._binding import Mode, Resource, endpoint, listing
from memoryadmin_client._calls import Call, get, given, pages, post, segment
from memoryadmin_client._files import Download
from memoryadmin_client.inputs import File, Id
from memoryadmin_client.models import Done, Export, ExportFormat, Model, Page


class Exports(Resource[Mode]):
    @endpoint
    def create(
        self,
        *,
        subject_id: str | None = None,
        format: ExportFormat | None = None,
        delimiter: Literal[",", ";"] | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Export]:
        """Export a subject or, with none named, the key's subject or else the whole workspace.

        Its file can be downloaded when `get` gives the status `ready`.
        """
        body = given(subject_id=subject_id, format=format, delimiter=delimiter)
        return post("exports/", Export, body, idempotency_key)

    @endpoint
    def get(self, id: Id) -> Call[Export]:
        """Read how far an export has come."""
        return get(f"exports/{segment(id)}/", Export)

    @listing
    def list(
        self, *, subject_id: str | None = None, page_size: int | None = None
    ) -> Call[Page[Export]]:
        """Exports, newest first."""
        return pages("exports/", Export, page_size, subject_id=subject_id)

    @endpoint
    def download(self, id: Id, to: File) -> Call[None]:
        """Write an export to a path or an open binary file, once its hash has been verified."""
        call = get(f"exports/{segment(id)}/content/", Model)
        return replace(call, download=Download(to)).then(lambda _: None)

    @endpoint
    def remove(self, id: Id, *, idempotency_key: str | None = None) -> Call[Done]:
        """Remove an export and its file, or stop one that is being prepared."""
        return post(f"exports/{segment(id)}/remove/", Done, {}, idempotency_key)
