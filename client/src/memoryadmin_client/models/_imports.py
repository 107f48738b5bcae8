from datetime import datetime
from typing import Literal

from memoryadmin_client.models._base import Model

ImportStatus = (
    Literal[
        "receiving",
        "reading",
        "unreadable",
        "ready",
        "running",
        "done",
        "cancelled",
        "assigning",
        "undoing",
        "undone",
    ]
    | str
)


class ImportOptions(Model):
    """As they were given. None: not given."""

    format: str | None
    subject_id: str | None
    shared: bool
    scope: str
    consolidate: bool
    encoding: str | None
    date_order: Literal["dmy", "mdy"] | str | None
    timezone: str


class ImportCounts(Model):
    """Once the import is done, the others add up to `found`."""

    found: int
    created: int
    changed: int
    repeated: int
    disputed: int
    skipped: int


class ImportSample(Model):
    type: str
    """A key of the import's `counts`."""
    text: str
    subject_id: str | None
    time: datetime | None


class ImportPlace(Model):
    unit: Literal["row", "line", "item", "conversation", "file"] | str | None
    number: int | None
    """The first is 1."""
    value: str | None
    """What stands there, for as long as the file is kept."""


class ImportProblem(Model):
    code: str
    level: Literal["skipped", "changed", "notice"] | str
    detail: str
    count: int
    where: list[ImportPlace]
    """The first places."""
    option: str | None
    """The option that may settle it."""


class Import(Model):
    id: str
    status: ImportStatus
    progress: float
    """Of the stage that it is in, from 0 to 1."""
    name: str
    size: int
    format: str | None
    options: ImportOptions
    counts: dict[str, ImportCounts]
    """By the type of thing, such as `memories`, `threads` or `messages`."""
    subjects: list[str]
    samples: list[ImportSample]
    problems: list[ImportProblem]
    error: ImportProblem | None
    """Why the file can't be read, or the server stopped the import."""
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
