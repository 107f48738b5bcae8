"""The acts that take one click, on one record or many."""

from collections.abc import Callable
from uuid import UUID

from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import Invalid, Refusal
from agents.dashboard.contexts.usage import aftermath_of
from agents.dashboard.visit import Visit, page
from agents.memory import acts
from agents.memory.correct import Correction, correct
from agents.memory.reconcile import Result
from agents.memory.undo import undo


def _pin(pinned: bool) -> Callable[..., Result]:
    def run(actor: Actor, id: UUID, *, version: int) -> Result:
        return correct(actor, id, version=version, correction=Correction(fields={"pinned": pinned}))

    return run


_ACTS: dict[str, tuple[Callable[..., Result | None], StrOrPromise]] = {
    "confirm": (acts.confirm, gettext_lazy("Confirmed.")),
    "expire": (acts.expire, gettext_lazy("The agent no longer uses this.")),
    "retract": (acts.retract, gettext_lazy("Marked as never true.")),
    "restore": (acts.restore_unused, gettext_lazy("Restored.")),
    "unend": (acts.restore, gettext_lazy("The end date is removed.")),
    "pin": (_pin(True), gettext_lazy("Pinned.")),
    "unpin": (_pin(False), gettext_lazy("Unpinned.")),
    "undo": (undo, gettext_lazy("Undone.")),
}


@page("POST", needs=Right.REMEMBER)
def act_on_memories(visit: Visit) -> HttpResponse:
    """Each record is an act of its own, so one that has changed does not hold up the rest."""
    name = visit.request.POST.get("act", "")
    items = [_parse(item) for item in visit.request.POST.getlist("item")]
    if name not in _ACTS or not 0 < len(items) <= limits.LIST_ITEMS:
        raise Invalid(_("Select some memories first."))
    run, text = _ACTS[name]
    results, refusals = [], []
    for id, version in items:
        try:
            results.append(run(visit.actor, id, version=version))
        except Refusal as refusal:
            refusals.append(refusal)
    if not results:
        raise refusals[0]
    if len(items) > 1:
        text = _("Done for %(done)d of %(total)d.") % {"done": len(results), "total": len(items)}
        text += f" {refusals[0].detail}" if refusals else ""
    changed = [result.record for result in results if result]
    link = aftermath_of(visit.actor, changed[0]) if name == "retract" and len(items) == 1 else None
    to = reverse("memory", args=[items[0][0]])
    return visit.done(str(text), to=to, changed=changed, link=link)


def _parse(item: str) -> tuple[UUID, int]:
    id, _colon, version = item.partition(":")
    try:
        return UUID(id), int(version[:9])
    except ValueError:
        raise Invalid(_("The request could not be read.")) from None
