"""Artifacts: their list, and one by line range or search."""

import re
from typing import Any, cast
from uuid import UUID

from django.http import HttpResponse

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core.errors import Conflict, Unavailable
from agents.core.paging import paginate
from agents.dashboard.tasks.forms import ArtifactFilters, LineFilters
from agents.dashboard.visit import Visit, page
from agents.execution.artifacts import downloading, lines, reading
from agents.execution.models import Artifact

_ROWS = 50
_LINES = 200
_CONTEXT_LINES = 5


@page("GET", needs=Right.INSPECT)
def artifact_list(visit: Visit) -> HttpResponse:
    filters = ArtifactFilters(visit.request.GET)
    given = filters.checked()
    rows = reading.list_artifacts(
        visit.actor, **{name: given[name] or None for name in ("task", "subject", "thread")}
    )
    if given["q"]:
        rows = rows.filter(name__icontains=given["q"])
    found = paginate(rows, cursor=given["cursor"], size=_ROWS)
    return visit.render("tasks/artifacts.html", filters=filters, page=found)


@page("GET", needs=Right.INSPECT)
def artifact(visit: Visit, id: UUID) -> HttpResponse:
    filters = LineFilters(visit.request.GET)
    given = filters.checked()
    found = reading.get_artifact(visit.actor, id)
    try:
        shown = (_matches if given["q"] else _range)(visit.actor, found, given)
    except (Conflict, Unavailable) as refusal:
        shown = {"trouble": refusal}  # What is known about it, and erasing it, need no file.
    return visit.render("tasks/artifact.html", artifact=found, filters=filters, **shown)


@page("GET", needs=Right.INSPECT)
def download(visit: Visit, id: UUID) -> HttpResponse:
    return cast(HttpResponse, downloading.download(visit.actor, id))


def _range(actor: Actor, found: Artifact, given: dict[str, Any]) -> dict[str, Any]:
    last_start = max((found.lines or 0) - _LINES + 1, 1)
    start = given["start"] or 1
    shown = lines.read_lines(actor, found.id, start=start, count=_LINES)
    return {
        "lines": [(line, None, "") for line in shown.lines],
        "previous_start": start > 1 and min(max(start - _LINES, 1), last_start),
        "next_start": shown.next_start,
        "last_start": last_start,
    }


def _matches(actor: Actor, found: Artifact, given: dict[str, Any]) -> dict[str, Any]:
    matches = lines.search(actor, found.id, query=given["q"], limit=_ROWS, cursor=given["cursor"])
    # What to highlight: the search takes ё and е for one letter.
    spelt = re.compile(re.sub("[еёЕЁ]", "[её]", re.escape(given["q"])), re.IGNORECASE)
    return {
        "query": given["q"],
        "matches": matches,
        "lines": [
            (line, max(line.number - _CONTEXT_LINES, 1), set(spelt.findall(line.text)))
            for line in matches.lines
        ],
    }
