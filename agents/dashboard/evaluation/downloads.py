"""The files that a run gives."""

import json
from uuid import UUID

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from agents.access.roles import Right
from agents.dashboard.visit import Visit, page
from agents.evaluation import hypotheses, reading, reporting


@page("GET", needs=Right.OVERSEE)
def report(visit: Visit, id: UUID) -> HttpResponse:
    told = reporting.report_of(reading.get_evaluation(visit.actor, id))
    text = json.dumps(told, indent=2, ensure_ascii=False)
    return _attachment(f"{text}\n".encode(), f"evaluation-{id}.json", "application/json")


@page("GET", needs=Right.OVERSEE)
def replies(visit: Visit, id: UUID) -> HttpResponse:
    arm = visit.request.GET.get("arm", "")
    lines = hypotheses.lines(visit.actor, id, arm)
    return _attachment(b"".join(lines), f"hypotheses-{arm}.jsonl", "application/jsonl")


def _attachment(content: bytes, name: str, media_type: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, content_type=media_type, headers=headers)
