"""Reads text that people write and paste, one line at a time."""

import io
import re
from collections.abc import Generator
from functools import partial
from itertools import pairwise

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files.bundle import Source
from agents.transfer.files.excess import too_long, too_many_lines
from agents.transfer.notes import Note, Place, Unit

_OUTSIDE = gettext_noop("This line is outside the code block.")
_FENCE = re.compile(r"\s{0,3}(```++|~~~++) *+([\w-]*+)\s*+")
_OF_DATA = {"yaml", "yml", "json", "jsonl", "csv", "tsv"}
_INTRODUCTION_LINES = 5


def lines(source: Source, most: int | None = None) -> Generator[str, None, None]:
    """With their ends."""
    most = most or limits.IMPORT_ROW_CHARS
    with source.text() as text:
        for number, line in enumerate(iter(partial(text.readline, most + 1), ""), 1):
            if len(line) > most:
                raise too_long(Place(Unit.LINE, number), most)
            if number > limits.IMPORT_LINES:
                raise too_many_lines()
            yield line


def unfenced(source: Source) -> tuple[Source, list[Note]]:
    """What is inside Markdown's code fences, as a chat gives it. Each line keeps its number."""
    if source.size > limits.IMPORT_ROW_CHARS or not _is_fenced(source.start):
        return source, []
    kept, notes, opened, between = [], [], "", ""
    for number, line in enumerate(lines(source), 1):
        fence = _FENCE.fullmatch(line) if not (opened and line[0].isspace()) else None
        if fence and not opened:
            opened = fence[1]
            kept.append(between + "\n")
            between = "---" if fence[2].lower() in ("yaml", "yml") else ""
        elif fence and fence[1] == opened and not fence[2]:
            opened = ""
            kept.append("\n")
        elif opened:
            kept.append(line)
        else:
            kept.append("\n")
            if line.strip():
                notes.append(Note("not_a_fact", _OUTSIDE, Place(Unit.LINE, number), value=line))
    content = "".join(kept).encode()
    return Source(source.name, len(content), partial(io.BytesIO, content), "utf-8"), notes


def _is_fenced(start: str) -> bool:
    """Further in, or after a quote or a bullet, a fence is rather a part of some fact."""
    filled = [line for line in start[:4096].splitlines() if line.strip()]
    for count, (line, following) in enumerate(pairwise([*filled, ""][: _INTRODUCTION_LINES + 1])):
        if fence := _FENCE.fullmatch(line):
            is_data = fence[2].lower() in _OF_DATA or following.startswith(("[", "{", "- ", "* "))
            return count == 0 or (is_data and not line[0].isspace())
        if '"' in line or line.startswith(("- ", "* ")):
            break
    return False
