from datetime import datetime
from urllib.parse import parse_qs, urlsplit

from memoryadmin_client.models._base import Model, Page, Party


class Artifact(Model):
    id: str
    name: str
    task_id: str | None
    thread_id: str | None
    subject_id: str | None
    size: int
    sha256: str
    media_type: str
    is_text: bool
    encoding: str | None
    lines: int | None
    created_at: datetime
    actor: Party


class StoredArtifact(Artifact):
    state_version: int | None
    """Its task's, which now lists it."""


class ArtifactLine(Model):
    number: int
    text: str
    truncated: bool


class ArtifactLines(Model):
    results: list[ArtifactLine]
    next: str | None

    @property
    def next_start(self) -> int | None:
        """The `start` of the following range, or None at the end of the file."""
        return int(parse_qs(urlsplit(self.next).query)["start"][0]) if self.next else None


class ArtifactMatches(Page[ArtifactLine]):
    searched_bytes: int
