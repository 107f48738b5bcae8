"""What the routes of artifacts take and give."""

from typing import Any

from rest_framework import serializers

from agents.access.shapes import Party, SubjectName
from agents.core import limits
from agents.core.fields import BoundedText, Instant, Name, OrNull, Paging, Shape, Strict


class Sha256(serializers.RegexField):
    def __init__(self, **options: Any) -> None:
        messages: dict[str, Any] = {"invalid": "Expected 64 hexadecimal digits."}
        super().__init__("^[0-9a-fA-F]{64}$", required=False, error_messages=messages, **options)

    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(data).lower()


class NewArtifact(Strict):
    name = Name(help_text="Such as build.log. It need not be unique.")
    task_id = Name(source="task", required=False, help_text="Created, running, if it is new.")
    thread_id = Name(source="thread", required=False)
    subject_id = Name(source="subject", required=False)
    sha256 = Sha256(help_text="If the body's differs, nothing is stored.")


class ArtifactFilter(Paging):
    name = Name(required=False)
    task_id = Name(source="task", required=False)
    thread_id = Name(source="thread", required=False)
    subject_id = Name(source="subject", required=False)
    sha256 = Sha256()


class LineRange(Strict):
    start = serializers.IntegerField(min_value=1, default=1, help_text="The first line is 1.")
    count = serializers.IntegerField(
        min_value=1, max_value=limits.ARTIFACT_LINES, default=limits.PAGE_SIZE
    )


class LineQuery(Strict):
    query = Name(max_length=limits.QUERY_CHARS, help_text="Plain text, found in any case.")
    cursor = BoundedText(required=False, max_length=1_000)
    limit = serializers.IntegerField(
        min_value=1, max_value=limits.ARTIFACT_MATCHES, default=limits.PAGE_SIZE
    )


class Artifact(Shape):
    id = serializers.UUIDField()
    name = Name()
    task_id = Name(source="task.name", allow_null=True)
    thread_id = OrNull(source="thread_name")
    subject_id = SubjectName()
    size = serializers.IntegerField(help_text="In bytes.")
    sha256 = serializers.CharField()
    media_type = serializers.CharField(help_text="As it was sent. A download never has it.")
    is_text = serializers.BooleanField()
    encoding = OrNull(help_text="In which its lines are read.")
    lines = serializers.IntegerField(allow_null=True, help_text="Null unless it is text.")
    created_at = Instant()
    actor = Party(source="*")


class StoredArtifact(Artifact):
    state_version = serializers.IntegerField(
        source="task.state_version", allow_null=True, help_text="Its task's, which now lists it."
    )


class ArtifactLine(Shape):
    number = serializers.IntegerField()
    text = serializers.CharField(help_text="Without its line end.")
    truncated = serializers.BooleanField(help_text="This is a part of a longer line.")


class ArtifactLines(Shape):
    results = ArtifactLine(many=True)
    next = serializers.URLField(allow_null=True, help_text="Null at the end of the file.")


class ArtifactMatches(ArtifactLines):
    searched_bytes = serializers.IntegerField(help_text="How far into the file the search has got.")
