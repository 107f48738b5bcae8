"""Reading a thread's checkpoints: their tree, the state of one, and how two differ."""

from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from agents.access.roles import Right
from agents.checkpoints import reading
from agents.checkpoints.models import ROOT, Checkpoint
from agents.core import limits
from agents.core.errors import Invalid
from agents.dashboard.checkpoints import lanes
from agents.dashboard.checkpoints.differences import differences
from agents.dashboard.checkpoints.state import open_state
from agents.dashboard.checkpoints.steps import describe, graph_name
from agents.dashboard.checkpoints.tree import Start, starters, tree_of
from agents.dashboard.checkpoints.waits import Standing, standing_of
from agents.dashboard.forms.base import Filters
from agents.dashboard.visit import Visit, page
from agents.threads.reading import get_message, get_thread


class TreePlace(Filters):
    namespace = forms.CharField(required=False, strip=False, max_length=limits.NAMESPACE_BYTES)
    at = forms.UUIDField(required=False)
    message = forms.UUIDField(required=False)  # begin where it was stored
    oldest = forms.BooleanField(required=False)
    lanes = forms.CharField(required=False)
    live = forms.BooleanField(required=False)
    against = forms.UUIDField(required=False)  # the first of two that are being chosen

    def clean_lanes(self) -> list[UUID | None]:
        try:
            return lanes.from_text(self.cleaned_data["lanes"])
        except ValueError:
            raise forms.ValidationError(_("The request could not be read.")) from None


class StatePlace(Filters):
    stop = forms.IntegerField(required=False, min_value=1)


class Against(Filters):
    against = forms.UUIDField(required=False)


@page("GET", needs=Right.INSPECT)
def checkpoint_tree(visit: Visit, id: UUID) -> HttpResponse:
    actor, given = visit.actor, TreePlace(visit.request.GET).checked()
    thread = get_thread(actor, id)
    standing = standing_of(actor, thread)
    start = Start(
        at=given["at"],
        time=get_message(actor, given["message"]).received_at if given["message"] else None,
        oldest=given["oldest"],
        lanes=lanes.Lanes(given["lanes"], has_live=given["live"]),
    )
    tree = tree_of(actor, thread, given["namespace"], start, standing.latest)
    chosen = reading.get_checkpoint(actor, given["against"]) if given["against"] else None
    if chosen and chosen.thread_id != thread.id:
        raise Invalid(_("Both checkpoints must be of one thread."))
    return visit.render(
        "checkpoints/tree.html",
        thread=thread,
        standing=standing,
        tree=tree,
        open_lanes=lanes.as_text(tree.graph.lanes.awaited),
        chosen=describe(actor, thread, [chosen], standing.latest)[0] if chosen else None,
    )


@page("GET", needs=Right.INSPECT)
def latest_state(visit: Visit, id: UUID) -> HttpResponse:
    standing = standing_of(visit.actor, get_thread(visit.actor, id))
    if standing.latest is None:
        return redirect("checkpoints", id)
    return _state(visit, "checkpoints/latest.html", standing.latest, standing)


@page("GET", needs=Right.INSPECT)
def checkpoint(visit: Visit, id: UUID) -> HttpResponse:
    found = reading.get_checkpoint(visit.actor, id)
    return _state(visit, "checkpoints/detail.html", found, standing_of(visit.actor, found.thread))


@page("GET", needs=Right.INSPECT)
def diff(visit: Visit, id: UUID) -> HttpResponse:
    """From the earlier to the later, whichever was chosen first. By default, from the parent."""
    actor, against = visit.actor, Against(visit.request.GET).checked()["against"]
    one = reading.get_checkpoint(actor, id)
    if against:
        other = reading.get_checkpoint(actor, against)
    elif parent := reading.list_checkpoints(actor).filter(id__in=[one.parent_id]).first():
        other = parent
    else:
        raise Invalid(_("No checkpoint before this one is stored."))
    before, after = sorted([other, one], key=lambda row: (row.position, row.name))
    found = differences(actor, before.id, after.id)
    latest = reading.find_checkpoint(one.thread, ROOT)[0]
    steps = describe(actor, one.thread, [before, after], latest)
    return visit.render("checkpoints/diff.html", thread=one.thread, steps=steps, found=found)


def _state(visit: Visit, template: str, found: Checkpoint, standing: Standing) -> HttpResponse:
    stop = StatePlace(visit.request.GET).checked()["stop"]
    outer = reading.list_checkpoints(visit.actor).filter(id__in=starters(found)[:1])
    return visit.render(
        template,
        thread=found.thread,
        standing=standing,
        checkpoint=found,
        step=describe(visit.actor, found.thread, [found], standing.latest)[0],
        subgraph=graph_name(found.namespace),
        started_by=outer.values_list("id", flat=True).first(),
        opened=open_state(found, stop=stop),
    )
