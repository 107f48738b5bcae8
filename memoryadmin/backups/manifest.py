"""What a backup says of itself. Later releases must go on reading it, so fields are only added."""

import hmac
from datetime import datetime
from uuid import UUID

from msgspec import Struct

FORMAT = "memoryadmin-backup"
VERSION = 1


class Part(Struct, frozen=True):
    """A member of the zip."""

    name: str
    size: int
    sha256: str


class Table(Struct, frozen=True):
    name: str
    columns: dict[str, str]  # their types, in the order of the rows' values
    counters: dict[str, int]  # the last number given out, for the columns that count by themselves
    rows: int
    part: Part


class Label(Struct, frozen=True):
    """The fields that every version of the format has."""

    format: str
    version: int
    release: str


class Manifest(Label, frozen=True):
    created_at: datetime  # of the snapshot, by the database's clock
    migrations: list[tuple[str, str]]  # each an app and a name
    tables: list[Table]
    files: dict[UUID, Part]
    lost_files: list[UUID]  # rows name them, but the storage did not have them whole
    key_check: str
    key: Part | None  # None if the secret key is kept outside the data folder

    @property
    def parts(self) -> list[Part]:
        tables = (table.part for table in self.tables)
        return [*tables, *self.files.values(), *filter(None, [self.key])]

    @property
    def time(self) -> str:
        return f"{self.created_at:%Y-%m-%d %H:%M:%S} UTC"

    @property
    def contents(self) -> str:
        return f"rows {sum(table.rows for table in self.tables):,}, files {len(self.files):,}"


def key_check(secret_key: str) -> str:
    """Tells one key from another without giving it away."""
    return hmac.digest(secret_key.encode(), FORMAT.encode(), "sha256").hex()
