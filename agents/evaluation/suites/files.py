"""Opens a suite's file, and tells its format by what it holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path, PurePosixPath

from django.utils.translation import gettext as _

from agents.core import limits
from agents.core.errors import Invalid
from agents.core.text import storable
from agents.evaluation.suite import Suite
from agents.evaluation.suites import written
from agents.evaluation.suites.fields import refusal
from agents.transfer.files import jsons, yamls
from agents.transfer.files.bundle import Source, open_bundle
from agents.transfer.files.jsons import Placed
from agents.transfer.notes import Note, Unreadable, excerpt, worded


def open_suite(path: Path, name: str) -> Suite:
    """`name` is the file's, as its owner knows it. Keep the file until the scenarios are read."""
    with _explained(), open_bundle(path, name) as bundle:
        source = bundle.sources[0]
        values = _values(source)
        if (first := next(values, None)) is None:
            raise _unknown()
        _place, value, beside = first
        if beside is None and not (isinstance(value, dict) and set(value) & set(written.KEYS)):
            raise _unknown()
        if source.size > limits.SUITE_BYTES:
            detail = _("A suite in this format may be %(limit)s bytes at most.")
            raise refusal((), detail % {"limit": f"{limits.SUITE_BYTES:,}"})
        return written.read(chain([first], values), storable(PurePosixPath(name).name))


def _values(source: Source) -> Iterator[Placed]:
    if jsons.looks_like_json(source):
        return jsons.placed_values(source, [written.WITHIN])
    return yamls.values(source, [written.WITHIN])


def _unknown() -> Invalid:
    detail = _(
        "This is not a suite. Give YAML or JSON with a list of “scenarios”, a LoCoMo or "
        "LongMemEval file, or MemoryArena's rows."
    )
    return refusal((), detail, code="unknown_format")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Unreadable as unreadable:
        raise _refusal_for(unreadable.note) from None
    except UnicodeError:
        raise refusal((), _("This is not text, or its encoding is damaged. Use UTF-8.")) from None


def _refusal_for(note: Note) -> Invalid:
    where = [str(note.place)] if note.place else []
    if note.value.strip():
        where.append(f"“{excerpt(note.value.strip())}”")
    if note.code == "repeated_key":
        return refusal(tuple(where), _("This key is given twice. Is a dash missing before it?"))
    return refusal(tuple(where), worded(note.message, note.params))
