"""What the access routes take and give."""

from typing import Any

from rest_framework import serializers

from agents.access.roles import KEY_ROLES, PERSON_ROLES, ActorType
from agents.core import limits
from agents.core.fields import BoundedText, Instant, Name, Paging, Shape, Strict


class SubjectName(serializers.CharField):
    """The caller's name for a row's subject, or null."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"source": "subject.name", "allow_null": True, **options})


class Party(Shape):
    type = serializers.ChoiceField(ActorType.values, source="actor_type")
    id = serializers.UUIDField(source="actor_id", allow_null=True)


class Done(Shape):
    id = serializers.UUIDField()


class Subject(Shape):
    id = serializers.UUIDField()
    subject_id = Name(source="name")
    created_at = Instant()


class SubjectFilter(Paging):
    subject_id = Name(required=False)


class Merge(Strict):
    into = Name(help_text="The `subject_id` that receives everything.")


class ReviewLinkRequest(Strict):
    subject_id = Name(required=False, help_text="A key bound to a subject may leave it out.")
    lifetime_seconds = serializers.IntegerField(
        min_value=1,
        max_value=int(limits.REVIEW_LINK_LIFETIME_MAX.total_seconds()),
        default=int(limits.REVIEW_LINK_LIFETIME.total_seconds()),
    )


class IssuedLink(Shape):
    id = serializers.UUIDField(source="link.id")
    url = serializers.URLField(help_text="Works once, and is not shown again.")
    expires_at = Instant(source="link.expires_at")


class Key(Shape):
    id = serializers.UUIDField()
    name = serializers.CharField()
    role = serializers.ChoiceField(KEY_ROLES)
    subject_id = SubjectName()
    may_issue_review_links = serializers.BooleanField()
    hint = serializers.CharField(help_text="The key's first characters.")
    created_at = Instant()
    last_used_at = Instant(allow_null=True)
    revoked_at = Instant(allow_null=True)


class KeyRequest(Strict):
    role = serializers.ChoiceField(KEY_ROLES)
    name = BoundedText(max_length=limits.LABEL_CHARS, allow_blank=True, default="")
    subject_id = Name(source="subject", required=False, allow_null=True)
    may_issue_review_links = serializers.BooleanField(default=False)


class CreatedKey(Shape):
    key = Key()
    secret = serializers.CharField(help_text="Not shown again.")


class Person(Shape):
    id = serializers.UUIDField(help_text="Of their place in this workspace; paths take it.")
    user_id = serializers.UUIDField(help_text="Of their account; the audit log names it.")
    email = serializers.EmailField(source="user.email")
    name = serializers.CharField(source="user.name")
    role = serializers.ChoiceField(PERSON_ROLES)
    subject_id = SubjectName()


class RoleChange(Strict):
    role = serializers.ChoiceField(PERSON_ROLES)
    subject_id = Name(source="subject", required=False, allow_null=True)


class Invitation(RoleChange):
    email = serializers.EmailField(max_length=254)


class AuditEntry(Shape):
    id = serializers.UUIDField()
    at = Instant()
    action = serializers.CharField()
    target_id = serializers.UUIDField(allow_null=True)
    actor = Party(source="*")
    issuer = Party(
        allow_null=True, help_text="Who issued the review link through which this was done."
    )
    subject_uid = serializers.UUIDField(
        source="subject_id", allow_null=True, help_text="The server's id of the subject concerned."
    )


class AuditFilter(Paging):
    action = serializers.CharField(required=False, help_text="`memory.correct`, or `memory`.")
    target_id = serializers.UUIDField(required=False)
    actor_id = serializers.UUIDField(required=False)
    subject_id = Name(source="subject", required=False)
