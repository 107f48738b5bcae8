"""A batch is all or nothing, and its refusal says which item caused it."""

from collections.abc import Iterator
from contextlib import contextmanager

from agents.core.errors import FieldError, Refusal


@contextmanager
def item(index: int) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        place = f"memories[{index}]"
        refusal.errors = [FieldError(place, refusal.detail)]
        refusal.detail = f"{place}: {refusal.detail} Nothing in the batch was done."
        raise
