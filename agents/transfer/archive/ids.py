"""Which id a thing from an archive has here.

An id's first 96 bits, its stem, are a time and a counter, and already tell it from any other. Where
the id is taken, only the rest changes. So the order by age stays, and every copy of a thing, in any
workspace, is found by its stem.
"""

from collections.abc import Collection, Iterable
from functools import cache
from uuid import UUID

from django.apps import apps
from django.db import connection
from django.db.models import Model, Q, UUIDField

from agents.access import locks
from agents.access.models import Key, User
from agents.archives.models import Chunk
from agents.core.ids import fingerprint, keyed_hash, new_id
from agents.core.models import Erasable
from agents.erasure.models import Tombstone

_STEM_BYTES = 12
_LOWEST, _HIGHEST = b"\x00" * 4, b"\xff" * 4


def stem_of(id: UUID) -> bytes:
    return id.bytes[:_STEM_BYTES]


def copies_of(id: UUID) -> tuple[UUID, UUID]:
    """The range that they lie in."""
    return UUID(bytes=stem_of(id) + _LOWEST), UUID(bytes=stem_of(id) + _HIGHEST)


class Ids:
    """For one transaction. Every answer is an id of this workspace, or one that names nothing."""

    def __init__(self, workspace_id: UUID) -> None:
        # Without the lock, two workspaces that import one archive could both find an id free.
        locks.lock_names(fingerprint("ids of archives"))
        self.workspace_id = workspace_id

    def here(self, model: type[Model], ids: Iterable[UUID | None]) -> dict[UUID, UUID]:
        """Those that this workspace has, each with its id here."""
        if not (wanted := list(set(filter(None, ids)))):
            return {}
        is_shown = "AND erasure_id IS NULL" if issubclass(model, Erasable) else ""
        # The inner query is fenced off, or the planner may go through the whole workspace.
        query = f"""
            SELECT given, found.id
            FROM unnest(%s::uuid[], %s::uuid[], %s::uuid[]) AS wanted (given, low, high),
            LATERAL (
                SELECT * FROM {model._meta.db_table} WHERE id BETWEEN low AND high OFFSET 0
            ) AS found
            WHERE workspace_id = %s {is_shown}
        """
        lows, highs = map(list, zip(*map(copies_of, wanted), strict=True))
        with connection.cursor() as cursor:
            cursor.execute(query, [wanted, lows, highs, self.workspace_id])
            return dict(cursor.fetchall())

    def erased(self, ids: Iterable[UUID | None]) -> set[UUID]:
        return set(self.here(Tombstone, ids))

    def place(self, ids: Iterable[UUID]) -> dict[UUID, UUID]:
        """The ids for new rows."""
        wanted = list(ids)
        taken = _taken(wanted)
        moved = {id: self.stand_in(id) for id in taken}
        # A piece of evidence, say, may be here already under another record.
        taken = _taken(moved.values())
        return {id: new_id() if moved.get(id) in taken else moved.get(id, id) for id in wanted}

    def refer(self, model: type[Model], ids: Iterable[UUID | None]) -> dict[UUID, UUID]:
        """For links with no foreign key. The archive's ids could name another workspace's rows."""
        wanted = set(filter(None, ids))
        return {id: self.stand_in(id) for id in wanted} | self.here(model, wanted)

    def foresee(self, models: Iterable[type[Model]], ids: Collection[UUID]) -> dict[UUID, UUID]:
        """The ids that these things have here, or will get if they are imported later."""
        found = {id: here for model in models for id, here in self.here(model, ids).items()}
        return self.place(set(ids) - found.keys()) | found

    def stand_in(self, id: UUID) -> UUID:
        """An id with the same stem that is this workspace's own, and the same each time."""
        tail = keyed_hash("imported id", self.workspace_id, stem_of(id).hex()).bytes[_STEM_BYTES:]
        return UUID(bytes=stem_of(id) + tail)

    def authors(self, ids: Iterable[UUID | None]) -> dict[UUID | None, UUID | None]:
        """Pages show an author's name, which must not be that of another workspace's."""
        found = {id: id for id in ids}
        if wanted := list(filter(None, found)):
            ours = Q(is_owner=True) | Q(memberships__workspace=self.workspace_id)
            people = User.objects.filter(id__in=wanted).exclude(ours).values_list("id")
            keys = Key.objects.filter(id__in=wanted).exclude(workspace=self.workspace_id)
            found |= {id: self.stand_in(id) for (id,) in people.union(keys.values_list("id"))}
        return found


def _taken(ids: Iterable[UUID]) -> set[UUID]:
    """By anything at all: files, passages and tombstones go by an id alone, whatever its kind."""
    if not (wanted := list(ids)):
        return set()
    with connection.cursor() as cursor:
        cursor.execute(_anywhere(), [wanted])
        return {id for (id,) in cursor.fetchall()}.intersection(wanted)


@cache
def _anywhere() -> str:
    tables = [
        model._meta.db_table
        for model in apps.get_models()
        if isinstance(model._meta.pk, UUIDField) and model._meta.pk.column == "id"
    ]
    wanted = "(SELECT ids FROM wanted)::uuid[]"
    looks = [f"SELECT id FROM {table} WHERE id = ANY({wanted})" for table in tables]
    looks.append(f"SELECT unnest(keys) FROM {Chunk._meta.db_table} WHERE keys && {wanted}")
    return f"WITH wanted AS (SELECT %s::uuid[] AS ids) {' UNION ALL '.join(looks)}"
