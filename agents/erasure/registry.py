"""Every app that stores users' content says here what it holds, and so takes part in erasure."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from uuid import UUID

from django.db.models import Model
from django_stubs_ext import StrOrPromise

from agents.access.actor import Actor
from agents.core.models import Erasable
from agents.jobs.kinds import Progress


@dataclass(frozen=True)
class Target:
    """What to erase. The app that owns it has checked that the actor may see it."""

    type: str
    id: UUID
    subject_id: UUID | None


@dataclass
class Plan:
    """One erasure on its way through the holders. Each sees what the earlier ones have hidden.

    Its targets are of one type, and either each has a subject or none has. There can be several
    records or messages, and in an undo also several subjects, or several threads of one subject.
    """

    id: UUID
    actor: Actor
    targets: Sequence[Target]
    followed_by: frozenset[UUID] = frozenset()  # the messages that are erased next, as sources
    # False when an import is undone: nothing is left that would keep the same from coming again.
    is_for_good: bool = True
    counts: Counter[str] = field(default_factory=Counter)
    touched: set[UUID] = field(default_factory=set)  # every object that is erased or loses a part
    examples: list[str] = field(default_factory=list)  # for the preview; never stored

    @property
    def target(self) -> Target:
        """The first, which the receipt names."""
        return self.targets[0]

    @cached_property
    def target_ids(self) -> set[UUID]:
        return {target.id for target in self.targets}

    @cached_property
    def subject_ids(self) -> set[UUID | None]:
        return {target.subject_id for target in self.targets}

    def on_behalf_of(self, owner: UUID | None) -> Collection[UUID | None]:
        """For whom this owner's row is erased: the owner if it is among the subjects, or all."""
        return [owner] if owner in self.subject_ids else self.subject_ids

    def subject_for(self, owner: UUID | None) -> UUID | None:
        """The subject of the tombstone for a row of this owner."""
        return owner if owner in self.subject_ids else self.target.subject_id


@dataclass(frozen=True)
class Holder:
    """`hide` runs in the request, with all writers locked out, and is rolled back for a preview.

    It sets `erasure_id` on the rows that must go and rewrites those that only lose a part.
    The erasure's job then deletes the marked rows of `models`, in that order. Before that it calls
    `release` with the erasures' ids, outside any transaction, to delete what lies outside the
    database, for as long as that answers that there is more.

    A workspace's erasure needs no `hide`, and finds every table by itself. Its preview counts the
    rows of `totals`, by the names in `count_labels`, and adds what `packed` counts in a workspace.
    """

    hide: Callable[[Plan], None]
    models: Sequence[type[Erasable]]
    count_labels: dict[str, StrOrPromise]
    release: Callable[[list[UUID]], Progress] | None = None
    totals: dict[str, type[Model]] = field(default_factory=dict)
    packed: Callable[[UUID], dict[str, int]] = lambda _workspace_id: {}


@dataclass(frozen=True)
class Locator:
    """How the app that owns a type of target finds one. Each raises if the actor may not."""

    resolve: Callable[..., UUID]  # from the names that a caller gives, as keywords, to an id
    locate: Callable[[Actor, UUID], Target]
    # A shortcut for many. What it leaves out is given to `locate`.
    locate_many: Callable[[Actor, Collection[UUID]], Iterable[Target]] = lambda _actor, _ids: ()


@dataclass(frozen=True)
class Source:
    """A message that can be erased along with a record."""

    uid: UUID
    thread_id: str
    message_id: str


# From a record's id to those of its sources that the actor may erase.
source_finders: list[Callable[[Actor, UUID], list[Source]]] = []
LOCATORS: dict[str, Locator] = {}
# In the order of INSTALLED_APPS, so each holder comes after those whose rows it points to.
HOLDERS: list[Holder] = []


def count_labels() -> dict[str, StrOrPromise]:
    return {name: label for holder in HOLDERS for name, label in holder.count_labels.items()}
