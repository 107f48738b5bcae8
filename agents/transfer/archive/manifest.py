"""The files of an archive, and the one that lists them. docs/archive.md describes the format."""

from datetime import datetime
from enum import StrEnum
from uuid import UUID

import msgspec

NAME = "memoryadmin.json"
FORMAT = "archive"
# A new field with a default, or a new file, needs no new version. Every version stays readable.
VERSION = 1


class Part(StrEnum):
    SUBJECTS = "subjects.jsonl"
    THREADS = "threads.jsonl"
    MESSAGES = "messages.jsonl"
    PIECES = "pieces.jsonl"
    CHECKPOINTS = "checkpoints.jsonl"
    WRITES = "writes.jsonl"
    TASKS = "tasks.jsonl"
    OPERATIONS = "operations.jsonl"
    ARTIFACTS = "artifacts.jsonl"
    STORE_ITEMS = "store_items.jsonl"
    MEMORIES = "memories.jsonl"
    DISPUTES = "disputes.jsonl"


class Listed(msgspec.Struct):
    lines: int
    sha256: str


class Manifest(msgspec.Struct, kw_only=True):
    format: str
    version: int
    created_at: datetime
    workspace: UUID
    subject_id: str | None
    view: str  # "full" or "member"
    counts: dict[str, int]
    files: dict[str, Listed]


def file_of_artifact(id: UUID) -> str:
    return f"artifacts/{id}"
