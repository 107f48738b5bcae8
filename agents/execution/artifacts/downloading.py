"""An artifact's bytes, in a form that no browser will show or run."""

import re
import unicodedata
from collections.abc import Generator, Iterator
from contextlib import closing
from uuid import UUID

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from agents.access.actor import Actor
from agents.execution.artifacts import reading, storage

_FILE_NAME_CHARS = 120


def download(actor: Actor, artifact_id: UUID) -> StreamingHttpResponse:
    artifact = reading.get_artifact(actor, artifact_id)
    blocks = storage.read(artifact)
    return attachment(blocks, name=artifact.name, size=artifact.size, sha256=artifact.sha256)


def attachment(
    blocks: Generator[bytes, None, None], *, name: str, size: int, sha256: str
) -> StreamingHttpResponse:
    def content() -> Iterator[bytes]:
        with closing(blocks):
            first = next(blocks, b"")
            yield b""
            yield first
            yield from blocks

    opened = content()
    next(opened)  # A missing file must be known before the status is sent.
    disposition = content_disposition_header(True, _file_name(name)) or "attachment"
    headers = {
        "Content-Disposition": disposition,
        "Content-Length": str(size),
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
        "ETag": f'"{sha256}"',
    }
    return StreamingHttpResponse(opened, content_type="application/octet-stream", headers=headers)


def _file_name(name: str) -> str:
    """With no folder, and no character that is invisible or that Windows forbids."""
    last = re.split(r"[/\\]", name)[-1]
    kept = ("_" if unicodedata.category(c)[0] == "C" or c in '<>:"|?*' else c for c in last)
    return "".join(kept)[-_FILE_NAME_CHARS:].strip(". ") or "artifact"
