"""What it takes to read one kind of file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from django_stubs_ext import StrOrPromise

from agents.transfer.files.bundle import Bundle, Source
from agents.transfer.items.base import Item
from agents.transfer.notes import Note
from agents.transfer.options import Options

Found = Iterator[Item | Note]


@dataclass(frozen=True)
class Format:
    """`pick` gives those of an upload's files that are in this format, if any.

    `read` gets those files and touches no database. Whatever in them it does not turn into an
    item, it accounts for with a note. Both raise `Unreadable`, and nothing else, on bad input.
    """

    name: str
    label: StrOrPromise
    pick: Callable[[Bundle], list[Source]]
    read: Callable[[list[Source], Options], Found]
