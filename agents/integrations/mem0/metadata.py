"""A record's `metadata` holds the caller's own, the labels, and a topic that Mem0 calls a category.

Callers use the name `topic` too, and must get back what they sent and nothing more.
"""

from typing import Any

from django.db.models import BooleanField, Func, Q, Value

from agents.consolidation.vocabulary import Topic
from agents.integrations.mem0.entities import LABELS, Ids

TOPIC, CATEGORIES = "topic", "categories"
_CALLERS_TOPIC = "topic_given"  # marks one that could be taken for ours
_MEM0S_CATEGORIES = "categories_imported"  # marks those that Mem0 kept beside the metadata

TOPIC_IS_OURS = Q(
    *(Q(metadata__contains={TOPIC: topic}) for topic in Topic.values), _connector=Q.OR
) & ~Q(metadata__has_key=_CALLERS_TOPIC)


def stored(given: dict[str, Any], labels: Ids, topic: str | None) -> dict[str, Any]:
    ours = {TOPIC: topic} if topic else {}
    mark = {_CALLERS_TOPIC: True} if topic_in(given) else {}
    return {**ours, **given, **mark, **labels}


def with_categories(given: dict[str, Any], categories: list[Any]) -> dict[str, Any]:
    """The caller's own `categories` have the better claim to the name."""
    if not categories or CATEGORIES in given:
        return given
    return {**given, CATEGORIES: categories, _MEM0S_CATEGORIES: True}


def imported_categories(metadata: dict[str, Any]) -> list[Any]:
    listed = metadata.get(CATEGORIES)
    return listed if _MEM0S_CATEGORIES in metadata and isinstance(listed, list) else []


def callers(metadata: dict[str, Any]) -> dict[str, Any]:
    hidden = {*labels_in(metadata), _CALLERS_TOPIC, _MEM0S_CATEGORIES}
    if imported_categories(metadata):
        hidden.add(CATEGORIES)
    if topic_in(metadata) and _CALLERS_TOPIC not in metadata:
        hidden.add(TOPIC)
    return {name: value for name, value in metadata.items() if name not in hidden}


def labels_in(metadata: dict[str, Any]) -> dict[str, str]:
    return {label: metadata[label] for label in LABELS if isinstance(metadata.get(label), str)}


def topic_in(metadata: dict[str, Any]) -> str | None:
    return metadata[TOPIC] if metadata.get(TOPIC) in Topic.values else None


def categories_in(metadata: dict[str, Any]) -> list[str]:
    listed = metadata.get(CATEGORIES)
    names = [*(listed if isinstance(listed, list) else ()), topic_in(metadata)]
    return list(dict.fromkeys(name for name in names if isinstance(name, str)))


def in_category(name: str) -> Q:
    listed = Q(metadata__contains={CATEGORIES: [name]})
    return listed | Q(metadata__contains={TOPIC: name}) if name in Topic.values else listed


def in_category_with(part: str) -> Q:
    """The records with a category whose name holds this text."""
    ours = (Q(metadata__contains={TOPIC: topic}) for topic in Topic.values if part in topic)
    return Q(_ListsCategoryWith("metadata", Value(part)), *ours, _connector=Q.OR)


class _ListsCategoryWith(Func):
    output_field = BooleanField()

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **extra: Any) -> Any:
        (column, _), (part, params) = map(compiler.compile, self.get_source_expressions())
        names = f"jsonb_path_query({column}, %s::jsonpath, silent => true) AS name"
        sql = f"EXISTS (SELECT FROM {names} WHERE strpos(name #>> '{{}}', {part}) > 0)"
        return sql, [f'strict $.{CATEGORIES}[*] ? (@.type() == "string")', *params]
