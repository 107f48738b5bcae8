"""Whether the parts are running, and what the workers are doing."""

from uuid import UUID

from django import forms
from django.db import connection
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.access.roles import Right
from agents.core.paging import paginate
from agents.dashboard.forms.base import Filters
from agents.dashboard.visit import Visit, page
from agents.dashboard.words import ACTIONS, QUEUES
from agents.erasure.erase import list_erasures
from agents.integrations.webhooks.configuring import count_failing
from agents.jobs import broker, queue
from agents.jobs.kinds import Queue, kinds_in
from agents.jobs.models import Status
from agents.recall.status import count_passages, read_status

_ROWS = 25


class JobFilter(Filters):
    status = forms.ChoiceField(required=False, choices=Status.choices)
    queue = forms.ChoiceField(required=False, choices=list(QUEUES.items()))


@page("GET", needs=Right.OVERSEE)
def health(visit: Visit) -> HttpResponse:
    given = JobFilter(visit.request.GET).checked()
    jobs = queue.list_jobs(visit.actor, status=given["status"])
    if given["queue"]:
        jobs = jobs.filter(kind__in=[kind.name for kind in kinds_in(Queue(given["queue"]))])
    recall = read_status(visit.actor)
    passages = max(count_passages(visit.actor), recall.waiting) if recall.waiting else 0
    return visit.render(
        "health.html",
        recall=recall,
        passages=passages,
        percent_embedded=passages and 100 * (passages - recall.waiting) // passages,
        postgres_version=connection.get_database_version()[0],
        redis_is_up=broker.is_reachable(),
        heartbeat=queue.last_heartbeat(),
        backlog=queue.backlog(visit.actor),
        failing_webhooks=count_failing(visit.actor),
        statuses=Status.choices,
        only=given["status"],
        only_queue=QUEUES.get(given["queue"]),
        page=paginate(jobs, cursor=given["cursor"], size=_ROWS),
        erasures=[
            (e, ACTIONS[f"erasure.{e.target_type}"]) for e in list_erasures(visit.actor)[:10]
        ],
    )


@page("GET")
def banner(visit: Visit) -> HttpResponse:
    return visit.render("partials/banner.html")


@page("POST")
def retry_job(visit: Visit, id: UUID) -> HttpResponse:
    queue.retry_job(visit.actor, id)
    return visit.done(_("The job is queued again."), to=reverse("health"))
