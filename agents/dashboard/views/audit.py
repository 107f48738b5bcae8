"""The audit log in words."""

from dataclasses import dataclass
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from agents.access import audit
from agents.access.actor import Actor
from agents.access.models import AuditEntry, Subject
from agents.access.roles import Right
from agents.access.subjects import list_subjects
from agents.core.paging import paginate
from agents.dashboard.forms.base import DatedFilters, SubjectField
from agents.dashboard.visit import Visit, page
from agents.dashboard.words import ACTIONS, party_label

_ROWS = 50
_TARGET_PAGES = ("memory", "thread", "task", "operation", "artifact", "import", "evaluation")
_SETTINGS_PAGES = {"check": "checks", "webhook": "webhooks"}


class AuditFilters(DatedFilters):
    action = forms.ChoiceField(
        label=_("Action"),
        required=False,
        choices=[
            ("", _("Any action")),
            ("writes", _("Writes")),
            ("corrections", _("Corrections")),
            ("memory", _("Memories")),
            ("dispute", _("Disputes")),
            ("context", _("Feedback on contexts")),
            ("thread", _("Threads")),
            ("task", _("Tasks")),
            ("operation", _("Operations")),
            ("artifact", _("Artifacts")),
            ("import", _("Imports")),
            ("export", _("Exports")),
            ("evaluation", _("Evaluations")),
            ("evaluation_case", _("Saved cases")),
            ("check", _("Checks")),
            ("webhook", _("Webhooks")),
            ("erasure", _("Erasures")),
            ("privacy", _("Privacy")),
            ("key", _("Keys")),
            ("link", _("Links")),
            ("person", _("People")),
            ("subject", _("Subjects")),
            ("job", _("Jobs")),
            ("workspace", _("Workspace")),
        ],
    )
    subject = SubjectField(label=_("Subject"), required=False, strip=False)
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
    entries = audit.list_entries(
        actor,
        action=given["action"],
        target_id=given["target"],
        subject=given["subject"],
        since=filters.since,
        before=filters.before,
    )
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
            target_url=_target_url(actor, entry),
            subject=subjects.get(entry.subject_id),
        )
        for entry in found.items
    ]
    return visit.render("audit.html", filters=filters, page=found, lines=lines)


def _target_url(actor: Actor, entry: AuditEntry) -> str:
    family = entry.action.partition(".")[0]
    if family in _SETTINGS_PAGES and actor.may(Right.ADMINISTER):
        return reverse(_SETTINGS_PAGES[family])
    if family == "context":  # Feedback names the record that it is about.
        return reverse("memory", args=[entry.target_id])
    return reverse(family, args=[entry.target_id]) if family in _TARGET_PAGES else ""
