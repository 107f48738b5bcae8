from collections.abc import Sequence

from typing_extensions import Unpack

from memoryadmin_client._binding import Mode, Resource, endpoint, listing
from memoryadmin_client._calls import Call, get, given, pages, patch, post, segment
from memoryadmin_client.inputs import Id, WorkspaceChanges
from memoryadmin_client.models import (
    AuditEntry,
    CreatedKey,
    Done,
    IssuedLink,
    Key,
    KeyRole,
    Page,
    Person,
    PersonRole,
    Privacy,
    Subject,
    Workspace,
)


class OwnWorkspace(Resource[Mode]):
    @endpoint
    def get(self) -> Call[Workspace]:
        """The key's workspace, with its settings."""
        return get("workspace/", Workspace)

    @endpoint
    def update(
        self, *, idempotency_key: str | None = None, **changes: Unpack[WorkspaceChanges]
    ) -> Call[Workspace]:
        """Change settings. For admins. What is older than a new time is deleted within minutes."""
        return patch("workspace/", Workspace, changes, idempotency_key)


class Subjects(Resource[Mode]):
    @listing
    def list(
        self, *, subject_id: str | None = None, page_size: int | None = None
    ) -> Call[Page[Subject]]:
        """Subjects, newest first."""
        return pages("subjects/", Subject, page_size, subject_id=subject_id)

    @endpoint
    def merge(self, id: Id, *, into: str, idempotency_key: str | None = None) -> Call[Subject]:
        """Move everything about a subject to the one whose `subject_id` is `into`. For operators.

        Keys, links and accounts that are bound to the first one end.
        """
        return post(f"subjects/{segment(id)}/merge/", Subject, {"into": into}, idempotency_key)

    @endpoint
    def privacy(self, id: Id) -> Call[Privacy]:
        """What a subject allows to be remembered."""
        return get(f"subjects/{segment(id)}/privacy/", Privacy)

    @endpoint
    def change_privacy(
        self,
        id: Id,
        *,
        version: int,
        paused: bool | None = None,
        topics: Sequence[str] | None = None,
        words: Sequence[str] | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Privacy]:
        """Pause or resume remembering, or replace the list of excluded `topics` or `words`.

        An agent may pause and exclude, and never undo that.
        """
        body = given(version=version, paused=paused, topics=topics, words=words)
        return patch(f"subjects/{segment(id)}/privacy/", Privacy, body, idempotency_key)


class ReviewLinks(Resource[Mode]):
    @endpoint
    def create(
        self,
        subject_id: str | None = None,
        *,
        lifetime_seconds: int | None = None,
        idempotency_key: str | None = None,
    ) -> Call[IssuedLink]:
        """Issue a link with which a person reviews what is known about them.

        For operators, and for keys with `may_issue_review_links`. A key that is bound to a subject
        may leave `subject_id` out.
        """
        body = given(subject_id=subject_id, lifetime_seconds=lifetime_seconds)
        return post("review-links/", IssuedLink, body, idempotency_key)

    @endpoint
    def revoke(self, id: Id, *, idempotency_key: str | None = None) -> Call[Done]:
        """Revoke a link, and end the visit if it was opened. For operators."""
        return post(f"review-links/{segment(id)}/revoke/", Done, {}, idempotency_key)


class Keys(Resource[Mode]):
    """For admins."""

    @listing
    def list(self, *, page_size: int | None = None) -> Call[Page[Key]]:
        """Keys, newest first."""
        return pages("keys/", Key, page_size)

    @endpoint
    def create(
        self,
        *,
        role: KeyRole,
        name: str | None = None,
        subject_id: str | None = None,
        may_issue_review_links: bool | None = None,
        idempotency_key: str | None = None,
    ) -> Call[CreatedKey]:
        """Create a key. `subject_id` confines an agent's key to that subject."""
        body = given(
            name=name, subject_id=subject_id, may_issue_review_links=may_issue_review_links
        )
        return post("keys/", CreatedKey, {"role": role, **body}, idempotency_key)

    @endpoint
    def revoke(self, id: Id, *, idempotency_key: str | None = None) -> Call[Key]:
        """Revoke a key and the links that it issued."""
        return post(f"keys/{segment(id)}/revoke/", Key, {}, idempotency_key)


class People(Resource[Mode]):
    """For admins."""

    @listing
    def list(self, *, page_size: int | None = None) -> Call[Page[Person]]:
        """The people in the workspace."""
        return pages("people/", Person, page_size)

    @endpoint
    def invite(
        self,
        email: str,
        *,
        role: PersonRole,
        subject_id: str | None = None,
        idempotency_key: str | None = None,
    ) -> Call[IssuedLink]:
        """Issue an invitation link. A member needs a `subject_id`."""
        body = {"email": email, "role": role, **given(subject_id=subject_id)}
        return post("invitations/", IssuedLink, body, idempotency_key)

    @endpoint
    def change_role(
        self,
        id: Id,
        *,
        role: PersonRole,
        subject_id: str | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Person]:
        """Change a person's role. A member needs a `subject_id`."""
        body = {"role": role, **given(subject_id=subject_id)}
        return patch(f"people/{segment(id)}/", Person, body, idempotency_key)

    @endpoint
    def create_reset_link(self, id: Id, *, idempotency_key: str | None = None) -> Call[IssuedLink]:
        """Issue a link with which a person sets a new password."""
        return post(f"people/{segment(id)}/reset-link/", IssuedLink, {}, idempotency_key)

    @endpoint
    def remove(self, id: Id, *, idempotency_key: str | None = None) -> Call[Done]:
        """Remove a person from the workspace."""
        return post(f"people/{segment(id)}/remove/", Done, {}, idempotency_key)


class Audit(Resource[Mode]):
    @listing
    def list(
        self,
        *,
        action: str | None = None,
        target_id: Id | None = None,
        actor_id: Id | None = None,
        subject_id: str | None = None,
        page_size: int | None = None,
    ) -> Call[Page[AuditEntry]]:
        """The audit log, newest first. Not for agents.

        `action` is one action, such as `memory.correct`, or a family, such as `memory`.
        """
        return pages(
            "audit/",
            AuditEntry,
            page_size,
            action=action,
            target_id=target_id,
            actor_id=actor_id,
            subject_id=subject_id,
        )
