import json
import re
from typing import Any, cast
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from rest_framework.utils.urls import replace_query_param

from agents.access import replays
from agents.access.rest import (
    REPLAY_HEADER,
    Call,
    Endpoint,
    RawEndpoint,
    as_response,
    rendered,
    route,
)
from agents.access.roles import Right
from agents.core.errors import Mismatch
from agents.core.parsing import content_length
from agents.execution.artifacts import downloading, lines, reading, shapes, uploading
from agents.execution.artifacts.survey import Survey
from agents.execution.artifacts.uploading import ANY_BYTES, Draft, Received

_MEDIA_TYPE = re.compile(r"[\w!#$&^.+-]{1,127}/[\w!#$&^.+-]{1,127}", re.ASCII)
_CURLS_DEFAULT = "application/x-www-form-urlencoded"


@RawEndpoint(
    takes=shapes.NewArtifact,
    headers=[REPLAY_HEADER],
    request={ANY_BYTES: OpenApiTypes.BINARY},
    responses={201: shapes.StoredArtifact},
)
def create_artifact(call: Call, request: HttpRequest) -> HttpResponse:
    """Store a log or a file, whose bytes are the body.

    Any Content-Type will do, and Content-Length is required.
    """
    actor, key = call.actor, request.headers.get(replays.HEADER)
    actor.require(Right.CONVERSE)
    draft = _draft(request, call.given)
    if key is None:
        with uploading.receive(actor, draft, request) as received:
            return as_response(_kept(received))

    # The key's transaction must not last for the upload, so the key is looked up before and after.
    same = (request.method, request.path, call.given, draft.size)
    if answer := replays.look_up(actor, key, same):
        survey = Survey()
        for _block in uploading.surveyed(request, draft.size, survey):
            pass
    else:
        with uploading.receive(actor, draft, request) as received:
            answer, survey = (
                replays.once(actor, key, same, lambda: _kept(received)),
                received.survey,
            )
    if json.loads(answer.body)["sha256"] != survey.sha256:
        detail = f"This {replays.HEADER} was already used for a different body."
        raise Mismatch(detail, field=replays.HEADER)
    return as_response(answer)


def _draft(request: HttpRequest, given: dict[str, Any]) -> Draft:
    media_type = request.content_type or ""
    if media_type == _CURLS_DEFAULT or not _MEDIA_TYPE.fullmatch(media_type):
        media_type = ANY_BYTES
    charset = cast(dict[str, str], request.content_params).get("charset", "")
    return Draft(size=content_length(request), media_type=media_type, charset=charset, **given)


def _kept(received: Received) -> replays.Answer:
    return replays.Answer(201, rendered(shapes.StoredArtifact(received.keep()).data))


@Endpoint(shapes.Artifact, takes=shapes.ArtifactFilter)
def list_artifacts(call: Call) -> object:
    """List artifacts, newest first."""
    return reading.list_artifacts(call.actor, **call.given)


@Endpoint(shapes.Artifact)
def get_artifact(call: Call, id: UUID) -> object:
    """Read what is known about an artifact."""
    return reading.get_artifact(call.actor, id)


@RawEndpoint(responses={(200, ANY_BYTES): OpenApiTypes.BINARY})
def download_artifact(call: Call, request: HttpRequest, id: UUID) -> HttpResponseBase:
    """Download an artifact's bytes, always as an attachment."""
    return downloading.download(call.actor, id)


@Endpoint(shapes.ArtifactLines, takes=shapes.LineRange)
def read_artifact_lines(call: Call, id: UUID) -> object:
    """Read a range of a text artifact's lines.

    Long lines are cut, and may make the range shorter than `count`.
    """
    found = lines.read_lines(call.actor, id, **call.given)
    following = found.next_start and replace_query_param(call.url, "start", found.next_start)
    return {"results": found.lines, "next": following}


@Endpoint(shapes.ArtifactMatches, takes=shapes.LineQuery)
def search_artifact(call: Call, id: UUID) -> object:
    """Find the lines of a text artifact that hold some text.

    A call reads a bounded part of the file, so follow `next` even if there are no results.
    """
    found = lines.search(call.actor, id, **call.given)
    following = found.next_cursor and replace_query_param(call.url, "cursor", found.next_cursor)
    return {"results": found.lines, "next": following, "searched_bytes": found.searched_bytes}


urlpatterns = [
    route("artifacts/", get=list_artifacts, post=create_artifact),
    route("artifacts/<uuid:id>/", get=get_artifact),
    route("artifacts/<uuid:id>/content/", get=download_artifact),
    route("artifacts/<uuid:id>/lines/", get=read_artifact_lines),
    route("artifacts/<uuid:id>/search/", get=search_artifact),
]
