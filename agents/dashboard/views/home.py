"""The queue of what waits for a person: an operator's Inbox, and a member's To review."""

from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _

from agents.access.roles import Right
from agents.core.errors import Invalid
from agents.dashboard import inbox
from agents.dashboard.contexts.usage import aftermath_of
from agents.dashboard.forms.base import Filters, Form
from agents.dashboard.views import connect
from agents.dashboard.visit import Visit, page
from agents.integrations.webhooks.configuring import count_failing
from agents.memory import disputes
from agents.memory.vocabulary import Request, Verdict


class QueueFilter(Filters):
    queue = forms.ChoiceField(required=False, choices=list(inbox.LABELS.items()))


class Decision(Form):
    decision = forms.ChoiceField(choices=[(name, name) for name in disputes.DECISIONS])
    version = forms.IntegerField()


@page("GET")
def home(visit: Visit) -> HttpResponse:
    if visit.actor.is_member:
        return redirect("me")
    if not connect.first_page(visit.actor):
        return connect.render(visit)
    return _queue(visit)


@page("GET")
def review(visit: Visit) -> HttpResponse:
    return _queue(visit)


@page("POST")
def resolve_dispute(visit: Visit, id: UUID) -> HttpResponse:
    form = Decision(visit.request.POST)
    if not form.is_valid():
        raise Invalid(_("The request could not be read."))
    dispute = disputes.resolve(visit.actor, id, **form.cleaned_data)
    sides = filter(None, [dispute.held, dispute.challenger])
    changed = [side for side in sides if side.recorded_at == dispute.closed_at]
    if dispute.verdict != Verdict.ACCEPTED:
        kept = _("Both are kept.") if dispute.verdict == Verdict.BOTH else _("Kept as it was.")
        return visit.done(kept, to=reverse("review"), changed=changed[:1])
    text = _("Accepted. The agent sees the change.")
    if dispute.request == Request.RETRACT:
        text = _("Marked as never true.")
    aftermath = aftermath_of(visit.actor, dispute.held)
    return visit.done(text, to=reverse("review"), changed=changed[:1], link=aftermath)


def _queue(visit: Visit) -> HttpResponse:
    only = QueueFilter(visit.request.GET).checked()["queue"]
    counts = visit.waiting
    items = inbox.oldest_items(visit.actor, visit.queues, only)
    return visit.render(
        "inbox/inbox.html",
        items=items,
        failing_webhooks=visit.actor.may(Right.OVERSEE) and count_failing(visit.actor),
        only=only,
        total=sum(counts.values()),
        tabs=[(name, inbox.LABELS[name], count) for name, count in counts.items()],
        not_shown=(counts.get(only, 0) if only else sum(counts.values())) - len(items),
    )
