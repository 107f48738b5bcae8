"""Counts of writes and corrections, kept up from the audit log.

That log only grows, whatever is erased, so each entry is tallied once. A reader adds the entries
past the bookmark, and so is right however far behind the tallies are.
"""

import time
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.models import OuterRef, Subquery, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from agents.access.audit import GROUPS
from agents.access.models import AuditEntry
from agents.access.workspaces import tenants
from agents.core import limits
from agents.core.ids import first_id_at, time_of
from agents.dashboard.models import Bookmark, Tally

BATCH = 50_000
_QUARTER = timedelta(minutes=15)
_KEPT = timedelta(days=limits.OVERVIEW_DAYS + 2)
_CLOCK_SKEW = timedelta(minutes=1)  # Each web process makes ids by its own clock.
_TURN_SECONDS = 0.5

# `first` shows the planner how few entries there are. The bookmark may have moved on since then.
_ENTRIES = """
    SELECT width_bucket(id, %(id_edges)s::uuid[]) AS place,
        count(*) FILTER (WHERE action = ANY(%(writes)s)) AS writes,
        count(*) FILTER (WHERE action = ANY(%(corrections)s)) AS corrections
    FROM access_auditentry
    WHERE workspace_id = %(workspace)s AND id >= %(first)s AND id < %(before)s
        AND id >= coalesce(
            (SELECT before FROM dashboard_bookmark WHERE workspace_id = %(workspace)s), %(first)s
        )
    GROUP BY place
"""
_ADD = f"""
    INSERT INTO dashboard_tally AS tally (workspace_id, start, writes, corrections)
    SELECT %(workspace)s, (%(edges)s::timestamptz[])[place], writes, corrections
    FROM ({_ENTRIES}) entries WHERE writes + corrections > 0
    ON CONFLICT (workspace_id, start) DO UPDATE SET
        writes = tally.writes + excluded.writes,
        corrections = tally.corrections + excluded.corrections
"""
_READ = f"""
    SELECT place, sum(writes)::bigint, sum(corrections)::bigint FROM (
        SELECT width_bucket(start, %(edges)s::timestamptz[]) AS place, writes, corrections
        FROM dashboard_tally WHERE workspace_id = %(workspace)s
        UNION ALL ({_ENTRIES})
    ) counts GROUP BY place
"""
_LONGEST_WRITE = """
    SELECT coalesce(max(clock_timestamp() - xact_start), '0') FROM pg_stat_activity
    WHERE datname = current_database() AND backend_xid IS NOT NULL AND pid <> pg_backend_pid()
"""


def count_between(workspace_id: UUID, edges: Sequence[datetime]) -> list[tuple[int, int]]:
    """Writes and corrections from each edge to the next. Edges are on quarters of an hour."""
    marks = Bookmark.objects.filter(workspace_id=workspace_id).values_list("before", flat=True)
    first = max([first_id_at(edges[0]), *marks])
    with connection.cursor() as cursor:
        cursor.execute(_READ, _parameters(workspace_id, edges, first, first_id_at(edges[-1])))
        found = {place: (writes, corrections) for place, writes, corrections in cursor.fetchall()}
    return [found.get(place, (0, 0)) for place in range(1, len(edges))]


def catch_up() -> None:
    """A short turn, for the workspaces that are furthest behind."""
    deadline, horizon = time.monotonic() + _TURN_SECONDS, _horizon()
    oldest = first_id_at(horizon - _KEPT)
    mark = Subquery(Bookmark.objects.filter(workspace=OuterRef("id")).values("before"))
    untallied = AuditEntry.objects.filter(
        workspace=OuterRef("id"), id__gte=OuterRef("mark"), id__lt=first_id_at(horizon)
    )
    # Asked for the first in order, the planner keeps to the index however many there are.
    first = Subquery(untallied.order_by("id").values("id")[:1])
    marked = tenants().alias(mark=Coalesce(mark, Value(oldest))).alias(first=first)
    behind = marked.filter(first__isnull=False).order_by("mark")
    for workspace_id in behind.values_list("id", flat=True):
        while _tally(workspace_id, oldest, first_id_at(horizon)) and time.monotonic() < deadline:
            pass
        if time.monotonic() >= deadline:
            return


def delete_old() -> None:
    Tally.objects.filter(start__lt=timezone.now() - _KEPT).delete()


def _horizon() -> datetime:
    """No entry from before it can still be committed. It moves once a minute."""
    now = timezone.now()
    with connection.cursor() as cursor:
        cursor.execute(_LONGEST_WRITE)
        longest: timedelta = cursor.fetchone()[0]
    return (now - longest - _CLOCK_SKEW).replace(second=0, microsecond=0)


@transaction.atomic
def _tally(workspace_id: UUID, oldest: UUID, horizon: UUID) -> bool:
    """One batch. True if there is more."""
    Bookmark.objects.bulk_create(
        [Bookmark(workspace_id=workspace_id, before=oldest)], ignore_conflicts=True
    )
    marks = Bookmark.objects.filter(workspace_id=workspace_id, before__lt=horizon)
    if (mark := marks.select_for_update(skip_locked=True).first()) is None:
        return False
    first = max(mark.before, oldest)
    entries = AuditEntry.objects.filter(workspace_id=workspace_id, id__gte=first, id__lt=horizon)
    before = entries.order_by("id").values_list("id", flat=True)[BATCH:].first() or horizon
    edges = _quarters(time_of(first), time_of(before))
    with connection.cursor() as cursor:
        cursor.execute(_ADD, _parameters(workspace_id, edges, first, before))
    marks.update(before=before)
    return before < horizon


def _quarters(first: datetime, last: datetime) -> list[datetime]:
    start = first - (first - first.replace(minute=0, second=0, microsecond=0)) % _QUARTER
    return [start + number * _QUARTER for number in range((last - start) // _QUARTER + 1)]


def _parameters(
    workspace_id: UUID, edges: Sequence[datetime], first: UUID, before: UUID
) -> dict[str, Any]:
    return {
        "workspace": workspace_id,
        "edges": list(edges),
        "id_edges": [first_id_at(edge) for edge in edges],
        "first": first,
        "before": before,
        **GROUPS,
    }
