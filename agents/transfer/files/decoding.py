"""Turns a file's bytes into text."""

import codecs
import io
import re
from collections.abc import Callable
from typing import IO, Any

from django.utils.translation import gettext_noop

from agents.transfer.notes import Unreadable

_BLOCK = 64 * 1024
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",  # It begins as UTF-16's does.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_WESTERN = re.compile(rb"[A-Za-z][\xc0-\xff]|[\xc0-\xff][a-z]|[\x80\xa3]")  # the last: € and £
_CYRILLIC = re.compile(rb"[\xc0-\xff]{2}")
_NOT_ASCII = re.compile(rb"[\x80-\xff]+")
_RARE = re.compile("[^ а-яёіїєґў]", re.IGNORECASE)
_PUNCTUATION = "«»„“”‘’–—…•·№°§©®™\xa0".encode("cp1251")


def as_text(open_bytes: Callable[[], IO[bytes]], encoding: str = "") -> IO[str]:
    """Reading it raises `UnicodeError` at bytes that don't fit, which `undecodable` explains."""
    recoded = io.BufferedReader(_AsUTF8(open_bytes(), encoding), _BLOCK)
    return io.TextIOWrapper(recoded, "utf-8-sig", newline="")


def undecodable() -> Unreadable:
    message = gettext_noop("This is not text, or not in the expected encoding. Name the encoding.")
    return Unreadable("undecodable", message, option="encoding")


class _AsUTF8(io.RawIOBase):
    """Leaves the encoding open for as long as the file is ASCII, however far in that ends."""

    def __init__(self, stream: IO[bytes], encoding: str) -> None:
        self._stream, self._encoding = stream, encoding
        self._decoder: codecs.IncrementalDecoder | None = None
        self._ready, self._is_start = io.BytesIO(), True

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._ready.readinto(buffer)):
            block = self._stream.read(_BLOCK)
            self._ready = io.BytesIO(self._recoded(block))
            if not block:
                return self._ready.readinto(buffer)
        return count

    def close(self) -> None:
        self._stream.close()
        super().close()

    def _recoded(self, block: bytes) -> bytes:
        if self._is_start:
            self._encoding, self._is_start = _evident(block, self._encoding), False
        if not self._encoding:
            if block.isascii():
                return block
            block += self._stream.read(_BLOCK)
            self._encoding = _likeliest(block)
        self._decoder = self._decoder or codecs.getincrementaldecoder(self._encoding)()
        return self._decoder.decode(block, final=not block).encode()


def _evident(start: bytes, named: str) -> str:
    """A byte-order mark outranks the name, which may be meant for another file in the archive."""
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    if named and codecs.lookup(named).name != "utf-16":
        return named
    # In UTF-16 every other byte of a Latin letter is 0, and of a Cyrillic one 4.
    for offset, encoding in enumerate(("utf-16-be", "utf-16-le")):
        halves = start[offset:1024:2]
        if halves.count(0) + halves.count(4) > len(halves) / 2:
            return encoding
    return named and "utf-16-le"


def _likeliest(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    text = sample.decode("utf-8", "ignore")
    lost = len(sample) - len(text.encode())
    if len(text) - len(text.encode("ascii", "ignore")) >= lost:
        return "utf-8"  # Better to fail where it is damaged than to give gibberish.
    # Left to itself, the library reads a lone "café" as "cafй".
    if len(_WESTERN.findall(sample)) > len(_CYRILLIC.findall(sample)):
        return "cp1252"
    telling = b" ".join(_NOT_ASCII.findall(sample.translate(None, _PUNCTUATION)))
    is_usual = len(_RARE.findall(telling.decode("cp1251", "replace"))) * 10 <= len(telling)
    if is_usual and from_bytes(telling, cp_isolation=["cp1251"]):
        return "cp1251"
    raise UnicodeError
