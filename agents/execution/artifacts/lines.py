"""A text artifact by line range or by search. Each call reads a bounded part of the file."""

import codecs
from bisect import bisect_left
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from uuid import UUID

from django.core.signing import BadSignature, Signer
from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.core import limits
from agents.core.errors import Conflict, Invalid
from agents.core.text import storable
from agents.execution.artifacts import reading, storage
from agents.execution.models import Artifact

_LONG_LINE = 4 * limits.ARTIFACT_LINE_CHARS
_OVERLAP = 3 * limits.QUERY_CHARS  # One letter can fold into three.
_BEFORE_MATCH = 200


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    truncated: bool


@dataclass(frozen=True)
class Range:
    lines: list[Line]
    next_start: int | None


@dataclass(frozen=True)
class Matches:
    lines: list[Line]
    next_cursor: str | None
    searched_bytes: int  # from the file's start


@dataclass(frozen=True)
class _Passage:
    """Whole lines, or else one piece of a long line, which overlaps the piece before."""

    block: int  # the last that was read
    number: int
    text: str
    starts_mid_line: bool
    ends_mid_line: bool = False


def read_lines(actor: Actor, artifact_id: UUID, *, start: int, count: int) -> Range:
    """Long lines may make it fewer than `count`. Past the end there are none."""
    artifact = _text_artifact(actor, artifact_id)
    total, lines = artifact.lines or 0, list[Line]()
    if start > total:
        return Range([], None)
    first, last = (_block_ending(artifact, number) for number in (start - 1, start + count - 1))
    blocks = min(last - first + 1, limits.ARTIFACT_RANGE_BYTES // storage.BLOCK)
    with closing(_passages(artifact, first, blocks)) as passages:
        for passage in passages:
            for number, text in enumerate(passage.text.split(artifact.newline), passage.number):
                if number == start + len(lines) and len(lines) < count:
                    lines.append(_line(number, text, is_part=passage.ends_mid_line))
    following = start + len(lines)
    return Range(lines, following if following <= total else None)


def search(actor: Actor, artifact_id: UUID, *, query: str, limit: int, cursor: str = "") -> Matches:
    """The lines that hold `query`, in any case. There may be a cursor and no line."""
    artifact = _text_artifact(actor, artifact_id)
    if "\n" in query or "\r" in query:
        raise Invalid(_("A search is for text within one line."), field="query")
    signer = Signer(salt=f"search {artifact.id} {query}", sep=".")
    try:
        first, wanted = signer.unsign_object(cursor) if cursor else (0, 1)
    except BadSignature:
        raise Invalid(_("This cursor does not belong to this list."), field="cursor") from None
    blocks, lines = limits.ARTIFACT_SEARCH_BYTES // storage.BLOCK, list[Line]()

    def paused(block: int, number: int) -> Matches:
        return Matches(lines, signer.sign_object([block, number]), (block + 1) * storage.BLOCK)

    with closing(_passages(artifact, first, blocks)) as passages:
        for passage in passages:
            for line in _matches(passage, artifact.newline, _folded(query)):
                if line.number < wanted:
                    continue
                if len(lines) == limit:
                    # Its line may have begun in the block before.
                    return paused(max(passage.block - 1, 0), wanted)
                lines.append(line)
                wanted = line.number + 1
    if (last := first + blocks - 1) < len(artifact.line_index) - 1:
        return paused(last, wanted)  # The last block is read again, for the line that it begins.
    return Matches(lines, None, artifact.size)


def _text_artifact(actor: Actor, artifact_id: UUID) -> Artifact:
    artifact = reading.get_artifact(actor, artifact_id)
    if not artifact.is_text:
        raise Conflict(_("This file is not text. It can only be downloaded."), code="not_text")
    return artifact


def _block_ending(artifact: Artifact, number: int) -> int:
    """The block in which that line ends."""
    return max(bisect_left(artifact.line_index, number) - 1, 0)


def _passages(artifact: Artifact, first: int, count: int) -> Generator[_Passage, None, None]:
    decoder = codecs.getincrementaldecoder(artifact.encoding)("replace")
    newline, last = artifact.newline, len(artifact.line_index) - 1
    rest, mid_line = "", first > 0
    with closing(storage.read(artifact, first, count)) as blocks:
        for block, data in enumerate(blocks, first):
            text, number = (
                rest + decoder.decode(data, block == last),
                artifact.line_index[block] + 1,
            )
            whole, ended, rest = (text if block else text.removeprefix("\ufeff")).rpartition(
                newline
            )
            if ended:
                yield _Passage(block, number, whole, mid_line)
                number, mid_line = number + whole.count(newline) + 1, False
            if rest and (block == last or len(rest) > _LONG_LINE):
                yield _Passage(block, number, rest, mid_line, ends_mid_line=block != last)
                rest, mid_line = rest[-_OVERLAP:], True


def _matches(passage: _Passage, newline: str, wanted: str) -> Iterator[Line]:
    folded = _folded(passage.text)
    if wanted not in folded:
        return
    pairs = zip(passage.text.split(newline), folded.split(newline), strict=True)
    for number, (text, folded_text) in enumerate(pairs, passage.number):
        if (at := folded_text.find(wanted)) < 0:
            continue
        skipped = 0
        if len(text) > limits.ARTIFACT_LINE_CHARS:
            skipped = max(_place_before_folding(text, at) - _BEFORE_MATCH, 0)
        is_piece = passage.ends_mid_line or (passage.starts_mid_line and number == passage.number)
        yield _line(number, text[skipped:], is_part=is_piece or skipped > 0)


def _folded(text: str) -> str:
    return text.casefold().replace("ё", "е")


def _place_before_folding(text: str, at: int) -> int:
    """Folding makes some letters longer: ß becomes ss."""
    if len(text[:at].casefold()) == at:
        return at
    return bisect_left(range(at), at, key=lambda end: len(text[:end].casefold()))


def _line(number: int, text: str, *, is_part: bool) -> Line:
    text = text.rstrip("\r")
    shown = text[: limits.ARTIFACT_LINE_CHARS]
    return Line(number, storable(shown), is_part or len(shown) < len(text))
