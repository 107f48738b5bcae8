"""Conversations and their transcripts."""

from typing import Any
from uuid import UUID

from django import forms
from django.db.models import OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.archives import archiving
from agents.archives.reading import archive_of
from agents.checkpoints import copying, upkeep
from agents.core import keywords
from agents.core.paging import paginate
from agents.core.sifting import has_any, sift
from agents.dashboard import summary, transcript
from agents.dashboard.checkpoints.waits import standing_of
from agents.dashboard.forms.access import AssignForm
from agents.dashboard.forms.base import Filters, SubjectField
from agents.dashboard.forms.checkpoints import CopyForm, PruneForm
from agents.dashboard.openings import recognisable, with_openings
from agents.dashboard.visit import Link, Visit, page
from agents.threads import archived, reading, writing
from agents.threads.models import Thread

_ROWS = 50


class ThreadFilters(Filters):
    subject = SubjectField(label=gettext_lazy("Subject"), required=False, strip=False)
    waiting = forms.ChoiceField(
        label=gettext_lazy("Status"),
        required=False,
        choices=[("", gettext_lazy("All")), ("1", gettext_lazy("Waiting for a person"))],
    )
    archived = forms.ChoiceField(
        label=gettext_lazy("Storage"),
        required=False,
        choices=[
            ("", gettext_lazy("All")),
            ("0", gettext_lazy("Not archived")),
            ("1", gettext_lazy("Archived")),
        ],
    )


class Position(Filters):
    start = forms.UUIDField(required=False)
    around = forms.UUIDField(required=False)
    latest = forms.BooleanField(required=False)


@page("GET")
def thread_list(visit: Visit) -> HttpResponse:
    actor, filters = visit.actor, ThreadFilters(visit.request.GET)
    given = filters.checked()
    if given["waiting"]:
        actor.require(Right.INSPECT)
    threads = reading.list_threads(
        actor,
        subject=given["subject"] or None,
        waiting=True if given["waiting"] else None,
        archived=given["archived"] == "1" if given["archived"] else None,
    )
    is_partial = bool(given["q"]) and threads.filter(archived_at__isnull=False).exists()
    if given["q"]:
        threads = _matching(actor, threads, given["q"])
    rows = (recognisable if actor.is_member else with_openings)(actor, threads)
    found = paginate(rows.order_by("-last_message_at", "-id"), cursor=given["cursor"], size=_ROWS)
    template = "threads/mine.html" if actor.is_member else "threads/list.html"
    return visit.render(template, filters=filters, page=found, skips_archives=is_partial)


def _matching(actor: Actor, threads: QuerySet[Thread], words: str) -> QuerySet[Thread]:
    called = Q(title__icontains=words)
    if not actor.is_member:
        called |= Q(name__icontains=words)
    said = reading.list_messages(actor).filter(keywords=keywords.every_prefix(words)).order_by()
    return sift(
        threads.order_by("-last_message_at"),
        called | has_any(said.filter(thread=OuterRef("id"))),
        passing=threads.filter(called).order_by().values("id").union(said.values("thread_id")),
    )


@page("GET")
def thread(visit: Visit, id: UUID) -> HttpResponse:
    given = Position(visit.request.GET).checked()
    found = reading.get_thread(visit.actor, id)
    if found.archived_at and not visit.actor.is_member:
        in_place = reading.list_messages(visit.actor).filter(thread=found).count()
        return visit.render(
            "threads/archived.html", thread=found, archive=archive_of(found), in_place=in_place
        )
    archived.restore(visit.actor, [found])  # A person's own conversation simply opens.
    stretch = transcript.stretch(
        visit.actor, found, start=given["start"], around=given["around"], latest=given["latest"]
    )
    standing = standing_of(visit.actor, found)
    return visit.render(
        "threads/detail.html",
        thread=found,
        standing=standing,
        stretch=stretch,
        summary=summary.groups_of(visit.actor, found),
    )


@page("GET", "POST", needs=Right.OPERATE)
def assign_thread(visit: Visit, id: UUID) -> HttpResponse:
    def assign(given: dict[str, Any]) -> HttpResponse:
        writing.assign_thread(visit.actor, id, subject=given["subject_id"])
        return visit.done(_("The thread is assigned."), to=reverse("thread", args=[id]))

    subject = reading.get_thread(visit.actor, id).subject
    form = AssignForm.of(visit.request, initial={"subject_id": subject and subject.name})
    return form.submit(assign) or visit.render_form(
        form,
        title=_("Whom is this thread about?"),
        intro=_(
            "That subject will be able to read it. Memories already drawn from it stay where "
            "they are."
        ),
        submit=_("Assign"),
    )


@page("GET", "POST", needs=Right.OPERATE)
def copy_thread(visit: Visit, id: UUID) -> HttpResponse:
    def copy(given: dict[str, Any]) -> HttpResponse:
        made = copying.copy_thread(visit.actor, thread=source.name, to=given["to_thread_id"])
        return visit.go(_("Copied. This is the copy."), to=reverse("thread", args=[made.id]))

    source = reading.get_thread(visit.actor, id)
    form = CopyForm.of(visit.request, initial={"to_thread_id": f"{source.name}-copy"})
    return form.submit(copy) or visit.render_form(
        form,
        title=_("Copy this thread?"),
        intro=_(
            "The copy gets the messages and every checkpoint, and has the same subject. This "
            "thread stays as it is, and nothing is remembered a second time. An agent that runs "
            "on the copy still calls real tools."
        ),
        submit=_("Copy the thread"),
    )


@page("GET", "POST", needs=Right.OPERATE)
def prune_thread(visit: Visit, id: UUID) -> HttpResponse:
    def prune(given: dict[str, Any]) -> HttpResponse:
        deleted = upkeep.prune(visit.actor, threads=[found.name], keep=given["keep"])
        text = _("Checkpoints deleted: %(count)s.") % {"count": deleted}
        return visit.go(text, to=reverse("checkpoints", args=[id]))

    found = reading.get_thread(visit.actor, id)
    form = PruneForm.of(visit.request)
    return form.submit(prune) or visit.render(
        "threads/prune.html", status=form.http_status, form=form
    )


@page("POST")
def set_aside(visit: Visit, id: UUID) -> HttpResponse:
    thread = writing.set_aside(visit.actor, id, aside="undo" not in visit.request.GET)
    if not thread.is_set_aside:
        return visit.done(_("It is back in the Inbox."), to=reverse("home"))
    text = _("Set aside. It still waits, and is listed under Threads.")
    return visit.done(text, to=reverse("home"), offer=Link(_("Undo"), f"{visit.request.path}?undo"))


@page("POST")
def archive_thread(visit: Visit, id: UUID) -> HttpResponse:
    archiving.archive_thread(visit.actor, id)
    # Its other tabs would restore it when they refresh.
    return visit.go(_("The thread is archived."), to=reverse("thread", args=[id]))


@page("POST", needs=Right.INSPECT)
def restore_thread(visit: Visit, id: UUID) -> HttpResponse:
    archiving.restore_thread(visit.actor, id)
    return visit.done(_("The thread is restored."), to=reverse("thread", args=[id]))
