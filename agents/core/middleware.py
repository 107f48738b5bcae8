"""What every request passes through before a view sees it."""

import logging
from collections.abc import Callable

from django.core.exceptions import DisallowedHost
from django.db import DatabaseError, InterfaceError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import is_valid_path

from agents.core import errors, limits, logs
from agents.core.responses import is_for_programs, refuse
from agents.core.text import check_storable

logger = logging.getLogger(__name__)

Handler = Callable[[HttpRequest], HttpResponse]

UPLOADS = (
    "/api/v1/artifacts/",
    "/api/v1/imports/",
    "/api/v1/evaluations/upload/",
    "/imports/upload/",
    "/evaluations/upload/",
)


def health_probes(get_response: Handler) -> Handler:
    """Answers `/healthz` and `/readyz` ahead of the host check, since probes call by IP address.

    Readiness needs PostgreSQL alone: writes succeed while Redis is down.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path not in ("/healthz", "/readyz"):
            return get_response(request)
        if request.path == "/readyz":
            try:
                with connection.cursor() as cursor:
                    cursor.execute("SELECT 1")
            except (DatabaseError, InterfaceError):
                return JsonResponse({"status": "unavailable"}, status=503)
        return JsonResponse({"status": "ok"})

    return middleware


class RequestGuard:
    """Refuses requests that no view could serve, and renders the refusals that views raise."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if _is_upload(request):
            request.encoding = "utf-8"  # Django would read the query in the file's charset.
        try:
            check_host(request)
            _check_slash(request)
            _check_body_size(request)
            for fields in (request.GET, request.POST if _is_page_form(request) else request.GET):
                for name, values in fields.lists():
                    check_storable({name: "".join(values)})
        except errors.Refusal as refusal:
            return refuse(request, refusal)
        return self.get_response(request)

    def process_view(self, request: HttpRequest, *_: object) -> None:
        assert request.resolver_match
        logs.note(route=f"/{request.resolver_match.route}")

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, errors.DatabaseUnavailable.CAUSES):
            logger.error("The database failed a request.", exc_info=error)
            error = errors.DatabaseUnavailable()
        return refuse(request, error) if isinstance(error, errors.Refusal) else None


def _is_upload(request: HttpRequest) -> bool:
    """Its body is streamed, and its use case has a limit of its own."""
    # A form's body would be read to the disk before anyone has signed in.
    is_form = _is_page_form(request) and request.content_type != "application/octet-stream"
    return request.method == "POST" and request.path in UPLOADS and not is_form


def _is_page_form(request: HttpRequest) -> bool:
    return request.method == "POST" and not is_for_programs(request)


def check_host(request: HttpRequest) -> None:
    try:
        request.get_host()
    except DisallowedHost:
        raise errors.Invalid(
            "This server does not answer to that host name. Set MEMORYADMIN_PUBLIC_URL to the "
            "address you use, or add the name to MEMORYADMIN_ALLOWED_HOSTS.",
            code="unknown_host",
        ) from None


def _check_body_size(request: HttpRequest) -> None:
    if "Transfer-Encoding" in request.headers and not request.headers.get("Content-Length"):
        raise errors.LengthRequired("Send the body with a Content-Length header.")
    check_declared_size(request)


def check_declared_size(request: HttpRequest) -> None:
    length = request.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > limits.BODY_BYTES and not _is_upload(request):
        raise errors.BodyTooLarge


def _check_slash(request: HttpRequest) -> None:
    """A redirect would turn a POST into a GET and drop its body, so say what is wrong instead."""
    path = request.path
    if path.startswith("/api/") and not path.endswith("/") and is_valid_path(f"{path}/"):
        refusal = errors.NotFound()
        refusal.detail = f"Routes end with a slash: {path}/"
        raise refusal
