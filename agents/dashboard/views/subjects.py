"""The subjects, and one subject's memory in its four kinds."""

from typing import Any
from uuid import UUID

from django.db.models import Func, IntegerField, OuterRef, Q, QuerySet, Subquery
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.access import links, subjects
from agents.access.models import Purpose
from agents.access.roles import Right
from agents.consolidation.privacy.choices import choices_of
from agents.core.paging import paginate
from agents.dashboard import transcript
from agents.dashboard.cards import cards_for
from agents.dashboard.forms.access import MergeForm
from agents.dashboard.forms.base import Filters
from agents.dashboard.openings import with_openings
from agents.dashboard.views.secrets import show_once
from agents.dashboard.visit import Visit, page
from agents.execution.tasks.reading import describe, list_tasks
from agents.execution.vocabulary import FINISHED
from agents.memory.disputes import list_disputes
from agents.memory.reading import Selection, list_records
from agents.memory.vocabulary import Kind, Standing
from agents.threads.models import SPOKEN
from agents.threads.reading import list_messages, list_threads

_ROWS = 50
_GLIMPSE = 4
_KNOWLEDGE = 10


@page("GET", needs=Right.OVERSEE)
def subject_list(visit: Visit) -> HttpResponse:
    actor, filters = visit.actor, Filters(visit.request.GET)
    given = filters.checked()
    threads = list_threads(actor).filter(subject=OuterRef("id"))
    rows = subjects.list_subjects(actor).annotate(
        memories=_count(list_records(actor, Selection()).filter(subject=OuterRef("id"))),
        thread_count=_count(threads),
        disputes=_count(list_disputes(actor).filter(held__subject=OuterRef("id"))),
        last_message_at=Subquery(
            threads.order_by("-last_message_at").values("last_message_at")[:1]
        ),
    )
    found = paginate(rows.filter(name__icontains=given["q"]), cursor=given["cursor"], size=_ROWS)
    return visit.render("subjects/list.html", filters=filters, page=found)


@page("GET", needs=Right.OVERSEE)
def subject(visit: Visit, id: UUID) -> HttpResponse:
    actor = visit.actor
    about = subjects.get_subject(actor, id)
    records = list_records(actor, Selection()).filter(subject=about, standing=Standing.ACCEPTED)
    knowledge = records.exclude(kind=Kind.EPISODIC).order_by("-pinned", "-id")
    threads = list_threads(actor).filter(subject=about).order_by("-last_message_at")
    recent = list(with_openings(actor, threads)[:_GLIMPSE])
    latest = list_messages(actor).filter(thread__in=recent[:1], role__in=SPOKEN, text__gt="")
    its_tasks = list_tasks(actor, subject=about.name).alias(has_ended=Q(status__in=FINISHED))
    tasks = its_tasks.order_by("has_ended", "-updated_at")
    may_issue = actor.may(Right.OPERATE)
    return visit.render(
        "subjects/detail.html",
        subject=about,
        choices=choices_of(about.id),
        threads=recent,
        turns=transcript.turns(actor, list(latest.reverse()[:_GLIMPSE])[::-1]),
        tasks=describe(list(tasks.defer("scratchpad")[:_GLIMPSE])),
        events=cards_for(actor, list(records.filter(kind=Kind.EPISODIC)[:_GLIMPSE])),
        profile=cards_for(actor, list(knowledge.exclude(key="").order_by("key")[: 3 * _KNOWLEDGE])),
        knowledge=cards_for(actor, list(knowledge.filter(key="")[:_KNOWLEDGE])),
        links=links.list_live(actor, Purpose.REVIEW).filter(subject=about)[:20]
        if may_issue
        else [],
    )


@page("POST", needs=Right.OPERATE)
def issue_review_link(visit: Visit, id: UUID) -> HttpResponse:
    new = links.issue_review_link(visit.actor, subject=subjects.get_subject(visit.actor, id).name)
    intro = _(
        "Send it to the person. It lets them see, correct and erase what is known about them."
    )
    return show_once(visit, title=_("Review link"), intro=intro, link=new)


@page("POST")
def revoke_review_link(visit: Visit, id: UUID) -> HttpResponse:
    links.revoke_link(visit.actor, id, purpose=Purpose.REVIEW)
    return visit.done(_("The link is revoked."), to=reverse("subjects"))


@page("GET", "POST", needs=Right.OPERATE)
def merge_subject(visit: Visit, id: UUID) -> HttpResponse:
    def merge(given: dict[str, Any]) -> HttpResponse:
        target = subjects.merge_subject(visit.actor, id, **given)
        return visit.go(_("The subjects are merged."), to=reverse("subject", args=[target.id]))

    source = subjects.get_subject(visit.actor, id)
    form = MergeForm.of(visit.request)
    return form.submit(merge) or visit.render_form(
        form,
        title=_("Merge “%(name)s”") % {"name": source.name},
        intro=_(
            "Its threads and memories move to the other subject. Its keys, links and accounts stop "
            "working, and agents must use the other name from now on. This can't be undone."
        ),
        submit=_("Merge"),
    )


def _count(rows: QuerySet[Any]) -> Subquery:
    total = Func("id", function="count", output_field=IntegerField())
    return Subquery(rows.order_by().annotate(total=total).values("total"))
