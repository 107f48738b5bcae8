"""Reads the MEMORYADMIN_LLM variables. The launcher checks them before Django is loaded."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from urllib.parse import urlsplit

from agents.core import limits

_PREFIX = "MEMORYADMIN_LLM"
_NUMBER = re.compile(r"[0-9]{1,9}(\.[0-9]{1,6})?")
_WHOLE = re.compile(r"[0-9]{1,15}")
_MODEL_CHARS = 200


@dataclass(frozen=True)
class LLMSettings:
    url: str = field(repr=False)
    model: str
    key: str = field(default="", repr=False)
    time: timedelta = limits.LLM_TIME
    prices: tuple[Decimal, Decimal] | None = None  # of a million input and output tokens
    daily_tokens: int | None = None
    daily_cost: Decimal | None = None

    def cost(self, input_tokens: int, output_tokens: int) -> Decimal | None:
        if self.prices is None:
            return None
        return (input_tokens * self.prices[0] + output_tokens * self.prices[1]) / 1_000_000


def read(environment: Mapping[str, str]) -> LLMSettings | None:
    """None if the LLM is off. A `ValueError` names the variable and never shows its value."""

    def text(suffix: str) -> str:
        return environment.get(_PREFIX + suffix, "").strip()

    def number(suffix: str, form: re.Pattern[str], what: str) -> Decimal | None:
        _require(not text(suffix) or form.fullmatch(text(suffix)), suffix, f"be {what}")
        return Decimal(text(suffix)) if text(suffix) else None

    url, model, key = text(""), text("_MODEL"), text("_KEY")
    if url.lower() in ("", "off"):
        return None
    _require(_is_plain(url), "", "look like https://HOST/v1, with no user name or password in it")
    named = 0 < len(model) <= _MODEL_CHARS and model.isprintable()
    _require(named, "_MODEL", f"name the model to ask for, in at most {_MODEL_CHARS} characters")
    _require(key.isascii() and key.isprintable(), "_KEY", "be one line of ASCII")

    in_range = f"a number of seconds above 0 and at most {limits.LLM_TIME_MAX.seconds}"
    seconds = number("_TIMEOUT", _NUMBER, in_range)
    time = limits.LLM_TIME if seconds is None else timedelta(seconds=float(seconds))
    _require(timedelta() < time <= limits.LLM_TIME_MAX, "_TIMEOUT", f"be {in_range}")

    price = "the price of a million tokens, such as 0.15"
    read_at, written_at = (number(end, _NUMBER, price) for end in ("_INPUT_PRICE", "_OUTPUT_PRICE"))
    prices = None if read_at is None or written_at is None else (read_at, written_at)
    tokens = number("_DAILY_TOKENS", _WHOLE, "a whole number, such as 1000000")
    cost = number("_DAILY_COST", _NUMBER, "an amount, such as 2.50")
    if prices is None and (read_at, written_at, cost) != (None, None, None):
        missing = "_INPUT_PRICE" if read_at is None else "_OUTPUT_PRICE"
        _require(False, missing, "be set too: a cost is worked out from both prices")
    return LLMSettings(url, model, key, time, prices, None if tokens is None else int(tokens), cost)


def _require(holds: object, suffix: str, what: str) -> None:
    if not holds:
        raise ValueError(f"{_PREFIX}{suffix} must {what}.")


def _is_plain(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_host = (
            bool(parts.hostname) and parts.port != 0 and not re.search(r"[@\s]", parts.netloc)
        )
    except ValueError:
        return False
    return has_host and parts.scheme in ("http", "https")
