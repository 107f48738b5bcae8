"""What the readers of other people's benchmarks share. Each row of a file is one scenario."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from django.utils.translation import gettext as _

from agents.core import limits
from agents.evaluation.suite import Scenario, Step
from agents.evaluation.suites.fields import Fields, taken
from agents.transfer.files.jsons import Placed
from agents.transfer.files.times import instant
from agents.transfer.notes import Place, Unit, excerpt


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    format: str
    marks: frozenset[str]  # the keys by which its rows are known
    id_key: str
    steps_of: Callable[[Fields, str], Iterable[Step]]  # for a row and its id
    notice: str
    defaults: Mapping[str, Any] = field(default_factory=dict)

    def has(self, row: object) -> bool:
        return isinstance(row, dict) and self.marks <= row.keys()

    def scenarios(self, rows: Iterable[Placed]) -> Iterator[Scenario]:
        ids: set[str] = set()
        for number, (place, value, _beside) in enumerate(rows, start=1):
            row = Fields.of(value, (str(place or Place(Unit.ITEM, number)),))
            id = row.text(self.id_key, limits.TITLE_CHARS).strip() or str(number)
            if id in ids:
                raise row.refuse(self.id_key, taken(id))
            ids.add(id)
            yield Scenario(id=id, steps=list(self.steps_of(row, id)))


def moment(row: Fields, key: str, pattern: str) -> datetime:
    """As the benchmark writes it, or in ISO 8601. None of them names a time zone."""
    row.require(key)
    written = found = row.name(key)
    with suppress(ValueError):
        found = datetime.strptime(written, pattern).replace(tzinfo=UTC).isoformat()
    if parsed := instant(found):
        return parsed
    example = datetime(2023, 5, 8, 13, 56, tzinfo=UTC).strftime(pattern)
    detail = _("“%(value)s” is not a time such as “%(example)s”.")
    raise row.refuse(key, detail % {"value": excerpt(written), "example": example})


def require_as_many(row: Fields, key: str, other: str) -> None:
    count, wanted = len(row.items(key)), len(row.items(other))
    if count != wanted:
        detail = _("Its length is %(count)d, and that of “%(key)s” is %(wanted)d.")
        raise row.refuse(key, detail % {"count": count, "key": other, "wanted": wanted})
