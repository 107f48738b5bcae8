"""The kinds of job. Apps register theirs when Django starts."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from uuid import UUID

from django_stubs_ext import StrOrPromise


class Progress(Enum):
    DONE = auto()
    MORE = auto()  # run again, behind whatever else is waiting


@dataclass(frozen=True)
class Kind:
    """`run` takes the workspace and the target, and does a few seconds' work at most.

    It may run twice for one job, even at the same time, and must then change nothing more.
    """

    name: str
    label: StrOrPromise
    run: Callable[[UUID, UUID], Progress]


KINDS: dict[str, Kind] = {}


def register(kind: Kind) -> None:
    KINDS[kind.name] = kind
