"""Logs can't be erased, so users' text and link tokens stay out of them."""

import logging
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.conf import settings

# A link's token, and the name that Mem0's client puts into a path.
_PRIVATE = re.compile(r"(?<=/link/)[\w-]+|(?<=/mem0/v2/entities/).+")
_fields: ContextVar[dict[str, object]] = ContextVar("log_fields")


@contextmanager
def about(**fields: object) -> Iterator[None]:
    """Every line logged inside carries these fields. Give it ids and kinds, never users' text."""
    before = _fields.set({**_fields.get({}), **fields})
    try:
        yield
    finally:
        _fields.reset(before)


class ContentFreeFormatter(logging.Formatter):
    """Logs where an exception arose and its type. Its message often quotes the data."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def formatMessage(self, record: logging.LogRecord) -> str:
        fields = (f"{name}={value}" for name, value in _fields.get({}).items())
        return " ".join([super().formatMessage(record), *fields])

    def format(self, record: logging.LogRecord) -> str:
        return _PRIVATE.sub("…", super().format(record))

    def formatException(self, ei: Any) -> str:
        if settings.DEBUG:
            return super().formatException(ei)
        kind, _, frames = ei
        return "".join([*traceback.format_tb(frames), type_name(kind)])


def type_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
