import io
from dataclasses import replace

from memoryadmin_client._binding import Mode, Resource, endpoint, listing
from memoryadmin_client._calls import Call, Repeat, get, given, pages, segment
from memoryadmin_client._files import Download, Upload, name_of
from memoryadmin_client.inputs import File, Id
from memoryadmin_client.models import (
    Artifact,
    ArtifactLine,
    ArtifactLines,
    ArtifactMatches,
    Model,
    Page,
    StoredArtifact,
)


class Artifacts(Resource[Mode]):
    @endpoint
    def upload(
        self,
        source: File | bytes,
        *,
        name: str | None = None,
        media_type: str = "application/octet-stream",
        task_id: str | None = None,
        thread_id: str | None = None,
        subject_id: str | None = None,
        sha256: str | None = None,
        idempotency_key: str | None = None,
    ) -> Call[StoredArtifact]:
        """Store the file at a path, the rest of an open binary file, or some bytes.

        It is stored only if it arrives with `sha256`, by default its hash before sending.
        """
        if name is None and (name := name_of(source)) is None:
            raise TypeError("This source has no file name, so pass a `name`.")
        query = given(task_id=task_id, thread_id=thread_id, subject_id=subject_id, sha256=sha256)
        return Call(
            "POST",
            "artifacts/",
            StoredArtifact,
            Repeat.UNDER_KEY,
            query={"name": name, **query},
            idempotency_key=idempotency_key,
            upload=Upload(source, media_type),
        )

    @endpoint
    def get(self, id: Id) -> Call[Artifact]:
        """Read what is known about an artifact."""
        return get(f"artifacts/{segment(id)}/", Artifact)

    @listing
    def list(
        self,
        *,
        name: str | None = None,
        task_id: str | None = None,
        thread_id: str | None = None,
        subject_id: str | None = None,
        sha256: str | None = None,
        page_size: int | None = None,
    ) -> Call[Page[Artifact]]:
        """Artifacts, newest first."""
        query = given(task_id=task_id, thread_id=thread_id, subject_id=subject_id)
        return pages("artifacts/", Artifact, page_size, name=name, sha256=sha256, **query)

    @endpoint
    def download(self, id: Id, to: File) -> Call[None]:
        """Write an artifact to a path or an open binary file, once its hash has been verified."""
        return _content(id, to).then(lambda _: None)

    @endpoint
    def read(self, id: Id) -> Call[bytes]:
        """An artifact's bytes, verified, and all in memory."""
        buffer = io.BytesIO()
        return _content(id, buffer).then(lambda _: buffer.getvalue())

    @endpoint
    def lines(
        self, id: Id, *, start: int | None = None, count: int | None = None
    ) -> Call[ArtifactLines]:
        """A range of a text's lines, the first being 1. Long lines may make the range shorter."""
        return get(f"artifacts/{segment(id)}/lines/", ArtifactLines, start=start, count=count)

    @listing
    def search(
        self, id: Id, query: str, *, page_size: int | None = None
    ) -> Call[Page[ArtifactLine]]:
        """The lines that hold some text, in any case."""
        call = pages(f"artifacts/{segment(id)}/search/", ArtifactLine, page_size, query=query)
        return replace(call, gives=ArtifactMatches)


def _content(id: Id, to: File) -> Call[Model]:
    return replace(get(f"artifacts/{segment(id)}/content/", Model), download=Download(to))
