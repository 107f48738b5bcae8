from typing import ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents.access.roles import KEY_ROLES, PERSON_ROLES, ActorType, Role
from agents.core import limits
from agents.core.models import Erasable, Row, hidden_rows_index, one_of


class Workspace(Erasable):
    """A tenant. Once it is marked as erased, nothing in it can be read or written."""

    name = models.CharField(max_length=limits.LABEL_CHARS, unique=True)
    needs_approval = ArrayField(models.CharField(max_length=32), default=list)  # evidence kinds
    context_days = models.PositiveIntegerField(default=limits.CONTEXT_LIFETIME.days)
    checkpoint_days = models.PositiveIntegerField(null=True)  # None: they are never deleted
    archive_after_days = models.PositiveIntegerField(null=True)  # None: only by hand
    # Set for a scratch workspace, which nobody can enter and no worker serves: whose it is.
    host_id = models.UUIDField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name=f"workspace_{days}",
                condition=Q(**{f"{days}__range": (1, limits.RETENTION_DAYS_MAX)}),
            )
            for days in ("context_days", "checkpoint_days", "archive_after_days")
        ]


class InWorkspace(models.Model):
    workspace = models.ForeignKey(Workspace, models.CASCADE, related_name="+", db_index=False)

    class Meta:
        abstract = True


class Subject(InWorkspace, Erasable):
    """Whoever a memory is about. The API calls its name `subject_id`."""

    name = models.CharField(max_length=limits.NAME_CHARS)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["workspace", "name"], condition=Q(erasure_id=None), name="subject_name"
            )
        ]
        indexes = [
            models.Index(fields=["workspace", "id"], name="subject_by_age"),
            hidden_rows_index("subject_hidden"),
        ]


class User(Row, AbstractBaseUser):
    email = models.EmailField(unique=True)  # lower case
    name = models.CharField(max_length=limits.LABEL_CHARS, blank=True)
    is_owner = models.BooleanField(default=False)  # of the installation: an admin everywhere
    created_at = models.DateTimeField(default=timezone.now)

    USERNAME_FIELD = "email"
    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["is_owner"], condition=Q(is_owner=True), name="one_owner"
            )
        ]

    @property
    def label(self) -> str:
        return self.name or self.email


class Identity(Row):
    """Who an account's holder is at an OpenID Connect provider."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities", db_index=False)
    issuer = models.TextField()
    sub = models.CharField(max_length=limits.NAME_CHARS)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issuer", "sub"], name="identity_has_one_account"),
            models.UniqueConstraint(fields=["user", "issuer"], name="account_has_one_identity"),
        ]


class Membership(InWorkspace, Row):
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role.choices)
    subject = models.ForeignKey(Subject, models.PROTECT, null=True, related_name="memberships")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["workspace", "user"], name="one_membership"),
            models.CheckConstraint(name="person_role", condition=Q(role__in=PERSON_ROLES)),
            models.CheckConstraint(
                name="members_have_a_subject",
                condition=Q(role=Role.MEMBER, subject__isnull=False)
                | (~Q(role=Role.MEMBER) & Q(subject__isnull=True)),
            ),
        ]


class Key(InWorkspace, Row):
    name = models.CharField(max_length=limits.LABEL_CHARS, blank=True)
    role = models.CharField(max_length=16, choices=Role.choices)
    subject = models.ForeignKey(Subject, models.PROTECT, null=True, related_name="keys")
    may_issue_review_links = models.BooleanField(default=False)
    secret_hash = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=16)  # its first characters, to tell keys apart
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    # A key goes with its subject, but can still read the receipt of that erasure.
    revoked_by_erasure_id = models.UUIDField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(name="key_role", condition=Q(role__in=KEY_ROLES)),
            models.CheckConstraint(
                name="only_agents_are_bound", condition=Q(role=Role.AGENT) | Q(subject=None)
            ),
        ]
        indexes = [models.Index(fields=["workspace", "id"], name="key_by_age")]

    @property
    def label(self) -> str:
        return self.name or f"{self.hint}…"


class Purpose(models.TextChoices):
    SIGNIN = "signin"
    RESET = "reset"
    INVITATION = "invitation"
    REVIEW = "review"


class Link(InWorkspace, Row):
    """A URL that works once, until it expires."""

    purpose = models.CharField(max_length=16, choices=Purpose.choices)
    secret_hash = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="links")
    subject = models.ForeignKey(Subject, models.PROTECT, null=True, related_name="links")
    email = models.EmailField(blank=True)  # who is invited
    role = models.CharField(max_length=16, choices=Role.choices, blank=True)  # and as what
    issuer_type = models.CharField(max_length=16, choices=ActorType.choices)
    issuer_id = models.UUIDField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            one_of("link_purpose", "purpose", Purpose),
            models.CheckConstraint(
                name="review_links_have_a_subject",
                condition=~Q(purpose=Purpose.REVIEW) | Q(subject__isnull=False),
            ),
        ]
        indexes = [models.Index(fields=["workspace", "issuer_id"], name="link_by_issuer")]


class Authored(models.Model):
    """Who did a thing. Ids only, so the row can outlive the person or key."""

    actor_type = models.CharField(max_length=16, choices=ActorType.choices)
    actor_id = models.UUIDField(null=True)

    class Meta:
        abstract = True


class AuditEntry(InWorkspace, Authored, Row):
    """What was done to what. It has no column for content, so erasure can leave it whole."""

    at = models.DateTimeField(default=timezone.now)
    action = models.CharField(max_length=40)  # such as memory.correct
    target_id = models.UUIDField(null=True)
    subject_id = models.UUIDField(null=True)
    issuer_type = models.CharField(max_length=16, choices=ActorType.choices, blank=True)
    issuer_id = models.UUIDField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["workspace", "id"], name="audit_by_age"),
            models.Index(fields=["target_id"], name="audit_by_target"),
            models.Index(fields=["subject_id", "id"], name="audit_by_subject"),
            # For a rare action, family of actions or actor. It is small: its keys repeat.
            models.Index(
                fields=["workspace", "action", "actor_id"],
                opclasses=["uuid_ops", "varchar_pattern_ops", "uuid_ops"],
                name="audit_by_action",
            ),
        ]

    @property
    def issuer(self) -> dict[str, object] | None:
        issuer = {"actor_type": self.issuer_type, "actor_id": self.issuer_id}
        return dict(issuer) if self.issuer_type else None


class Replay(InWorkspace, Row):
    """The answer given to an `Idempotency-Key`. The id is a keyed hash of that key."""

    request_hash = models.UUIDField()
    status = models.PositiveSmallIntegerField()
    sealed_body = models.BinaryField(null=True)  # None once something in it was erased
    mentions = ArrayField(models.UUIDField())
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        indexes = [GinIndex(fields=["mentions"], name="replay_mentions")]


class Throttle(Row):
    """Tries in one window. The id is a keyed hash of the address or account that is counted."""

    tries = models.PositiveIntegerField()
    until = models.DateTimeField()
