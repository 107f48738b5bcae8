from datetime import datetime

from pydantic import Field

from memoryadmin_client.models._base import EvidenceKind, KeyRole, Model, Party, PersonRole


class Workspace(Model):
    id: str
    name: str
    needs_approval: list[EvidenceKind]
    """New records with these kinds of evidence wait for a person."""
    context_days: int
    checkpoint_days: int | None
    """None if checkpoints are never deleted."""
    archive_after_days: int | None
    """None if threads are archived only by hand."""
    created_at: datetime


class Subject(Model):
    id: str
    """The server's id, which `subjects.merge` takes."""
    subject_id: str
    """Your name for the subject."""
    created_at: datetime


class Privacy(Model):
    id: str
    """The server's id of the subject."""
    version: int
    paused: bool
    paused_at: datetime | None
    topics: list[str]
    """The excluded topics."""
    words: list[str]
    """The excluded words and phrases."""


class IssuedLink(Model):
    id: str
    url: str = Field(repr=False)
    """Works once, and is not shown again."""
    expires_at: datetime


class Key(Model):
    id: str
    name: str
    role: KeyRole
    subject_id: str | None
    may_issue_review_links: bool
    hint: str
    """The key's first characters."""
    created_at: datetime
    last_used_at: datetime | None
    revoked_at: datetime | None


class CreatedKey(Model):
    key: Key
    secret: str = Field(repr=False)
    """Not shown again."""


class Person(Model):
    id: str
    user_id: str
    """The id of their account, which the audit log names."""
    email: str
    name: str
    role: PersonRole
    subject_id: str | None


class AuditEntry(Model):
    id: str
    at: datetime
    action: str
    target_id: str | None
    actor: Party
    issuer: Party | None
    """Who issued the review link through which this was done."""
    subject_uid: str | None
    """The server's id of the subject concerned."""


class Done(Model):
    id: str
