"""Takes typed values out of a suite file's plain data, and says where one is amiss."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from django.utils.translation import gettext as _

from agents.core import limits
from agents.core.errors import Invalid
from agents.core.text import check_storable, storable
from agents.transfer.files.yamls import PlacedList
from agents.transfer.notes import excerpt

Where = tuple[str, ...]  # such as a scenario, a step and a key


def refusal(where: Where, cause: str, code: str = "invalid_suite") -> Invalid:
    detail = f"{', '.join(where)}: {cause}" if where else cause
    return Invalid(detail[:1].upper() + detail[1:], field="suite", code=code)


def unknown(cause: str, name: str, known: Collection[str]) -> str:
    """The cause, and then the nearest of the known names, or else all of them."""
    if close := get_close_matches(name[:100], known, n=1):
        hint = _("Did you mean “%(name)s”?") % {"name": excerpt(close[0])}
    else:
        hint = _("Choose one of: %(names)s.") % {"names": excerpt(", ".join(known))}
    return f"{cause} {hint}" if known else cause


def quoted(text: str) -> str:
    return _("“%(text)s”") % {"text": excerpt(text)}


def taken(name: str) -> str:
    return _("“%(name)s” is used twice.") % {"name": excerpt(name)}


@dataclass(frozen=True)
class Fields:
    """A mapping. A key with no value counts as left out."""

    given: dict[str, Any]
    where: Where

    @classmethod
    def of(cls, value: object, where: Where) -> "Fields":
        if not isinstance(value, dict):
            raise refusal(where, _("Give keys with values here."))
        return cls(value, where)

    def __contains__(self, key: str) -> bool:
        return self.given.get(key) is not None

    def refuse(self, key: str, cause: str) -> Invalid:
        return refusal((*self.where, quoted(key)), cause)

    def allow(self, *keys: str) -> None:
        for key in self.given:
            if key not in keys:
                raise self.refuse(key, unknown(_("This key is not known here."), key, keys))

    def require(self, *keys: str) -> None:
        for key in keys:
            value = self.given.get(key)
            if value in (None, [], {}) or (isinstance(value, str) and not value.strip()):
                raise self.refuse(key, _("This is missing or empty."))

    def at_most(self, key: str, most: int) -> None:
        if len(self.one_or_many(key)) > most:
            raise self.refuse(key, _("Give %(limit)d items at most.") % {"limit": most})

    def text(self, key: str, most: int = limits.MESSAGE_BYTES) -> str:
        return self._as_text(key, self.given[key], most) if key in self else ""

    def name(self, key: str) -> str:
        return self.text(key, limits.NAME_CHARS).strip()

    def texts(self, key: str, most: int = limits.MESSAGE_BYTES) -> list[str]:
        return [self._as_text(key, value, most) for value in self.one_or_many(key)]

    def choice(self, key: str, choices: Collection[str], default: str = "") -> Any:
        if (chosen := self.name(key) or default) not in choices:
            raise self.refuse(key, _("Choose one of: %(names)s.") % {"names": ", ".join(choices)})
        return chosen

    def flag(self, key: str, *, default: bool = False) -> bool:
        words = {"true": True, "yes": True, "false": False, "no": False, "": default}
        if (flag := words.get(self.name(key).lower())) is None:
            raise self.refuse(key, _("Give true or false."))
        return flag

    def number(self, key: str, least: int, most: int) -> float:
        try:
            if least <= (number := float(self.name(key))) <= most:
                return number
        except ValueError:
            pass
        detail = _("Give a number from %(least)d to %(most)d.")
        raise self.refuse(key, detail % {"least": least, "most": most})

    def whole_number(self, key: str, least: int, most: int) -> int:
        if not (number := self.number(key, least, most)).is_integer():
            raise self.refuse(key, _("Give a whole number."))
        return int(number)

    def data(self, key: str) -> Any:
        """Any JSON."""
        try:
            check_storable(self.given.get(key))
        except Invalid as invalid:
            raise self.refuse(key, invalid.detail) from None
        return self.given.get(key)

    def inner(self, key: str) -> "Fields":
        return Fields.of(self.given[key] if key in self else {}, (*self.where, quoted(key)))

    def one_or_many(self, key: str) -> list[Any]:
        value = self.given[key] if key in self else []
        return value if isinstance(value, list) else [value]

    def items(self, key: str) -> list[Any]:
        if not isinstance(value := self.given[key] if key in self else [], list):
            raise self.refuse(key, _("Give a list."))
        return value

    def each(self, key: str, label: str) -> Iterator["Fields"]:
        """The mappings in a list. `label` has a place for the `number` of one."""
        items = self.items(key)
        for index, value in enumerate(items):
            line = f" ({items.places[index]})" if isinstance(items, PlacedList) else ""
            yield Fields.of(value, (*self.where, label % {"number": index + 1} + line))

    def _as_text(self, key: str, value: object, most: int) -> str:
        if not isinstance(value, str | int | float):
            raise self.refuse(key, _("Give text. Put it in quotes if it has “: ” or brackets."))
        text = storable(value) if isinstance(value, str) else json.dumps(value)
        if len(text) > most:
            raise self.refuse(key, _("Give %(limit)d characters at most.") % {"limit": most})
        return text
