from datetime import timedelta
from uuid import UUID

from agents.access import audit, keys, links, people, shapes, subjects
from agents.access.models import Purpose
from agents.access.rest import Call, Endpoint, route
from agents.core.fields import Paging


@Endpoint(shapes.Subject, takes=shapes.SubjectFilter)
def list_subjects(call: Call) -> object:
    """List subjects, newest first."""
    found = subjects.list_subjects(call.actor)
    return found.filter(name=call.given["subject_id"]) if "subject_id" in call.given else found


@Endpoint(shapes.Subject, takes=shapes.Merge)
def merge_subject(call: Call, id: UUID) -> object:
    """Merge this subject into another.

    Threads and records move and are reconciled. Keys, links and accounts bound to it end.
    """
    return subjects.merge_subject(call.actor, id, **call.given)


@Endpoint(shapes.IssuedLink, takes=shapes.ReviewLinkRequest, statuses=(201,))
def create_review_link(call: Call) -> object:
    """Issue a link that lets a person review what is known about them."""
    lifetime = timedelta(seconds=call.given["lifetime_seconds"])
    subject = call.given.get("subject_id")
    return links.issue_review_link(call.actor, subject=subject, lifetime=lifetime)


@Endpoint(shapes.Done)
def revoke_review_link(call: Call, id: UUID) -> object:
    """Revoke a review link, and end the visit if it was opened."""
    links.revoke_link(call.actor, id, purpose=Purpose.REVIEW)
    return {"id": id}


@Endpoint(shapes.Key, takes=Paging)
def list_keys(call: Call) -> object:
    """List keys, newest first."""
    return keys.list_keys(call.actor)


@Endpoint(shapes.CreatedKey, takes=shapes.KeyRequest, statuses=(201,))
def create_key(call: Call) -> object:
    """Create a key."""
    return keys.create_key(call.actor, **call.given)


@Endpoint(shapes.Key)
def revoke_key(call: Call, id: UUID) -> object:
    """Revoke a key and the links that it issued."""
    return keys.revoke_key(call.actor, id)


@Endpoint(shapes.Person, takes=Paging)
def list_people(call: Call) -> object:
    """List the people in the workspace."""
    return people.list_people(call.actor)


@Endpoint(shapes.IssuedLink, takes=shapes.Invitation, statuses=(201,))
def invite_person(call: Call) -> object:
    """Issue an invitation link."""
    return people.invite(call.actor, **call.given)


@Endpoint(shapes.Person, takes=shapes.RoleChange)
def change_role(call: Call, id: UUID) -> object:
    """Change a person's role."""
    return people.change_role(call.actor, id, **call.given)


@Endpoint(shapes.Done)
def remove_person(call: Call, id: UUID) -> object:
    """Remove a person from the workspace."""
    people.remove_person(call.actor, id)
    return {"id": id}


@Endpoint(shapes.IssuedLink, statuses=(201,))
def create_reset_link(call: Call, id: UUID) -> object:
    """Issue a link with which a person sets a new password."""
    return people.issue_reset_link(call.actor, id)


@Endpoint(shapes.AuditEntry, takes=shapes.AuditFilter)
def list_audit_entries(call: Call) -> object:
    """Read the audit log, newest first. It holds ids and never content."""
    return audit.list_entries(call.actor, **call.given)


urlpatterns = [
    route("subjects/", get=list_subjects),
    route("subjects/<uuid:id>/merge/", post=merge_subject),
    route("review-links/", post=create_review_link),
    route("review-links/<uuid:id>/revoke/", post=revoke_review_link),
    route("keys/", get=list_keys, post=create_key),
    route("keys/<uuid:id>/revoke/", post=revoke_key),
    route("people/", get=list_people),
    route("people/<uuid:id>/", patch=change_role),
    route("people/<uuid:id>/remove/", post=remove_person),
    route("people/<uuid:id>/reset-link/", post=create_reset_link),
    route("invitations/", post=invite_person),
    route("audit/", get=list_audit_entries),
]
