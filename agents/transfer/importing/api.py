from dataclasses import replace
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from drf_spectacular.types import OpenApiTypes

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
from agents.core.errors import Invalid, Mismatch
from agents.core.fields import Paging
from agents.core.parsing import content_length
from agents.transfer.importing import directing, reports, shapes
from agents.transfer.models import Import
from agents.transfer.options import Options


@RawEndpoint(
    takes=shapes.NewImport,
    headers=[REPLAY_HEADER],
    request={"application/octet-stream": OpenApiTypes.BINARY},
    responses={201: shapes.Import},
)
def create_import(call: Call, request: HttpRequest) -> HttpResponse:
    """Upload a file to import, whose bytes are the body.

    A job reads it. Poll until the status is `ready`, look at the preview, and then start it.
    """
    call.actor.require(Right.OPERATE)
    if request.content_type == "multipart/form-data":
        raise Invalid("Send the file itself as the body, as with curl's --data-binary.")
    given, size = dict(call.given), content_length(request)
    sha256 = given.pop("sha256", None)
    about = {"name": given.pop("name"), "start": given.pop("start"), "options": Options(**given)}
    with directing.receive(call.actor, request, size=size, **about) as received:
        if sha256 and directing.digest_of(sha256) != received.digest:
            detail = "The body has another SHA-256. Nothing was stored."
            raise Mismatch(detail, field="sha256", code="sha256_mismatch")

        def keep() -> replays.Answer:
            return replays.Answer(201, rendered(shapes.Import(_described(received.keep())).data))

        if (key := request.headers.get(replays.HEADER)) is None:
            return as_response(keep())
        same = (request.method, request.path, call.given, received.digest)
        return as_response(replays.once(call.actor, key, same, keep))


def _expand(_call: Call, jobs: list[Any]) -> list[reports.Report]:
    return reports.describe(jobs)


@Endpoint(shapes.Import, takes=Paging, expand=_expand)
def list_imports(call: Call) -> object:
    """List imports, newest first."""
    return directing.list_imports(call.actor)


@Endpoint(shapes.Import)
def get_import(call: Call, id: UUID) -> object:
    """Read an import: its preview, its progress, or what came of it."""
    return _described(directing.get_import(call.actor, id))


@Endpoint(shapes.Import, takes=shapes.ImportOptionChanges)
def reread_import(call: Call, id: UUID) -> object:
    """Read the file again with other options, before the import has started."""
    return _described(directing.read_again(call.actor, id, call.given))


@Endpoint(shapes.Import)
def start_import(call: Call, id: UUID) -> object:
    """Import what the preview showed."""
    return _without_excerpts(_described(directing.start(call.actor, id)))


@Endpoint(shapes.Import)
def cancel_import(call: Call, id: UUID) -> object:
    """Stop an import and delete its file. What it has stored stays, and can be undone."""
    return _described(directing.cancel(call.actor, id))


@Endpoint(shapes.Import, takes=shapes.ImportAssignment)
def assign_import(call: Call, id: UUID) -> object:
    """Say whose the conversations and facts are that an import stored with no subject."""
    return _described(directing.assign(call.actor, id, subject=call.given["subject_id"]))


@Endpoint(shapes.Import)
def undo_import(call: Call, id: UUID) -> object:
    """Remove what an import added, but for what has been used or changed since."""
    return _described(directing.undo(call.actor, id))


def _described(job: Import) -> reports.Report:
    return reports.describe([job])[0]


def _without_excerpts(report: reports.Report) -> reports.Report:
    """An answer that is stored for its `Idempotency-Key` outlasts the file, and any erasure."""
    problems = [
        replace(problem, where=[replace(each, value="") for each in problem.where if each.place])
        for problem in report.problems
    ]
    return replace(report, samples=[], subjects=[], problems=problems)


urlpatterns = [
    route("imports/", get=list_imports, post=create_import),
    route("imports/<uuid:id>/", get=get_import),
    route("imports/<uuid:id>/reread/", post=reread_import),
    route("imports/<uuid:id>/start/", post=start_import),
    route("imports/<uuid:id>/cancel/", post=cancel_import),
    route("imports/<uuid:id>/assign/", post=assign_import),
    route("imports/<uuid:id>/undo/", post=undo_import),
]
