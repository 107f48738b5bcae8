"""What goes into an export's file, by its format."""

from collections.abc import Mapping
from typing import IO

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.transfer.archive.writing import write_archive
from agents.transfer.exporting.table import write_table
from agents.transfer.exporting.vocabulary import Delimiter, Format
from agents.transfer.markdown.writing import write_folder


def write(
    actor: Actor, subject: Subject | None, format: str, out: IO[bytes], delimiter: str | None = None
) -> Mapping[str, int]:
    """Gives how many of each thing it wrote."""
    if format == Format.CSV:
        return write_table(actor, subject, out, delimiter or Delimiter.COMMA)
    if format == Format.MARKDOWN:
        return write_folder(actor, subject, out)
    return write_archive(actor, subject, out)
