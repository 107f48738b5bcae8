"""Keyset paging, so that a late page costs what the first does and no row is seen twice."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from django.core.signing import BadSignature, Signer
from django.db.models import Model, Q, QuerySet
from django.utils.translation import gettext as _

from agents.core import limits
from agents.core.errors import Invalid

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Page(Generic[M]):
    items: list[M]
    next_cursor: str | None


def paginate(rows: QuerySet[M], *, cursor: str = "", size: int = limits.PAGE_SIZE) -> Page[M]:
    """One page of `rows`, which must be ordered by columns that together are unique."""
    order = [str(column) for column in rows.query.order_by]
    # Signed, so that only values which came from these columns are compared with them.
    signer = Signer(salt=f"cursor {rows.model._meta.label} {order}", sep=".")
    if cursor:
        try:
            rows = rows.filter(_after(order, signer.unsign_object(cursor)))
        except BadSignature:
            raise Invalid(_("This cursor does not belong to this list."), field="cursor") from None
    items = list(rows[: size + 1])
    if len(items) <= size:
        return Page(items, None)
    last = [str(getattr(items[size - 1], column.lstrip("-"))) for column in order]
    return Page(items[:size], signer.sign_object(last))


def _after(order: list[str], values: list[str]) -> Q:
    after, tied = Q(), Q()
    for column, value in zip(order, values, strict=True):
        name, comparison = (column[1:], "lt") if column.startswith("-") else (column, "gt")
        after |= tied & Q(**{f"{name}__{comparison}": value})
        tied &= Q(**{name: value})
    if len(order) == 1:
        return after
    # An index can start from this, and not from the alternatives.
    bound = "lte" if order[0].startswith("-") else "gte"
    return after & Q(**{f"{order[0].lstrip('-')}__{bound}": values[0]})
