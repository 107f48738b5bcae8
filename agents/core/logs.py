"""What a log line says. Logs can't be erased, so users' text and secrets stay out of them."""

import json
import logging
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

# Every other logger's words are left out: libraries quote addresses, bodies and exceptions.
_OURS = r"agents|memoryadmin"
_NEVER_GIVEN_CONTENT = r"_granian|celery(?!\.app\.trace)|kombu|multiprocessing"
_QUOTED = re.compile(rf"({_OURS}|{_NEVER_GIVEN_CONTENT})(\.|$)")
_WARNING_PLACE = re.compile(r".*?:\d+: \w+")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^\s/]*@")

_fields: ContextVar[dict[str, object]] = ContextVar("log_fields")


@contextmanager
def about(**fields: object) -> Iterator[dict[str, object]]:
    """Every line logged inside carries these fields. Give it ids and kinds, never users' text."""
    carried = _fields.get({}) | fields
    before = _fields.set(carried)
    try:
        yield carried
    finally:
        _fields.reset(before)


def note(**fields: object) -> None:
    """Adds to the innermost `about`, if any, even from a thread with a copy of its context."""
    _fields.get({}).update(fields)


def request_id() -> str:
    return str(_fields.get({}).get("request_id", ""))


def type_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")


class ContentFreeFormatter(logging.Formatter):
    """Logs where an exception arose and its type. Its message often quotes the data."""

    def __init__(self, *, as_json: bool = False, debug: bool = False) -> None:
        super().__init__()
        self._as_json, self._debug = as_json, debug

    def format(self, record: logging.LogRecord) -> str:
        message = _URL_CREDENTIALS.sub("…@", self._message(record))
        fields, failure = _fields.get({}), self._failure(record)
        if self._as_json:
            time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            line = {
                "time": time,
                "level": record.levelname.lower(),
                "logger": record.name,
                "message": message,
                "pid": record.process,
            }
            return json.dumps(line | fields | failure, default=str)
        head = f"{self.formatTime(record)} {record.levelname} {record.name}: {message}"
        head += "".join(f" {name}={value}" for name, value in fields.items())
        return "\n".join([head, *failure.values()])

    def _message(self, record: logging.LogRecord) -> str:
        if self._debug or _QUOTED.match(record.name):
            return record.getMessage()
        if record.name == "django.request":
            return "A request failed."
        if record.name == "py.warnings" and (place := _WARNING_PLACE.match(record.getMessage())):
            return place[0]
        return f"See {record.pathname}:{record.lineno}. Its words may quote data, and are left out."

    def _failure(self, record: logging.LogRecord) -> dict[str, str]:
        kind, error, frames = record.exc_info or (None, None, None)
        if kind is None:
            return {}
        if self._debug:
            lines = traceback.format_exception(kind, error, frames)
        else:
            lines = traceback.format_tb(frames)
        return {"traceback": "".join(lines).rstrip(), "error": type_name(kind)}
