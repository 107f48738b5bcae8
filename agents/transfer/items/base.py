"""An item is one thing that was read from a file, and knows how to store itself.

Between the preview and the import it waits in the database, so its fields must survive JSON: text,
numbers, bytes, datetimes, structs and plain containers.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, ClassVar, Self
from uuid import UUID

import msgspec
from django.utils.translation import gettext_noop

from agents.core import limits
from agents.core.ids import keyed_hash
from agents.memory.claims import plain_wording
from agents.transfer.notes import Place, Unfit
from agents.transfer.options import Options
from agents.transfer.vocabulary import Thing

if TYPE_CHECKING:
    from agents.transfer.importing.writing import Writing


class Sample(msgspec.Struct, kw_only=True):
    """A row of the preview."""

    thing: Thing
    text: str
    subject: str | None = None
    time: datetime | None = None


class Item(msgspec.Struct, kw_only=True, omit_defaults=True):
    """Keep one small enough to be stored in a second or so. A long conversation is several."""

    # Whether NUL, half a surrogate pair and NaN must stay as they are. Its reader then checks them.
    is_exact: ClassVar[bool] = False

    place: Place
    # As the file names it. By the time of `write`, the import's own has taken the place of None.
    subject: str | None = None

    @property
    def needs_subject(self) -> bool:
        """Whether the preview should warn if it has none."""
        return False

    def with_defaults(self, options: Options, nobody: str) -> Self:
        """`nobody` names a stand-in subject, for what can't be stored without one."""
        return msgspec.structs.replace(self, subject=self.subject or options.subject_id)

    def counts(self) -> Mapping[Thing, int]:
        raise NotImplementedError

    def sample(self) -> Sample | None:
        return None

    def mentions(self) -> Iterable[UUID]:
        """Of what it holds, besides its subject. Erasing any of that stops the import."""
        return ()

    def check_subject(self) -> None:
        check_length("subject_id", self.subject, limits.NAME_CHARS)

    def check(self) -> None:
        """Raises `Invalid` for what would be refused later, so that the preview tells of it."""

    @contextmanager
    def prepared(self, writing: "Writing") -> Iterator[None]:
        """Surrounds the transaction of `write`, for work with files."""
        yield

    def write(self, writing: "Writing") -> None:
        """Runs in a transaction that has joined the writers, and tallies all that `counts` gave.

        If it raises a `Refusal`, it is rolled back, and the item is counted as left out.
        """
        raise NotImplementedError


def check_length(field: str, text: str | None, most: int) -> None:
    if text and len(text) > most:
        message = gettext_noop("May be %(limit)s characters at most.")
        raise Unfit(message, {"limit": f"{most:,}"}, field=field, code="too_long")


def mention_of_subject(name: str) -> UUID:
    return keyed_hash("mention", "subject", name)


def mention_of_thread(name: str) -> UUID:
    return keyed_hash("mention", "thread", name)


def mention_of_statement(statement: str) -> UUID:
    return keyed_hash("mention", "statement", plain_wording(statement))


def mention_of_id(id: UUID) -> UUID:
    """For a file that was exported from here, and names a record, a task or the like by its id."""
    return keyed_hash("mention", "id", id.hex[:24])  # An archive's import may change the rest.
