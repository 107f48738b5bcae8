"""Facts as JSON, JSON Lines or YAML: a list of records or of texts, or a single record."""

import io
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files import jsons
from agents.transfer.files.bundle import Source
from agents.transfer.files.lines import lines, too_wide
from agents.transfer.formats.facts import names
from agents.transfer.formats.facts.lists import is_prose
from agents.transfer.formats.facts.rows import Layout, Row, Rows
from agents.transfer.notes import Level, Note, Place, Unit, Unreadable
from agents.transfer.options import Options
from agents.transfer.vocabulary import Thing

Value = tuple[Place, Any, jsons.Beside]

_NOT_A_RECORD = gettext_noop("This is neither a record nor a statement.")
_BAD_LINE = gettext_noop("This line is not valid JSON.")
_BESIDE = gettext_noop("%(field)s stands beside the list of facts, and is left out.")
_MORE_PAGES = gettext_noop("This is one page of a longer list. Import the other pages too.")

_LISTS = ("results", "memories", "facts", "records", "items", "data", "edges", "факты", "записи")
_WRAPPERS = {spelling for name in _LISTS for spelling in (name, name.title())}
_LABELS = ("memory", "record", "fact", "data", "запись", "факт")
_INHERITED = ("subject_id", "scope", "shared")
_PAGING = {"previous", "count", "total", "page", "page_size"}
_LOOKED_AT = 20
_KEY = re.compile(
    r"""^[ \xa0]*+ (?:-[ \xa0]++)? (?:&\w++[ ])? \[?\{? ["']?([\w ]{1,40})["']? :(?:\s|$)""",
    re.MULTILINE | re.VERBOSE,
)


def first_records(source: Source) -> list[Any]:
    """For telling formats apart."""
    if not jsons.looks_like_json(source):
        return []
    with closing(_json_values(source)) as values:
        return [value for _, value, _ in islice(values, _LOOKED_AT)]


def json_rows(source: Source, options: Options) -> Rows:
    return _rows(source, _json_values(source))


def _holds_json(source: Source, is_alone: bool) -> bool:
    if not jsons.looks_like_json(source):
        return False
    records = first_records(source)
    if all(isinstance(record, str) for record in records):
        is_list = not source.start.lstrip().startswith('"')
        return is_list and is_alone
    return any(
        isinstance(record, dict) and names.make_a_fact(_record(record)) and "role" not in record
        for record in records
    )


def _holds_yaml(source: Source, is_alone: bool) -> bool:
    """A list such as `- Note: likes tea` is YAML too, but its author did not mean that."""
    keys = _KEY.findall(source.start.replace("\r", "\n"))
    fields, is_wrapped = names.assigned(keys), not _WRAPPERS.isdisjoint(keys)
    if source.suffix in (".yaml", ".yml"):
        return is_alone or names.make_a_fact(keys) or is_wrapped
    filled = (line for line in source.start.splitlines() if line.strip(" -"))
    opening = next((line for line in filled if not line.startswith(("#", "%"))), "")
    if source.suffix == ".csv" or not _KEY.match(opening) or not is_prose(source.start):
        return False
    is_record = "statement" in keys or (len(fields) > 1 and names.make_a_fact(keys))
    return is_record or (is_wrapped and "subject_id" in fields)


def _yaml_rows(source: Source, options: Options) -> Rows:
    from agents.transfer.files import yamls

    return _rows(source, yamls.values(source, _WRAPPERS))


JSON = Layout(_holds_json, json_rows)
YAML = Layout(_holds_yaml, _yaml_rows)


def _rows(source: Source, values: Iterable[Value]) -> Rows:
    """In `{user_id, facts: [...]}` each fact is about that user."""
    if source.size is not None and source.size <= limits.IMPORT_ROW_CHARS:
        values = list(values)  # So that what follows a list is known while it is read.
    wrapper: jsons.Beside = None
    inherited: dict[str, str] = {}
    for place, value, beside in values:
        if beside is not wrapper:
            yield from _left_beside(wrapper, inherited)
            wrapper, known = beside, names.assigned(beside or ())
            inherited = {field: known[field] for field in _INHERITED if field in known}
        if isinstance(value, str | dict):
            fields = _record(value) if isinstance(value, dict) else {"statement": value}
            if len(fields) > limits.IMPORT_COLUMNS:
                raise too_wide(place)
            if wrapper and inherited:
                own = names.assigned(fields)
                fields = fields | {
                    name: wrapper[name] for f, name in inherited.items() if f not in own
                }
            yield Row(place, fields)
        elif isinstance(value, Note):
            yield value
        else:
            yield Note("not_a_fact", _NOT_A_RECORD, place, value=str(value))
    yield from _left_beside(wrapper, inherited)


def _record(value: dict[str, Any]) -> dict[str, Any]:
    """It may stand under a label, as in `memory: {statement: ...}`."""
    label, inner = next(iter(value.items()), ("", None))
    is_labelled = len(value) == 1 and label.lower() in _LABELS and isinstance(inner, dict)
    return inner if is_labelled and inner else value


def _left_beside(wrapper: jsons.Beside, inherited: dict[str, str]) -> Iterator[Note]:
    for name, value in (wrapper or {}).items():
        if value and name == "next":
            yield Note("more_pages", _MORE_PAGES, level=Level.NOTICE)
        elif value and name not in (*_PAGING, *inherited.values()):
            yield Note("field_left_out", _BESIDE, None, Level.NOTICE, {"field": names.label(name)})


def _json_values(source: Source) -> Generator[Value, None, None]:
    if _is_json_lines(source):
        for number, line in enumerate(lines(source), 1):
            yield from _in_line(line, Place(Unit.LINE, number))
        return
    with source.text() as text:
        for number, (value, beside) in enumerate(jsons.wrapped_values(text, _WRAPPERS), 1):
            yield Place(Unit.ITEM, number), value, beside


def _in_line(line: str, place: Place) -> list[Value]:
    try:
        found = list(jsons.wrapped_values(io.StringIO(line), ()))
        if any(isinstance(each, dict) and not names.make_a_fact(each) for each, _ in found):
            found = list(jsons.wrapped_values(io.StringIO(line), _WRAPPERS))
    except Unreadable as refusal:
        if refusal.note.code == "too_deep":
            raise jsons.too_deep(place) from None
        found = [(Note("malformed", _BAD_LINE, place, value=line, thing=Thing.MEMORIES), None)]
    return [(place, value, beside) for value, beside in found]


def _is_json_lines(source: Source) -> bool:
    """There, one bad line need not stop the others."""
    filled = list(islice((line for line in source.start.split("\n") if line.strip()), 2))
    return (
        len(filled) == 2
        and filled[0].rstrip().endswith("}")
        and all(line[0] == "{" for line in filled)
    )
