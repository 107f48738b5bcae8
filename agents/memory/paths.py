"""The fields of a JSON object, each named by the keys that lead to it. A list is one field."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Final

from agents.core.ids import canonical_json

Path = tuple[str, ...]

WHOLE: Final[Path] = ()
ABSENT: Final = object()


def at(value: Any, path: Sequence[str]) -> Any:
    for name in path:
        value = value.get(name, ABSENT) if isinstance(value, dict) else ABSENT
    return value


def leaves(value: Any, path: Path = WHOLE) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict) and value:
        for name, inner in value.items():
            yield from leaves(inner, (*path, name))
    else:
        yield path, value


def same(one: Any, other: Any) -> bool:
    """The order of keys does not count. The difference between 1, 1.0 and true does."""
    if one is ABSENT or other is ABSENT:
        return one is other
    return canonical_json(one) == canonical_json(other)


def differing(old: Any, new: Any, path: Path = WHOLE) -> list[Path]:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return [] if same(old, new) else [path]
    return [
        found
        for name in old | new
        for found in differing(old.get(name, ABSENT), new.get(name, ABSENT), (*path, name))
    ]


def overlay(base: Any, source: Any, paths: Iterable[Path]) -> Any:
    """`base`, with these fields as `source` has them, or without them if it has none."""
    below: dict[str, list[Path]] = defaultdict(list)
    for path in paths:
        if same(at(base, path), at(source, path)):
            continue
        if path == WHOLE or not (base is ABSENT or isinstance(base, dict)):
            return source  # What is not an object has no place for a field.
        below[path[0]].append(path[1:])
    if not below:
        return base
    result = {} if base is ABSENT else dict(base)
    for name, rest in below.items():
        result[name] = overlay(at(base, [name]), at(source, [name]), rest)
    return {name: inner for name, inner in result.items() if inner is not ABSENT}


def replaced(value: Any, path: Path, new: Any) -> Any:
    """`value` with one field set or, given `ABSENT`, removed."""
    if path == WHOLE:
        return new
    result = dict(value) if isinstance(value, dict) else {}
    result[path[0]] = replaced(result.get(path[0]), path[1:], new)
    return {name: inner for name, inner in result.items() if inner is not ABSENT}


def apart_from(paths: Iterable[Path], others: Iterable[Path]) -> list[Path]:
    """The paths that neither contain one of the others nor lie within one."""
    taken = set(others)
    above = {start for path in taken for start in _starts(path)}
    return [path for path in paths if path not in above and taken.isdisjoint(_starts(path))]


def _starts(path: Path) -> list[Path]:
    return [path[:length] for length in range(len(path) + 1)]
