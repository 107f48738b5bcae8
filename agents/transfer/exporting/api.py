from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers

from agents.access.rest import Call, Endpoint, RawEndpoint, route
from agents.access.shapes import Done, Party, SubjectName
from agents.core.fields import Instant, Name, OrNull, Paging, Shape, Strict
from agents.execution.artifacts.uploading import ANY_BYTES
from agents.transfer.exporting import downloading, requesting
from agents.transfer.exporting.vocabulary import Delimiter, Format, Reason, Status


class NewExport(Strict):
    example = {"subject_id": "alice", "format": "archive"}

    subject_id = Name(
        source="subject",
        required=False,
        allow_null=True,
        help_text="Left out: the key's subject, or else the whole workspace.",
    )
    format = serializers.ChoiceField(Format.values, default=Format.ARCHIVE.value)
    delimiter = serializers.ChoiceField(
        Delimiter.values, required=False, help_text="For `csv`. Default: a comma."
    )


class Export(Shape):
    id = serializers.UUIDField()
    subject_id = SubjectName(help_text="Null: the whole workspace.")
    format = serializers.ChoiceField(Format.values)
    status = serializers.ChoiceField(Status.values)
    reason = serializers.ChoiceField(
        Reason.values, allow_null=True, help_text="Why it has failed, or was withdrawn."
    )
    size = serializers.IntegerField(help_text="In bytes. It grows while the export is running.")
    sha256 = OrNull()
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="What it holds.")
    created_at = Instant()
    finished_at = Instant(allow_null=True)
    expires_at = Instant()
    actor = Party(source="*")


class ExportFilter(Paging):
    subject_id = Name(source="subject", required=False)


@Endpoint(Export, takes=NewExport, statuses=(201,))
def create_export(call: Call) -> object:
    """Export a subject, or the whole workspace.

    A job makes the file. Read the export until its status is `ready`, and then download it.
    """
    return requesting.request_export(call.actor, **call.given)


@Endpoint(Export, takes=ExportFilter)
def list_exports(call: Call) -> object:
    """List exports, newest first. An agent's key sees its own."""
    return requesting.list_exports(call.actor, **call.given)


@Endpoint(Export)
def get_export(call: Call, id: UUID) -> object:
    """Read how far an export has come."""
    return requesting.get_export(call.actor, id)


@RawEndpoint(responses={(200, ANY_BYTES): OpenApiTypes.BINARY})
def download_export(call: Call, request: HttpRequest, id: UUID) -> HttpResponseBase:
    """Download an export's file."""
    return downloading.download(call.actor, id)


@Endpoint(Done)
def remove_export(call: Call, id: UUID) -> object:
    """Remove an export and its file, or stop one that is being prepared."""
    requesting.remove_export(call.actor, id)
    return {"id": id}


urlpatterns = [
    route("exports/", get=list_exports, post=create_export),
    route("exports/<uuid:id>/", get=get_export),
    route("exports/<uuid:id>/content/", get=download_export),
    route("exports/<uuid:id>/remove/", post=remove_export),
]
