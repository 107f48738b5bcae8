"""Keyword search. PostgreSQL's `russian` configuration stems both Russian and English."""

import re
import unicodedata

from django.contrib.postgres.search import SearchQuery, SearchVectorField
from django.db import models

from agents.core import limits

_WORD = re.compile(r"[^ .@-]+(?:[.@-][^ .@-]+)*")


class KeywordVector(models.Func):
    # `translate` would do this in one call, and take as long as the stemming.
    template = (
        "to_tsvector('russian'::regconfig, replace(replace(replace(replace(replace("
        "normalize(%(expressions)s), 'ё', 'е'), 'Ё', 'Е'), '/', ' '), '<', ' '), '>', ' '))"
    )
    output_field = SearchVectorField()


def index_of(text: models.Expression) -> models.GeneratedField:
    """A column on the row itself: a write is searchable at once, and a delete leaves no index."""
    return models.GeneratedField(
        expression=KeywordVector(text), output_field=SearchVectorField(), db_persist=True
    )


def any_word(query: str) -> SearchQuery:
    """For ranking: matches text that has at least one of the query's words."""
    words = _words(query)
    parts = [part for word in words if "-" in word for part in word.split("-")]
    return _query(" | ".join(f"'{word}'" for word in words + parts[: limits.QUERY_TERMS]))


def every_prefix(query: str) -> SearchQuery:
    """For filtering as someone types: each word of the query begins a word of the text."""
    return _query(" & ".join(f"'{word}':*" for word in _words(query)))


def _words(query: str) -> list[str]:
    """Case is left to PostgreSQL, which folded the index: Python lowers İ differently."""
    text = unicodedata.normalize("NFC", query).replace("ё", "е").replace("Ё", "Е")
    # Not \w, which leaves out the vowel signs of scripts such as Devanagari.
    text = "".join(c if c in ".@-_" or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return list(dict.fromkeys(word[:200] for word in _WORD.findall(text)))[: limits.QUERY_TERMS]


def _query(terms: str) -> SearchQuery:
    return SearchQuery(terms, config="russian", search_type="raw")
