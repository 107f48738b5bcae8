"""`/metrics`: who may read it, and how much of it."""

from dataclasses import dataclass
from uuid import UUID

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.utils.crypto import constant_time_compare
from prometheus_client import Metric
from prometheus_client.exposition import generate_latest
from rest_framework.exceptions import APIException

from agents.access.authentication import KeyAuthentication
from agents.access.roles import Right
from agents.core.errors import Refusal, Unavailable
from agents.core.middleware import Handler
from agents.core.responses import as_json
from agents.monitoring import gauges, traffic


class _Unauthorized(Refusal):
    status = 401
    code = "not_authenticated"

    def __init__(self) -> None:
        super().__init__(
            "Send MEMORYADMIN_METRICS_TOKEN, or a reader's, operator's or admin's key, "
            "as `Authorization: Bearer KEY`."
        )


@dataclass(frozen=True)
class _Scrape:
    workspace_id: UUID | None

    def collect(self) -> list[Metric]:
        return [*gauges.collect(self.workspace_id), *traffic.collect()]


def metrics(get_response: Handler) -> Handler:
    """Answers ahead of the host check, since Prometheus calls each process by its IP address."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path != "/metrics":
            return get_response(request)
        if request.method not in ("GET", "HEAD"):
            return HttpResponseNotAllowed(["GET"])
        try:
            text = generate_latest(_admit(request))
            response = HttpResponse(text, "text/plain; version=0.0.4; charset=utf-8")
        except Refusal as refusal:
            response = as_json(refusal)
        if response.status_code == _Unauthorized.status:
            response["WWW-Authenticate"] = "Bearer"
        response["Cache-Control"] = "no-store"
        return response

    return middleware


def _admit(request: HttpRequest) -> _Scrape:
    """The token needs no database, so a scrape with it can report that there is none."""
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    token = settings.METRICS_TOKEN
    if token and scheme.lower() == "bearer" and constant_time_compare(secret.strip(), token):
        return _Scrape(None)
    try:
        actor = KeyAuthentication().authenticate(request)[1]
    except APIException:
        raise _Unauthorized from None
    except (OperationalError, InterfaceError):
        raise Unavailable("The database can't be reached, so no key can be checked.") from None
    if not actor.may(Right.OVERSEE):
        raise _Unauthorized
    return _Scrape(actor.workspace_id)
