"""How a function becomes one of Mem0's routes: its keys, its errors, and JSON in every answer."""

from collections.abc import Callable
from typing import Any, cast
from uuid import UUID

from django.http import HttpResponse
from django.urls import URLPattern, path
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agents.access.actor import Actor
from agents.access.authentication import KeyAuthentication
from agents.access.replays import Answer
from agents.access.rest import Call, as_response, rendered
from agents.core.errors import Erased, NotFound, Refusal
from agents.core.fields import Strict, validated
from agents.core.text import check_storable
from agents.integrations.mem0.shapes import Options

Method = Callable[..., HttpResponse]


class TokenAuthentication(KeyAuthentication):
    schemes = ("Token", "Bearer")


class NotImplementedRoute(Refusal):
    """Not a 501: that would be logged as a fault of the server."""

    status = 404
    code = "not_implemented"

    def __init__(self) -> None:
        super().__init__(
            "memoryadmin does not implement this route of Mem0. It serves add, search, get, "
            "get_all, update, history, delete, delete_all, users, delete_users, batches, feedback "
            "and events. Their paths end with a slash."
        )


class Mem0View(APIView):
    authentication_classes = [TokenAuthentication]
    schema = None  # Mem0 documents these routes.

    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        raise NotImplementedRoute

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, Erased):
            exc.status = 404  # The client raises its `MemoryNotFoundError` for this alone.
        return super().handle_exception(exc)


def endpoint(
    *, body: type[Strict] = Options, query: type[Strict] = Options
) -> Callable[[Callable[..., object]], Method]:
    """The function gets both in `call.given`, and returns the answer's JSON."""

    def decorate(function: Callable[..., object]) -> Method:
        def method(view: APIView, request: Request, **names: Any) -> HttpResponse:
            asked = {name: v[0] if len(v) == 1 else v for name, v in request.query_params.lists()}
            given = validated(query, asked) | validated(body, dict(request.data))
            check_storable(names)
            if "id" in names:
                names["id"] = _uuid(names["id"])
            call = Call(cast(Actor, request.auth), given, request.build_absolute_uri())
            return as_response(Answer(200, rendered(function(call, **names))))

        return method

    return decorate


def route(pattern: str, **methods: Method) -> URLPattern:
    return path(pattern, cast(type[APIView], type("Route", (Mem0View,), methods)).as_view())


def _uuid(text: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise NotFound from None
