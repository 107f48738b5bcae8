"""Opens a suite's file, and tells its format by what it holds."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import cast

from django.utils.translation import gettext as _

from agents.core import limits
from agents.core.errors import Invalid
from agents.core.text import storable
from agents.evaluation.suite import Scenario, Suite
from agents.evaluation.suites import locomo, longmemeval, memoryarena, written
from agents.evaluation.suites.fields import quoted, refusal
from agents.evaluation.suites.published import Benchmark
from agents.transfer.files import jsons, yamls
from agents.transfer.files.bundle import Source, open_bundle
from agents.transfer.files.jsons import Placed
from agents.transfer.files.lines import unfenced
from agents.transfer.notes import Note, Unreadable, worded

_BENCHMARKS = (locomo.BENCHMARK, longmemeval.BENCHMARK, memoryarena.BENCHMARK)


def open_suite(path: Path, name: str) -> Suite:
    """`name` is the file's, as its owner knows it.

    A benchmark is read only as its scenarios are taken, so keep the file until then.
    """
    label = storable(PurePosixPath(name).name)
    with _opened(path, name) as source, closing(_values(source)) as values:
        first = _first(source, values)
        if written.has(first):
            if source.size > limits.SUITE_BYTES:
                detail = _("A suite in this format may be %(limit)s bytes at most.")
                raise refusal((), detail % {"limit": f"{limits.SUITE_BYTES:,}"})
            return written.read(chain([first], values), label)
    _place, row, _beside = first
    for benchmark in _BENCHMARKS:
        if benchmark.has(row):
            return Suite(
                name=label,
                format=benchmark.format,
                scenarios=_streamed(benchmark, path, name),
                notice=benchmark.notice,
                defaults=benchmark.defaults,
            )
    raise _unknown()


def _streamed(benchmark: Benchmark, path: Path, name: str) -> Iterator[Scenario]:
    with _opened(path, name) as source, closing(_values(source)) as rows:
        yield from benchmark.scenarios(rows)


@contextmanager
def _opened(path: Path, name: str) -> Iterator[Source]:
    try:
        with open_bundle(path, name) as bundle:
            if len(bundle.sources) != 1:
                raise refusal((), _("Give one file, or an archive that holds only that file."))
            source, _prose = unfenced(bundle.sources[0])
            yield source
    except Unreadable as unreadable:
        raise _refusal_for(unreadable.note) from None
    except UnicodeError:
        raise refusal((), _("The file's encoding is damaged. Save it as UTF-8.")) from None


def _values(source: Source) -> Generator[Placed, None, None]:
    read = jsons.placed_values if jsons.looks_like_json(source) else yamls.values
    with closing(cast("Generator[Placed, None, None]", read(source, [written.WITHIN]))) as values:
        for place, value, beside in values:
            if isinstance(value, Note):
                raise _refusal_for(value)
            yield place, value, beside


def _first(source: Source, values: Iterator[Placed]) -> Placed:
    """A table or a picture is not called bad YAML."""
    try:
        return next(values)
    except StopIteration:
        raise _unknown() from None
    except (Unreadable, UnicodeError):
        is_meant = source.suffix in (".yaml", ".yml") or f"{written.WITHIN}:" in source.start
        if is_meant or jsons.looks_like_json(source):
            raise
        raise _unknown() from None


def _unknown() -> Invalid:
    detail = _(
        "This is not a suite. Give YAML or JSON with a list of “scenarios”, a LoCoMo or "
        "LongMemEval file, or MemoryArena's rows."
    )
    return refusal((), detail, code="unknown_format")


def _refusal_for(note: Note) -> Invalid:
    where = [str(note.place)] if note.place else []
    if note.value.strip():
        where.append(quoted(note.value.strip()))
    if note.code == "repeated_key":
        return refusal(tuple(where), _("This key is given twice. Is a dash missing before it?"))
    return refusal(tuple(where), worded(note.message, note.params))
