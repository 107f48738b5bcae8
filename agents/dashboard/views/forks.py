"""Going on from a checkpoint, as it is or with one thing changed."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.access.roles import Right
from agents.checkpoints import forking, reading
from agents.checkpoints.models import ROOT, Checkpoint
from agents.checkpoints.saving import MovedOn
from agents.core.errors import Conflict, Invalid
from agents.dashboard.checkpoints import targets
from agents.dashboard.checkpoints.outlook import outlook_from
from agents.dashboard.checkpoints.steps import describe, graph_name
from agents.dashboard.checkpoints.targets import Target
from agents.dashboard.forms.base import Filters, NameField
from agents.dashboard.forms.checkpoints import EditForm, ForkForm
from agents.dashboard.transcript import drawn_from
from agents.dashboard.visit import Visit, page
from agents.memory.models import Record
from agents.threads import archived
from agents.threads.models import Message
from agents.threads.reading import get_message

_FACTS = 20


class Wanted(Filters):
    message = forms.IntegerField(required=False, min_value=0)
    call = NameField(required=False, strip=False)
    value = NameField(required=False, strip=False)


@page("GET", "POST", needs=Right.OPERATE)
def fork_checkpoint(visit: Visit, id: UUID) -> HttpResponse:
    return _fork(visit, reading.get_checkpoint(visit.actor, id), None)


@page("GET", "POST", needs=Right.OPERATE)
def edit_checkpoint(visit: Visit, id: UUID) -> HttpResponse:
    checkpoint = reading.get_checkpoint(visit.actor, id)
    wanted = Wanted(visit.request.GET).checked()
    if wanted["call"]:
        target = targets.queued_call(checkpoint, wanted["call"])
    elif wanted["value"]:
        target = targets.value_at(checkpoint, wanted["value"])
    elif wanted["message"] is not None:
        target = targets.message_at(checkpoint, wanted["message"])
    else:
        raise Invalid(_("The request could not be read."))
    return _fork(visit, checkpoint, target)


@page("GET", "POST", needs=Right.OPERATE)
def edit_message(visit: Visit, id: UUID) -> HttpResponse:
    """A message of the transcript is edited in the latest checkpoint, so what followed it stays."""
    message = get_message(visit.actor, id)
    archived.restore(visit.actor, [message.thread])
    latest = reading.find_checkpoint(message.thread, ROOT)[0]
    target = targets.message_like(latest, message) if latest else None
    if latest is None or (target is None and visit.request.method != "POST"):
        return visit.render("checkpoints/not_held.html", message=message, latest=latest)
    # If it was dropped while the form was open, the refusal comes with what was typed.
    return _fork(visit, latest, target or targets.as_transcribed(message), message)


def _fork(
    visit: Visit, checkpoint: Checkpoint, target: Target | None, message: Message | None = None
) -> HttpResponse:
    def save(given: dict[str, Any]) -> HttpResponse:
        changes = target.changes(given["text"]) if target else {}
        try:
            made = forking.fork(
                visit.actor, checkpoint.id, expected_latest=given["expected_latest"], **changes
            )
        except MovedOn:
            detail = _(
                "The thread has moved on since you opened this, and nothing was saved. Read below "
                "what would happen now, then try again."
            )
            raise Conflict(detail) from None
        text = _("Saved as a new checkpoint. The agent goes on from it when it next runs.")
        return visit.done(text, to=reverse("checkpoint", args=[made.id]), close=True)

    form = EditForm.of(visit.request, target=target) if target else ForkForm.of(visit.request)
    if response := form.submit(save):
        return response
    thread = checkpoint.thread
    latest = reading.find_checkpoint(thread, checkpoint.namespace)[1] or checkpoint
    # The form expects the same checkpoint until a conflict has told of a newer one.
    seen = form.cleaned_data.get("expected_latest") if form.http_status == Invalid.status else None
    (step,) = describe(visit.actor, thread, [checkpoint], None if latest.namespace else latest)
    return visit.render(
        "checkpoints/fork.html",
        status=form.http_status,
        form=form,
        target=target,
        message=message,
        thread=thread,
        step=step,
        latest=latest,
        subgraph=graph_name(checkpoint.namespace),
        expected_latest=seen or latest.name,
        outlook=outlook_from(checkpoint, latest),
        facts=_facts(visit, checkpoint, target),
    )


def _facts(visit: Visit, checkpoint: Checkpoint, target: Target | None) -> list[Record]:
    if target is None or target.kind != "message":
        return []
    name = targets.transcribed_name(checkpoint, target)
    records = drawn_from(visit.actor, checkpoint.thread, name)
    return list(records.order_by("id")[:_FACTS]) if name else []
