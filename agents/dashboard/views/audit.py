"""The audit log in words."""

from dataclasses import dataclass
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from agents.access import audit
from agents.access.models import AuditEntry, Subject
from agents.access.subjects import list_subjects
from agents.core.paging import paginate
from agents.dashboard.forms.base import Filters, NameField
from agents.dashboard.parties import party_label
from agents.dashboard.visit import Visit, page

_ROWS = 50
ACTIONS = {
    "memory.create": _("Added a memory"),
    "memory.repeat": _("Repeated a memory"),
    "memory.disputed": _("Opened a dispute"),
    "memory.overruled": _("Repeated a claim that was turned down"),
    "memory.correct": _("Corrected a memory"),
    "memory.annotate": _("Changed a memory's details"),
    "memory.supersede": _("Replaced a memory"),
    "memory.confirm": _("Confirmed a memory"),
    "memory.expire": _("Took a memory out of use"),
    "memory.retract": _("Marked a memory as never true"),
    "memory.restore": _("Restored a memory"),
    "dispute.kept": _("Decided a dispute: kept"),
    "dispute.accepted": _("Decided a dispute: accepted"),
    "thread.append": _("Stored messages"),
    "thread.assign": _("Assigned a thread"),
    "subject.merge": _("Merged two subjects"),
    "erasure.memory": _("Erased a memory"),
    "erasure.message": _("Erased a message"),
    "erasure.thread": _("Erased a thread"),
    "erasure.subject": _("Erased a subject"),
    "key.create": _("Created a key"),
    "key.revoke": _("Revoked a key"),
    "link.issue_signin": _("Issued a sign-in link"),
    "link.issue_reset": _("Issued a password reset link"),
    "link.issue_invitation": _("Issued an invitation"),
    "link.issue_review": _("Issued a review link"),
    "link.use": _("Opened a review link"),
    "link.revoke": _("Revoked a link"),
    "person.sign_in": _("Signed in"),
    "person.join": _("Joined the workspace"),
    "person.set_password": _("Set a password"),
    "person.change_role": _("Changed a person's role"),
    "person.remove": _("Removed a person"),
    "workspace.configure": _("Changed the settings"),
    "job.retry": _("Retried a job"),
}
_TARGET_PAGES = {"memory": "memory", "thread": "thread"}


class AuditFilters(Filters):
    action = forms.ChoiceField(
        label=_("Action"),
        required=False,
        choices=[
            ("", _("Any action")),
            ("memory", _("Memories")),
            ("dispute", _("Disputes")),
            ("thread", _("Threads")),
            ("erasure", _("Erasures")),
            ("key", _("Keys")),
            ("link", _("Links")),
            ("person", _("People")),
        ],
    )
    subject = NameField(label=_("Subject"), required=False, strip=False)
    target = forms.UUIDField(label=_("Object"), required=False, widget=forms.HiddenInput)


@dataclass(frozen=True)
class Line:
    entry: AuditEntry
    what: str
    who: str
    issuer: str
    target_name: str
    target_url: str
    subject: Subject | None


@page("GET")
def audit_log(visit: Visit) -> HttpResponse:
    actor, filters = visit.actor, AuditFilters(visit.request.GET)
    given = filters.checked()
    entries = audit.list_entries(actor, action=given["action"], target_id=given["target"])
    if given["subject"]:
        named = list_subjects(actor).filter(name=given["subject"])
        entries = entries.filter(subject_id__in=named.values("id"))
    found = paginate(entries, cursor=given["cursor"], size=_ROWS)
    ids = [id for e in found.items for id in (e.actor_id, e.issuer_id, e.target_id)]
    names = audit.party_names(ids)
    subjects: dict[UUID | None, Subject] = {
        s.id: s for s in list_subjects(actor).filter(id__in=[e.subject_id for e in found.items])
    }
    lines = [
        Line(
            entry,
            what=str(ACTIONS.get(entry.action, entry.action)),
            who=party_label(actor, entry.actor_type, entry.actor_id, names),
            issuer=entry.issuer_type
            and party_label(actor, entry.issuer_type, entry.issuer_id, names),
            target_name=names.get(entry.target_id, "") if entry.target_id else "",
            target_url=_target_url(entry),
            subject=subjects.get(entry.subject_id),
        )
        for entry in found.items
    ]
    return visit.render("audit.html", filters=filters, page=found, lines=lines)


def _target_url(entry: AuditEntry) -> str:
    name = _TARGET_PAGES.get(entry.action.partition(".")[0])
    return reverse(name, args=[entry.target_id]) if name else ""
