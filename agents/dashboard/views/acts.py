"""The acts that take one click, on one record or many, and their Undo."""

from collections.abc import Callable
from dataclasses import dataclass
from uuid import UUID

from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import Invalid, Refusal
from agents.dashboard.cards import item_of
from agents.dashboard.visit import Undo, Visit, page
from agents.memory import acts, reading
from agents.memory.claims import CONTENT
from agents.memory.correct import Correction, correct
from agents.memory.reconcile import Result
from agents.memory.vocabulary import Standing


@dataclass(frozen=True)
class QuickAct:
    run: Callable[..., Result]
    done: StrOrPromise
    undo: str = ""


def _pin(pinned: bool) -> Callable[..., Result]:
    def run(actor: Actor, id: UUID, *, version: int) -> Result:
        return correct(actor, id, version=version, correction=Correction(fields={"pinned": pinned}))

    return run


def _revert(actor: Actor, id: UUID, *, version: int) -> Result:
    """Correct a record back to what its previous version said."""
    previous = reading.history(actor, id).filter(version=version - 1, redacted=False).first()
    if previous is None:
        raise Invalid(str(_("There is no earlier version to go back to.")))
    fields = {name: getattr(previous, name) for name in (*CONTENT, "valid_from")}
    if reading.get_record(actor, id).ends_at != previous.ends_at:
        fields["valid_to"] = previous.ends_at
    return correct(actor, id, version=version, correction=Correction(fields=fields))


ACTS = {
    "confirm": QuickAct(acts.confirm, _("Confirmed.")),
    "expire": QuickAct(acts.expire, _("The agent no longer uses this."), undo="restore"),
    "retract": QuickAct(acts.retract, _("Marked as never true."), undo="restore"),
    "restore": QuickAct(acts.restore, _("Restored.")),
    "pin": QuickAct(_pin(True), _("Pinned."), undo="unpin"),
    "unpin": QuickAct(_pin(False), _("Unpinned."), undo="pin"),
    "revert": QuickAct(_revert, _("The correction is undone.")),
}


@page("POST", needs=Right.REMEMBER)
def act_on_memories(visit: Visit) -> HttpResponse:
    """Each record is an act of its own, so one that has changed does not hold up the rest."""
    act = ACTS.get(visit.request.POST.get("act", ""))
    items = [_parse(item) for item in visit.request.POST.getlist("item")]
    if act is None or not 0 < len(items) <= limits.LIST_ITEMS:
        raise Invalid(str(_("Select some memories first.")))
    done, undoable, refusals = 0, [], []
    for id, version in items:
        try:
            was_accepted = reading.get_record(visit.actor, id).standing == Standing.ACCEPTED
            result = act.run(visit.actor, id, version=version)
        except Refusal as refusal:
            refusals.append(refusal)
            continue
        done += 1
        if was_accepted:  # Restoring a rejected proposal would not undo that: it would accept it.
            undoable.append(item_of(result.record))
    if not done:
        raise refusals[0]
    text = str(act.done)
    if len(items) > 1:
        text = _("Done for %(done)d of %(total)d.") % {"done": done, "total": len(items)}
        text += f" {refusals[0].detail}" if refusals else ""
    undo = Undo(act.undo, undoable) if act.undo and undoable else None
    return visit.done(text, to=reverse("memory", args=[items[0][0]]), undo=undo)


def _parse(item: str) -> tuple[UUID, int]:
    id, _colon, version = item.partition(":")
    try:
        return UUID(id), int(version[:9])
    except ValueError:
        raise Invalid(str(_("The request could not be read."))) from None
