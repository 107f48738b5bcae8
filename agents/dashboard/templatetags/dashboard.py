"""Tags and filters for every template. Whatever builds markup here escapes users' text."""

import json
import re
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from typing import Any
from uuid import UUID

from django import template
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import Truncator
from lucide.templatetags.lucide import lucide

from agents.checkpoints.plain import TYPE
from agents.core import limits
from agents.dashboard import dates
from agents.dashboard.action_bars import ActionBars
from agents.dashboard.cards import Card
from agents.dashboard.playground.names import is_from_playground
from agents.dashboard.profile_values import key_label, value_label
from agents.dashboard.words import in_words, readable
from agents.execution.tasks.transitions import question_digest
from agents.jobs.kinds import KINDS
from agents.memory.models import Record
from agents.memory.vocabulary import Status
from agents.transfer import provenance
from agents.transfer.notes import Place

register = template.Library()
register.filter("readable", readable)
register.filter("in_words", in_words)
register.filter("key_label", key_label)
register.filter("value_label", value_label)
register.filter("question_digest", question_digest)
register.filter("is_from_playground", is_from_playground)
register.filter("day", dates.day)
register.filter("day_and_time", dates.day_and_time)
register.filter("to_the_second", dates.to_the_second)
register.filter("time_or_day", dates.time_or_day)

_TREE_ITEMS = 200
_SURROUNDINGS = 200
_FIELDS = 20
_FIRST_FIELDS = 5  # of an object that has more than that
_LINE = 300
_JOINT = re.compile(r"(?<=[._])(?=[^\W_])|(?<=[a-z])(?=[A-Z])")


@register.simple_tag
@cache
def icon(name: str) -> str:
    return mark_safe(lucide(name, size=16, **{"class": "icon", "aria-hidden": "true"}))


@register.simple_tag
def limit(name: str) -> str:
    return str(getattr(limits, name))


@register.filter
def action_bar(card: Card, bars: ActionBars) -> SafeString:
    return bars.of(card)


@register.filter
def ago(moment: datetime) -> SafeString:
    html = '<time datetime="{}" title="{}">{}</time>'
    return format_html(html, moment.isoformat(), dates.day_and_time(moment), dates.age(moment))


@register.filter
def breakable(text: str) -> SafeString:
    """Lets a name like `ReviewMiddleware.after_model` wrap between its words."""
    return format_html_join(mark_safe("<wbr>"), "{}", zip(_JOINT.split(text)))


@register.filter
def gist(record: Record) -> str:
    return record.statement if record.value is None else value_label(record.value, record.key)


@register.filter
def is_nested(value: Any) -> bool:
    return isinstance(value, dict | list)


@register.filter
def fields_of(value: Any) -> list[tuple[str, str]]:
    """A JSON object as names with a line of words for each. Empty for anything else."""
    if not isinstance(value, dict):
        return []
    shown = list(value.items())[: len(value) - fields_left_out(value)]
    return [(_line(key), _line(readable(item))) for key, item in shown if key != TYPE]


@register.filter
def fields_left_out(value: dict[str, Any]) -> int:
    return len(value) - _FIRST_FIELDS if len(value) > _FIELDS else 0


@register.filter
def is_flat(value: Any) -> bool:
    """Whether words say all of it, so that no JSON need stand behind them."""
    items = value.values() if isinstance(value, dict) else [value]
    is_short = all(not is_nested(item) and len(str(item)) <= _LINE for item in items)
    return is_short and len(items) <= _FIELDS


@register.filter
def is_list(value: Any) -> bool:
    return isinstance(value, list)


@register.filter
def around(text: str | None, quote: str) -> str:
    """A long text cut down to the surroundings of the quote."""
    text = text or ""
    start = max(text.find(quote) - _SURROUNDINGS, 0)
    shown = Truncator(text[start:]).chars(len(quote) + 3 * _SURROUNDINGS)
    return f"…{shown}" if start else shown


@register.filter
def import_source(ref: str) -> tuple[UUID, Place] | None:
    return provenance.parse_ref(ref)


@register.filter
def job_label(kind: str) -> str:
    return str(KINDS[kind].label) if kind in KINDS else kind


@register.filter
def status_label(status: str) -> str:
    return str(Status(status).label)


@register.filter
def as_list(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


@register.filter
def marked(text: str | None, quotes: str | Iterable[str]) -> SafeString:
    """The text with the quoted passages highlighted."""
    wanted = [quotes] if isinstance(quotes, str) else quotes
    patterns = [r"\s+".join(map(re.escape, quote.split())) for quote in wanted if quote.strip()]
    if not patterns:
        return escape(text or "")
    pieces = re.split(f"({'|'.join(patterns)})", text or "", flags=re.IGNORECASE)
    pairs = zip(pieces[::2], pieces[1::2], strict=False)
    return format_html("{}{}", format_html_join("", "{}<mark>{}</mark>", pairs), pieces[-1])


@register.filter
def json_tree(value: Any) -> SafeString:
    """Nested JSON as branches to unfold."""
    if not (isinstance(value, dict | list) and value):
        text = json.dumps(value, ensure_ascii=False)
        return format_html('<span class="json-leaf">{}</span>', Truncator(text).chars(5_000))
    items = list(value.items() if isinstance(value, dict) else enumerate(value))
    rows = [_branch(key, item) for key, item in items[:_TREE_ITEMS]]
    if len(items) > _TREE_ITEMS:
        rows.append(format_html("… +{}", len(items) - _TREE_ITEMS))
    return format_html('<ul class="json">{}</ul>', format_html_join("", "<li>{}</li>", zip(rows)))


def _line(text: str) -> str:
    return text if len(text) <= _LINE else f"{text[:_LINE]}…"


def _branch(key: object, value: Any) -> SafeString:
    key = _line(str(key))
    if isinstance(value, dict | list) and value:
        html = '<details><summary><span class="json-key">{}</span> ({})</summary>{}</details>'
        return format_html(html, key, len(value), json_tree(value))
    return format_html('<span class="json-key">{}</span> {}', key, json_tree(value))
