"""Erasing from the browser: a preview, a confirmation and a receipt."""

from collections.abc import Callable
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.subjects import get_subject
from agents.core.errors import NotFound
from agents.dashboard.visit import Visit, go_to, page, public_page
from agents.erasure import erase
from agents.erasure.models import Erasure, TargetType
from agents.erasure.registry import count_labels
from agents.execution.artifacts.reading import get_artifact
from agents.execution.models import Artifact, Operation, Task
from agents.execution.operations.reading import get_operation
from agents.execution.tasks.reading import get_task
from agents.memory.reading import get_record
from agents.threads.models import Message, Thread
from agents.threads.reading import get_message, get_thread, list_messages

_FAREWELL_KEY = "own_erasure"  # in the session
_NAMED: dict[str, Callable[[Actor, UUID], Subject | Thread | Task | Operation | Artifact]] = {
    TargetType.SUBJECT: get_subject,
    TargetType.THREAD: get_thread,
    TargetType.TASK: get_task,
    TargetType.OPERATION: get_operation,
    TargetType.ARTIFACT: get_artifact,
}


@page("GET", "POST")
def erase_target(visit: Visit, target_type: str, id: UUID) -> HttpResponse:
    if target_type not in TargetType.values:
        raise NotFound
    if visit.request.method != "POST":
        preview = erase.preview(visit.actor, target_type, id)
        return visit.render(
            "erasure/preview.html",
            preview=preview,
            name=_name(visit.actor, target_type, id),
            counts=_counts(preview.counts),
            sources=_sources(visit.actor, id) if target_type == TargetType.MEMORY else [],
        )
    erasure = erase.erase(visit.actor, target_type, id)
    if visit.actor.is_member and target_type == TargetType.SUBJECT:
        # Their access went with everything else, so the session alone opens the receipt.
        visit.request.session.flush()
        visit.request.session[_FAREWELL_KEY] = str(erasure.id)
        return go_to(visit.request, reverse("farewell"))
    receipt_url = reverse("erasure", args=[erasure.id])
    return visit.done(_("Erased."), to=receipt_url, receipt=receipt_url, erased=str(id))


@page("GET")
def receipt(visit: Visit, id: UUID) -> HttpResponse:
    erasure = erase.get_erasure(visit.actor, id)
    return visit.render("erasure/receipt.html", erasure=erasure, counts=_counts(erasure.counts))


@public_page("GET")
def farewell(request: HttpRequest) -> HttpResponse:
    erasure = Erasure.objects.filter(id__in=[request.session.get(_FAREWELL_KEY)]).first()
    if erasure is None:
        raise NotFound
    context = {"erasure": erasure, "counts": _counts(erasure.counts)}
    return render(request, "erasure/receipt.html", {**context, "layout": "layouts/plain.html"})


def _name(actor: Actor, target_type: str, id: UUID) -> str | None:
    """What shows that this is the right thing to erase."""
    if target_type == TargetType.MEMORY:
        return get_record(actor, id).statement
    if target_type == TargetType.MESSAGE:
        return get_message(actor, id).text
    if actor.is_member:
        return None
    return _NAMED[target_type](actor, id).name


def _sources(actor: Actor, record_id: UUID) -> list[Message]:
    return list(list_messages(actor).filter(evidence__record=record_id).distinct()[:5])


def _counts(counts: dict[str, int]) -> list[tuple[StrOrPromise, int]]:
    return [(label, counts[name]) for name, label in count_labels().items() if counts.get(name)]
