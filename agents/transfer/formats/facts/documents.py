"""Facts as JSON, JSON Lines or YAML: a list of records or of texts, or a single record."""

import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import Any

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.files import jsons
from agents.transfer.files.bundle import Source
from agents.transfer.files.excess import too_wide
from agents.transfer.formats.facts import names
from agents.transfer.formats.facts.lists import is_prose
from agents.transfer.formats.facts.rows import Layout, Row, Rows
from agents.transfer.notes import Level, Note, Place, Unit
from agents.transfer.options import Options
from agents.transfer.vocabulary import Thing

Value = tuple[Place, Any, jsons.Beside]

_NOT_A_RECORD = gettext_noop("This is neither a record nor a statement.")
_BESIDE = gettext_noop("%(field)s stands beside the list of facts, and is left out.")
_MORE_PAGES = gettext_noop("This is one page of a longer list. Import the other pages too.")

_LISTS = (
    *("results", "memories", "facts", "statements", "records", "entries", "items", "data"),
    *("edges", "факты", "записи"),
)
_WRAPPERS = {spelling for name in _LISTS for spelling in (name, name.title())}
_LABELS = ("memory", "record", "fact", "data", "запись", "факт")
_INHERITED = ("subject_id", "scope", "shared")
_PAGING = {"previous", "count", "total", "page", "page_size"}
_LOOKED_AT = 20
_KEY = re.compile(
    r"""^[ \t\xa0]*+ (?:-[ \xa0]++)? (?:&\w++[ ])? \[?\{? ["']?([\w ]{1,40})["']? :(?:\s|$)""",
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
        isinstance(record, dict)
        and names.make_a_fact(_record(record))
        and ("role" not in record or not record.keys().isdisjoint(("statement", "fact")))
        for record in records
    )


def _holds_yaml(source: Source, is_alone: bool) -> bool:
    """A list such as `- Note: likes tea` is YAML too, but its author did not mean that."""
    keys = _KEY.findall(source.start.replace("\r", "\n"))
    fields, is_wrapped = names.assigned(keys), not _WRAPPERS.isdisjoint(keys)
    if source.suffix in (".yaml", ".yml"):
        return is_alone or names.make_a_fact(keys) or is_wrapped
    filled = [
        line
        for line in source.start.splitlines()[: _LOOKED_AT * 10]
        if line.strip(" -.") and not line.startswith(("#", "%"))
    ]
    if source.suffix == ".csv" or not (filled and _KEY.match(filled[0]) and is_prose(source.start)):
        return False
    if fields.get("statement", "").lower() == "statement":
        return True
    is_bulleted = all(line.startswith("- ") and "{" not in line[:4] for line in filled)
    has_sentences = any(line[0].isalpha() and ":" not in line for line in filled[:_LOOKED_AT])
    # Such as `Name: Ann`, `City: Oslo` and `Notes: likes tea`, where each line is a fact.
    is_card = (
        filled[0][0].isupper()
        and len(set(keys)) > len(fields)
        and not names.surely_make_a_fact(keys)
    )
    if is_bulleted or has_sentences or is_card:
        return False
    return (len(fields) > 1 and names.make_a_fact(keys)) or (is_wrapped and "subject_id" in fields)


def _yaml_rows(source: Source, options: Options) -> Rows:
    from agents.transfer.files import yamls

    values = yamls.values(source, _WRAPPERS)
    return _rows(source, (each for value in values for each in _opened(*value)))


JSON = Layout(_holds_json, json_rows)
YAML = Layout(_holds_yaml, _yaml_rows)


def _rows(source: Source, values: Iterable[Value]) -> Rows:
    """In `{user_id, facts: [...]}` each fact is about that user."""
    if source.size <= limits.IMPORT_ROW_CHARS:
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
            yield replace(value, thing=Thing.MEMORIES)
        else:
            yield Note("not_a_fact", _NOT_A_RECORD, place, value=str(value), thing=Thing.MEMORIES)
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
    within = () if jsons.is_json_lines(source) else _WRAPPERS  # A line is read whole anyway.
    for number, (line, value, beside) in enumerate(jsons.placed_values(source, within), 1):
        yield from _opened(line or Place(Unit.ITEM, number), value, beside)


def _opened(place: Place, value: Any, beside: jsons.Beside) -> Iterator[Value]:
    """A list's element may be a wrapper too, as in `[{user_id, facts: [...]}, ...]`."""
    record = _record(value) if isinstance(value, dict) else {}
    if isinstance(inner := record.get("data"), dict) and not _WRAPPERS.isdisjoint(inner):
        record = {key: each for key, each in record.items() if key != "data"} | inner
    lists = [key for key in record if key in _WRAPPERS and isinstance(record[key], list)]
    rest = {key: each for key, each in record.items() if key not in lists}
    if not lists or names.surely_make_a_fact(rest):
        yield place, value, beside
        return
    around = (beside or {}) | rest
    yield from ((place, element, around) for key in lists for element in record[key])
