"""The kinds of job. Apps register theirs when Django starts."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, StrEnum, auto
from uuid import UUID

from django_stubs_ext import StrOrPromise


class Queue(StrEnum):
    """Each has worker processes of its own, so a job never waits for one in another queue."""

    QUICK = "quick"  # erasure, and the sweep that ends leases
    OUTBOUND = "outbound"  # calls to other people's servers
    MODELS = "models"  # whatever reads text with rules, an embedder or an LLM
    BULK = "bulk"  # whole files and workspaces; a step may take up to `limits.LONG_JOB_TIME`


class Progress(Enum):
    DONE = auto()
    MORE = auto()  # run again, behind whatever else is waiting
    LATER = auto()  # somebody else is in the way: run again in a few seconds


class Failure(Exception):
    """A failure with a known cause. `detail` is shown to operators, so it holds no user's text."""

    def __init__(
        self, detail: str, *, final: bool = False, retry_after: timedelta | None = None
    ) -> None:
        super().__init__(detail)
        self.detail, self.final, self.retry_after = detail, final, retry_after


@dataclass(frozen=True)
class Kind:
    """`run` takes the workspace and the target, and as a rule does a few seconds' work at most.

    It may run twice for one job, even at the same time, and must then change nothing more.
    """

    name: str
    label: StrOrPromise
    run: Callable[[UUID, UUID], Progress]
    queue: Queue
    waits: Callable[[], timedelta] = timedelta  # how long it may wait for another server besides
    after_erasure: bool = False  # whether it runs in a workspace that is erased
    is_unbroken: bool = False  # it can't give way to others, so a workspace runs one at a time


KINDS: dict[str, Kind] = {}


def register(kind: Kind) -> None:
    KINDS[kind.name] = kind


def kinds_in(queue: Queue) -> list[Kind]:
    return [kind for kind in KINDS.values() if kind.queue is queue]
