"""What every kind of fact file is first read into: rows of loosely named fields."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from agents.transfer.files.bundle import Source
from agents.transfer.formats.facts.names import assigned
from agents.transfer.notes import Note, Place
from agents.transfer.options import Options


class Cell(str):
    """Text from a table, which has no other way to give a number, a list or an object."""

    __slots__ = ()


@dataclass(frozen=True)
class Row:
    place: Place
    fields: Mapping[str, Any]
    decimal_mark: str = ""  # if the file's syntax implies one

    @cached_property
    def names(self) -> Mapping[str, str]:
        """For each of a record's fields, its name in this row."""
        return assigned(self.fields)


Rows = Iterator[Row | Note]


@dataclass(frozen=True)
class Layout:
    """`holds` is told whether the file is the upload's only one, and then asks less of it."""

    holds: Callable[[Source, bool], bool]
    rows: Callable[[Source, Options], Rows]
