"""Who is acting. Every use case takes an `Actor`, and rights come from it alone."""

from dataclasses import dataclass
from typing import TypeVar
from uuid import UUID

from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _

from agents.access.roles import RIGHTS, ActorType, Right, Role
from agents.core.errors import Forbidden

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Party:
    type: str
    id: UUID | None = None


@dataclass(frozen=True, kw_only=True)
class Actor:
    workspace_id: UUID
    role: str
    party: Party
    subject_id: UUID | None = None  # set when the actor is confined to one subject
    issuer: Party | None = None  # who issued the review link that the actor holds
    may_issue_review_links: bool = False

    @classmethod
    def system(cls, workspace_id: UUID) -> "Actor":
        """A background job. It has an agent's rights: it never decides for a person."""
        return cls(workspace_id=workspace_id, role=Role.AGENT, party=Party(ActorType.SYSTEM))

    @classmethod
    def command_line(cls, workspace_id: UUID) -> "Actor":
        return cls(workspace_id=workspace_id, role=Role.ADMIN, party=Party(ActorType.COMMAND))

    @property
    def is_member(self) -> bool:
        return self.role == Role.MEMBER

    @property
    def is_person(self) -> bool:
        return self.party.type in (ActorType.PERSON, ActorType.LINK)

    def may(self, right: Right) -> bool:
        return right in RIGHTS[self.role]

    def require(self, right: Right) -> None:
        if not self.may(right):
            detail = _("The role “%(role)s” may not do this.")
            raise Forbidden(detail % {"role": Role(self.role).label})

    def narrow(self, rows: QuerySet[M], *, subject: str = "subject_id") -> QuerySet[M]:
        """The rows of the actor's workspace and, if it is confined to one, of its subject."""
        rows = rows.filter(workspace_id=self.workspace_id)
        return rows.filter(**{subject: self.subject_id}) if self.subject_id else rows
