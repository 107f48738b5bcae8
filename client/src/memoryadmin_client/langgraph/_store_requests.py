"""LangGraph's store operations as the server takes them."""

from collections.abc import Mapping

from langgraph.store.base import GetOp, ListNamespacesOp, SearchOp

from memoryadmin_client.inputs import StoreGet, StoreListing, StoreSearch

_DEEPEST = 64  # The server's limit. Here it only stops a value that contains itself.


def get_request(op: GetOp) -> StoreGet:
    return {"namespace": op.namespace, "key": op.key, "refresh_ttl": op.refresh_ttl}


def search_request(op: SearchOp) -> StoreSearch:
    return {
        "prefix": op.namespace_prefix,
        "filter": op.filter,
        "query": op.query,
        "limit": op.limit,
        "offset": op.offset,
        "refresh_ttl": op.refresh_ttl,
    }


def listing_request(op: ListNamespacesOp) -> StoreListing:
    paths: dict[str, list[tuple[str, ...]]] = {"prefix": [], "suffix": []}
    for condition in op.match_conditions or ():
        if condition.match_type not in paths:
            raise ValueError(f"A match is by prefix or by suffix, not {condition.match_type!r}.")
        paths[condition.match_type].append(condition.path)
    return {
        "prefixes": paths["prefix"],
        "suffixes": paths["suffix"],
        "max_depth": op.max_depth,
        "limit": op.limit,
        "offset": op.offset,
    }


def check_exact(value: object, place: str = "value", depth: int = 0) -> None:
    """Refuse what JSON would hand back as something else, such as a date, a tuple or the key 1."""
    if depth > _DEEPEST:
        raise ValueError(f"A value may nest {_DEEPEST} levels deep at most.")
    if isinstance(value, Mapping):
        for name, inner in value.items():
            if not isinstance(name, str):
                raise TypeError(f"{place} has a key of type {type(name).__name__}. Use str keys.")
            check_exact(inner, f"{place}.{name[:100]}", depth + 1)
    elif isinstance(value, list):
        for position, inner in enumerate(value):
            check_exact(inner, f"{place}[{position}]", depth + 1)
    elif not (value is None or isinstance(value, str | int | float)):
        raise TypeError(
            f"{place} is a {type(value).__name__}, which would not come back as it is. Use dict, "
            'list, str, int, float, bool and None, as model_dump(mode="json") gives them.'
        )
