"""What is learnt about a file as it goes by: its hash, its encoding and where its lines are."""

import codecs
import hashlib
import re
from contextlib import suppress
from typing import Any

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # It begins as UTF-16's does.
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_CYRILLIC = ("cp1251", "cp866", "koi8-r")
_WESTERN = "cp1252"
# Those that can be read from any block on.
_DECLARABLE = re.compile(r"utf-8|utf-(16|32)-[lb]e|cp125\d|cp(437|850|866)|koi8-[ru]|iso8859-\d+")
_CONTROLS = re.compile(r"\x00+|[\x01-\x06\x0e-\x1a\x1c-\x1f]")
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
_SAMPLE_BYTES = 64 * 1024


class Survey:
    def __init__(self, charset: str = "") -> None:
        self._declared = _known(charset)
        self._hash = hashlib.sha256()
        self._size = 0
        self._is_text = True
        self._encoding = ""  # until the end, for one that only the whole file can tell
        self._newline = "\n"
        self._index: list[int] = []
        self._line_ends = 0
        self._ends_mid_line = False
        self._sample = bytearray()  # of the words that are not ASCII

    def add(self, block: bytes) -> None:
        self._hash.update(block)
        if not self._size:
            self._begin(block)
        text = self._decoded(block) if self._is_text else ""
        if self._is_text:
            self._index.append(self._line_ends)
            self._line_ends += text.count(self._newline)
            self._ends_mid_line = bool(text) and not text.endswith(self._newline)
        if text and not (self._encoding or len(self._sample) > _SAMPLE_BYTES or block.isascii()):
            self._sample += b" ".join(_NOT_ASCII.findall(block))
        self._size += len(block)

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()

    def facts(self) -> dict[str, Any]:
        """Fields of an `Artifact`."""
        facts = {"size": self._size, "sha256": self.sha256}
        if not self._is_text:
            return facts
        return facts | {
            "encoding": self._encoding or _likeliest(bytes(self._sample)),
            "newline": self._newline,
            "lines": self._line_ends + self._ends_mid_line,
            "line_index": self._index,
        }

    def _begin(self, head: bytes) -> None:
        marked = next((name for mark, name in _MARKS.items() if head.startswith(mark)), "")
        self._encoding = marked or self._declared or _unmarked_utf16(head)
        text = head.decode(self._encoding or "utf-8", "replace")
        # A log may have a stray control character, or a run of NULs where its writer crashed.
        controls, shown = len(_CONTROLS.findall(text)), len(text) - text.count("\x00")
        allowed = max(shown // 50, 0 if "\ufffd" in text else 2)
        self._is_text = shown > 0 and controls <= allowed
        if "\r" in text and "\n" not in text:
            self._newline = "\r"

    def _decoded(self, block: bytes) -> str:
        """Well enough to count lines: whichever encoding it turns out to be extends ASCII."""
        text = block.decode(self._encoding or "latin-1", "replace")
        return text if self._size else text.removeprefix("\ufeff")


def _known(charset: str) -> str:
    with suppress(LookupError, ValueError):
        if _DECLARABLE.fullmatch(name := codecs.lookup(charset).name):
            return name
    return ""


def _unmarked_utf16(head: bytes) -> str:
    """In Latin and Cyrillic text, every other byte is 0 or 4."""
    even, odd = (
        (lane.count(0) + lane.count(4)) / max(len(lane), 2) for lane in (head[::2], head[1::2])
    )
    if min(even, odd) < 0.1 and max(even, odd) > 0.8:
        return "utf-16-le" if odd > even else "utf-16-be"
    return ""


def _likeliest(sample: bytes) -> str:
    as_utf8 = sample.decode("utf-8", "replace")
    broken = as_utf8.count("\ufffd")
    if broken <= len(as_utf8) - as_utf8.count(" ") - broken:
        return "utf-8"
    # Russian words are wholly outside ASCII, while Western ones have an accent here and there.
    words = sample.split()
    if sum(map(len, words)) < 2 * len(words):
        return _WESTERN
    return max(_CYRILLIC, key=lambda name: _russianness(sample.decode(name, "replace")))


def _russianness(text: str) -> int:
    return sum(map(text.lower().count, "оеаинтср")) + sum(map(text.count, "оеаинтср"))
