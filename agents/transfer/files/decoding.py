"""Turns a file's bytes into text."""

import codecs
import io
from collections.abc import Callable
from typing import IO

from charset_normalizer import from_bytes
from django.utils.translation import gettext_noop

from agents.transfer.notes import Unreadable

_SAMPLE_BYTES = 1024 * 1024
_LIKELY = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1251", "cp1252"]


def as_text(open_bytes: Callable[[], IO[bytes]], encoding: str = "") -> IO[str]:
    """Reading it raises `UnicodeError` at bytes that don't fit, which `undecodable` explains."""
    if not encoding:
        with open_bytes() as stream:
            encoding = _detect(stream.read(_SAMPLE_BYTES))
    if codecs.lookup(encoding).name == "utf-8":
        encoding = "utf-8-sig"
    return io.TextIOWrapper(open_bytes(), encoding, newline="")


def undecodable() -> Unreadable:
    message = gettext_noop("This is not text, or not in the expected encoding. Name the encoding.")
    return Unreadable("undecodable", message, option="encoding")


def _detect(sample: bytes) -> str:
    if b"\x00" not in sample[:1024]:
        try:
            codecs.getincrementaldecoder("utf-8")().decode(sample)
            return "utf-8"
        except UnicodeError:
            pass
    if best := from_bytes(sample, cp_isolation=_LIKELY).best():
        return best.encoding
    raise undecodable()
