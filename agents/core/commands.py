"""The base of this project's management commands."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from agents.core.errors import Invalid, Refusal
from agents.core.text import check_storable

_ADDRESS = re.compile(r"://.*")


class UseCaseCommand(BaseCommand):
    """Reports a refusal as one plain line, with no traceback."""

    requires_system_checks: list[str] = []

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        complain = parser.error
        # argparse repeats the arguments that it does not understand.
        vars(parser)["error"] = lambda message: complain(_ADDRESS.sub("://…", message))
        return parser

    def check_options(self, options: Mapping[str, Any]) -> None:
        """Refuses what can be seen to be wrong with no database, before one is started."""

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            check_storable(options)
            self.check_options(options)
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal.detail) from None


def printable(text: str) -> str:
    """A file's text must not move the terminal's cursor."""
    return "".join(character if character.isprintable() else " " for character in text)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Invalid(f"{path} can't be written: {error.strerror}.") from None


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A place beside the target, so that the file appears whole or not at all."""
    with writing(path), tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
        yield (draft := Path(folder, "draft"))
        draft.replace(path)
