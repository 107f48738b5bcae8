"""Tells which of an upload's files hold a kind of JSON record."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from itertools import islice
from typing import Any

from agents.transfer.files import jsons
from agents.transfer.files.bundle import HEAD_BYTES, Bundle, Source
from agents.transfer.notes import Unreadable

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".af")
_OPENING = re.compile(rb'(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*["{\[]')
_TRIED = 5  # The first records may be bad ones.


def json_files(bundle: Bundle) -> list[Source]:
    """A lone file may have any name. An export's thousands of pictures are not opened."""
    if len(bundle.sources) == 1:
        return bundle.sources
    return [source for source in bundle.sources if source.suffix in _SUFFIXES]


def holding(
    sources: Iterable[Source],
    sign: re.Pattern[bytes],
    fits: Callable[[Any], bool],
    within: Collection[str] = (),
) -> list[Source]:
    """Only a file that has the `sign` near its start is parsed, to see whether a record `fits`."""
    return [each for each in sources if _shows(each, sign) and _has_record(each, fits, within)]


def _shows(source: Source, sign: re.Pattern[bytes]) -> bool:
    with source.open() as stream:  # `Source.head` would stay in memory, for each of many files.
        head = stream.read(HEAD_BYTES).replace(b"\x00", b"")  # so UTF-16 reads as ASCII
    return bool(_OPENING.match(head) and sign.search(head))


def _has_record(source: Source, fits: Callable[[Any], bool], within: Collection[str]) -> bool:
    try:
        with closing(jsons.values(source, within)) as records:
            return any(map(fits, islice(records, _TRIED)))
    except Unreadable as refusal:
        return refusal.note.code == "malformed"  # Reading it then says where.
