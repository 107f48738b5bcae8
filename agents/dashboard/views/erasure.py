"""Erasing from the browser: a preview, a confirmation and a receipt."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.roles import Right
from agents.access.subjects import get_subject
from agents.access.workspaces import workspaces_of
from agents.contexts.reading import get_context
from agents.core import limits
from agents.core.errors import NotFound
from agents.core.paging import paginate
from agents.dashboard.forms.access import EraseWorkspaceForm
from agents.dashboard.forms.base import Filters
from agents.dashboard.visit import Visit, go_to, page, public_page, signed_in_user
from agents.erasure import erase, workspaces
from agents.erasure.models import Erasure, TargetType
from agents.erasure.registry import LOCATORS, count_labels
from agents.execution.artifacts.reading import get_artifact
from agents.execution.models import Artifact, Operation, Task
from agents.execution.operations.reading import get_operation
from agents.execution.tasks.reading import get_task
from agents.memory.reading import get_record
from agents.threads.models import Thread
from agents.threads.reading import get_message, get_thread

_FAREWELL_KEY = "own_erasure"  # in the session
_COUNTED = 9_999  # of each kind in a workspace. Its receipt has the whole numbers.
_NAMED: dict[str, Callable[[Actor, UUID], Subject | Thread | Task | Operation | Artifact]] = {
    TargetType.SUBJECT: get_subject,
    TargetType.THREAD: get_thread,
    TargetType.TASK: get_task,
    TargetType.OPERATION: get_operation,
    TargetType.ARTIFACT: get_artifact,
}


@page("GET", "POST")
def erase_target(visit: Visit, target_type: str, id: UUID) -> HttpResponse:
    if target_type not in LOCATORS:
        raise NotFound
    given = visit.request.POST if visit.request.method == "POST" else visit.request.GET
    with_sources = "with_sources" in given
    if visit.request.method != "POST":
        preview = erase.preview(visit.actor, target_type, id, with_sources=with_sources)
        shown = preview.sources[: limits.SOURCES_PER_ERASURE]
        return visit.render(
            "erasure/preview.html",
            preview=preview,
            name=_name(visit.actor, target_type, id),
            counts=_counts(preview.counts),
            familiar=_familiar(preview.counts) if visit.actor.is_member else [],
            with_sources=with_sources,
            sources=[get_message(visit.actor, source.uid) for source in shown],
            has_too_many=len(preview.sources) > len(shown),
        )
    erasure = erase.erase(visit.actor, target_type, id, with_sources=with_sources)
    if visit.actor.is_member and target_type == TargetType.SUBJECT:
        # Their access went with everything else, so the session alone opens the receipt.
        visit.request.session.flush()
        visit.request.session[_FAREWELL_KEY] = str(erasure.id)
        return go_to(visit.request, reverse("farewell"))
    receipt_url = reverse("erasure", args=[erasure.id])
    return visit.done(_("Erased."), to=receipt_url, receipt=receipt_url, erased=str(id))


@page("GET", needs=Right.ADMINISTER)
def danger(visit: Visit) -> HttpResponse:
    receipts = None
    if visit.user and visit.user.is_owner:
        cursor = Filters(visit.request.GET).checked()["cursor"]
        receipts = paginate(workspaces.list_receipts(visit.user), cursor=cursor)
    return visit.render("erasure/danger.html", page=receipts)


@page("GET", "POST", needs=Right.ADMINISTER)
def erase_workspace(visit: Visit) -> HttpResponse:
    def confirm(given: dict[str, Any]) -> HttpResponse:
        erasure = workspaces.erase_workspace(visit.actor, name=given["workspace"])
        # Their account may go with it, so the session alone opens the receipt.
        visit.request.session[_FAREWELL_KEY] = str(erasure.id)
        return go_to(visit.request, reverse("farewell"))

    form = EraseWorkspaceForm.of(visit.request)
    return form.submit(confirm) or visit.render(
        "erasure/workspace.html",
        status=form.http_status,
        form=form,
        counts=_counts(workspaces.preview(visit.actor, up_to=_COUNTED + 1).counts),
        counted=_COUNTED,
    )


@page("GET")
def receipt(visit: Visit, id: UUID) -> HttpResponse:
    erasure = None
    if visit.user and visit.user.is_owner and not visit.through_link:
        erasure = workspaces.list_receipts(visit.user).filter(id=id).first()
    erasure = erasure or erase.get_erasure(visit.actor, id)
    familiar = _familiar(erasure.counts) if visit.actor.is_member else []
    return visit.render(
        "erasure/receipt.html", erasure=erasure, counts=_counts(erasure.counts), familiar=familiar
    )


@public_page("GET")
def farewell(request: HttpRequest) -> HttpResponse:
    erasure = Erasure.objects.filter(id__in=[request.session.get(_FAREWELL_KEY)]).first()
    if erasure is None:
        raise NotFound
    user = signed_in_user(request)
    has_more = user is not None and workspaces_of(user).exists()
    context = {"erasure": erasure, "counts": _counts(erasure.counts), "has_more": has_more}
    if erasure.target_type == TargetType.SUBJECT:
        context["familiar"] = _familiar(erasure.counts)
    return render(request, "erasure/receipt.html", {**context, "layout": "layouts/plain.html"})


def _name(actor: Actor, target_type: str, id: UUID) -> str | None:
    """What shows that this is the right thing to erase."""
    if target_type == TargetType.MEMORY:
        return get_record(actor, id).statement
    if target_type == TargetType.MESSAGE:
        return get_message(actor, id).text
    if target_type == TargetType.CONTEXT:
        return get_context(actor, id).query
    if actor.is_member:
        return None
    return _NAMED[target_type](actor, id).name


def _counts(counts: dict[str, int]) -> list[tuple[StrOrPromise, int]]:
    return [(label, counts[name]) for name, label in count_labels().items() if counts.get(name)]


def _familiar(counts: dict[str, int]) -> list[tuple[StrOrPromise, int]]:
    """The things that a member knows from their own screens. The rest is folded away."""
    return _counts({name: counts.get(name, 0) for name in ("threads", "messages", "memories")})
