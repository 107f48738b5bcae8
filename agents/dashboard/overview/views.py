"""The Overview: the last days, the backlog and storage."""

from dataclasses import dataclass
from datetime import timedelta

from babel.dates import format_timedelta
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from agents.access.roles import Right
from agents.dashboard import bars, inbox
from agents.dashboard.overview.charts import charts_of
from agents.dashboard.overview.reading import read_overview
from agents.dashboard.overview.storage import Storage
from agents.dashboard.visit import Visit, page
from agents.dashboard.words import QUEUES
from agents.jobs.loads import Load

_LATE_SECONDS = 60
# For each part of the storage: its name, and the page that lists it.
_PARTS = {
    "memories": (_("Memories"), "memories", {"status": "all"}),
    "threads": (_("Threads"), "threads", {}),
    "checkpoints": (_("Checkpoints"), "threads", {"archived": "0"}),
    "archives": (_("Archived threads"), "threads", {"archived": "1"}),
    "search": (_("Search index"), "health", {}),
    "contexts": (_("Contexts"), "contexts", {}),
    "consolidation": (_("Consolidation"), "consolidation", {}),
    "tasks": (_("Tasks"), "tasks", {}),
    "operations": (_("Operations"), "operations", {}),
    "artifacts": (_("Artifacts"), "artifacts", {}),
    "transfers": (_("Import and export"), "imports", {}),
    "evaluations": (_("Evaluations"), "evaluations", {}),
    "audit": (_("Audit log"), "audit", {}),
    "other": (_("Jobs and the rest"), "health", {}),
}


@dataclass(frozen=True)
class Share:
    label: str
    url: str
    count: int | None
    size: int
    width: int  # beside the largest


@dataclass(frozen=True)
class Line:
    load: Load
    label: str
    lag: str
    is_late: bool


@page("GET", needs=Right.OVERSEE)
def overview(visit: Visit) -> HttpResponse:
    found = read_overview(visit.actor, visit.queues, visit.waiting)
    charts = charts_of(found.days)
    return visit.render(
        "overview/overview.html",
        charts=charts,
        is_quiet=not any(chart.total for chart in charts),
        days=list(zip(*(reversed(chart.bars) for chart in charts), strict=True)),
        waiting=[(inbox.LABELS[each.kind], each) for each in found.inbox if each.count],
        lines=[_line(load) for load in found.jobs],
        storage=found.storage,
        shares=_shares(found.storage) if found.storage else [],
    )


def _line(load: Load) -> Line:
    lag = timedelta(seconds=int(load.lag_seconds))
    words = format_timedelta(lag, threshold=1, format="short", locale=get_language()) if lag else ""
    return Line(load, str(QUEUES[load.queue]), words, load.lag_seconds >= _LATE_SECONDS)


def _shares(storage: Storage) -> list[Share]:
    """Largest first, without the empty ones."""
    sizes = {part: part.database_bytes + part.file_bytes for part in storage.parts}
    shares = []
    for part, size in sizes.items():
        label, name, query = _PARTS[part.name]
        (span,) = bars.stacked([size], max(sizes.values()))
        shares.append(Share(str(label), reverse(name, query=query), part.count, size, span.width))
    return sorted((share for share in shares if share.size), key=lambda share: -share.size)
