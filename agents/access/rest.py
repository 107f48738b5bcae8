"""How a function becomes an API route: strict input, paging, replay and schema."""

import inspect
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Protocol, cast

from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.urls import URLPattern, path
from drf_spectacular.plumbing import get_lib_doc_excludes
from drf_spectacular.utils import OpenApiExample, OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.encoders import JSONEncoder
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from agents.access import replays
from agents.access.actor import Actor
from agents.core.errors import Invalid
from agents.core.fields import Paging, Problem, Shape, Strict, shown, validated
from agents.core.paging import paginate
from agents.core.parsing import CheckedJSONParser

REPLAY_HEADER = OpenApiParameter(replays.HEADER, str, OpenApiParameter.HEADER)


@dataclass(frozen=True)
class Call:
    """A request after validation. `given` is its body or, for a GET, its query."""

    actor: Actor
    given: dict[str, Any]
    url: str = ""


@dataclass(frozen=True)
class WithStatus:
    status: int
    result: object


@dataclass(frozen=True)
class Endpoint:
    """Describes a route's function. The function returns what `gives` renders.

    If `takes` is a kind of `Paging`, it returns an ordered queryset of such things. If the caller
    sent `wait`, the function of that name completes the answer once all is committed. What it
    adds is not stored for an `Idempotency-Key`, so a repeat waits again.
    """

    gives: type[Shape]
    takes: type[Strict] = Strict
    statuses: tuple[int, ...] = (200,)
    stores_answer: bool = True  # False for a POST that only reads
    expand: Callable[[Call, list[Any]], Sequence[object]] | None = (
        None  # a page's rows, for `gives`
    )
    wait: Callable[[Call, dict[str, Any]], dict[str, Any]] | None = None

    def __call__(self, function: Callable[..., object]) -> "Handler":
        return Handler(self, function)


@dataclass(frozen=True)
class Handler:
    endpoint: Endpoint
    function: Callable[..., object]

    @property
    def is_paged(self) -> bool:
        return issubclass(self.endpoint.takes, Paging)

    @property
    def exact(self) -> tuple[str, ...]:
        return self.endpoint.takes.exact

    def respond(self, request: Request, ids: dict[str, Any]) -> HttpResponse:
        actor = cast(Actor, request.auth)
        query = _single_values(request.query_params)
        if request.method in ("GET", "HEAD"):
            sent = query
        else:
            validated(Strict, query)
            sent = dict(request.data)
        call = Call(actor, validated(self.endpoint.takes, sent), request.build_absolute_uri())
        key = request.headers.get(replays.HEADER)
        if key is None or request.method in ("GET", "HEAD") or not self.endpoint.stores_answer:
            answer = self._answer(request, call, ids)
        else:
            same = (request.method, request.path, sent)
            answer = replays.once(actor, key, same, lambda: self._answer(request, call, ids))
        if self.endpoint.wait and call.given["wait"]:
            completed = self.endpoint.wait(call, json.loads(answer.body))
            answer = replace(answer, body=rendered(completed))
        return as_response(answer)

    def _answer(self, request: Request, call: Call, ids: dict[str, Any]) -> replays.Answer:
        status = self.endpoint.statuses[0]
        data: object
        if self.is_paged:
            cursor, size = call.given.pop("cursor", ""), call.given.pop("limit")
            rows = cast(QuerySet[Any], self.function(call, **ids))
            page = paginate(rows, cursor=cursor, size=size)
            items = self.endpoint.expand(call, page.items) if self.endpoint.expand else page.items
            data = {
                "results": [shown(self.endpoint.gives, item) for item in items],
                "next": page.next_cursor
                and replace_query_param(call.url, "cursor", page.next_cursor),
            }
        else:
            result = self.function(call, **ids)
            if isinstance(result, WithStatus):
                status, result = result.status, result.result
            data = shown(self.endpoint.gives, result)
        return replays.Answer(status, rendered(data))

    def as_view_method(self, method: str) -> Callable[..., HttpResponse]:
        def view_method(view: APIView, request: Request, **ids: Any) -> HttpResponse:
            return self.respond(request, ids)

        takes = [] if self.endpoint.takes is Strict else [self.endpoint.takes]
        gives = _page_of(self.endpoint.gives) if self.is_paged else self.endpoint.gives
        example = self.endpoint.takes.example
        replay = [REPLAY_HEADER]
        return extend_schema(
            **_documented(self.function),
            parameters=[*takes] if method == "get" else replay * self.endpoint.stores_answer,
            request=takes[0] if takes and method != "get" else None,
            examples=[OpenApiExample("Example", example, request_only=True)] if example else [],
            responses={**dict.fromkeys(self.endpoint.statuses, gives), "default": Problem},
        )(view_method)


@dataclass(frozen=True, kw_only=True)
class RawEndpoint:
    """Describes a route whose body or answer is not JSON. `takes` is its query.

    Its function also gets Django's request, with the body unread, and returns the response.
    """

    responses: dict[Any, Any]
    takes: type[Strict] = Strict
    request: dict[str, Any] | None = None
    headers: Sequence[OpenApiParameter] = ()

    def __call__(self, function: Callable[..., HttpResponseBase]) -> "RawHandler":
        return RawHandler(self, function)


@dataclass(frozen=True)
class RawHandler:
    endpoint: RawEndpoint
    function: Callable[..., HttpResponseBase]

    def as_view_method(self, method: str) -> Callable[..., HttpResponseBase]:
        endpoint = self.endpoint

        def view_method(view: APIView, request: Request, **ids: Any) -> HttpResponseBase:
            given = validated(endpoint.takes, _single_values(request.query_params))
            return self.function(Call(cast(Actor, request.auth), given), request._request, **ids)

        takes = [] if endpoint.takes is Strict else [endpoint.takes]
        return extend_schema(
            **_documented(self.function),
            parameters=[*takes, *endpoint.headers],
            request=endpoint.request,
            responses={**endpoint.responses, "default": Problem},
        )(view_method)


class Routable(Protocol):
    def as_view_method(self, method: str) -> Callable[..., HttpResponseBase]: ...


def route(pattern: str, **handlers: Routable) -> URLPattern:
    """`route("memories/", get=list_memories, post=create_memory)`"""
    methods = {method: handler.as_view_method(method) for method, handler in handlers.items()}
    exact = getattr(handlers.get("post"), "exact", ())
    options = {"get_parsers": lambda view: [CheckedJSONParser(exact)]}
    view = cast(type[APIView], type("Route", (APIView,), methods | options))
    return path(pattern, view.as_view())


def as_response(answer: replays.Answer) -> HttpResponse:
    response = HttpResponse(answer.body, status=answer.status, content_type="application/json")
    response["Content-Length"] = len(answer.body)  # or it is sent in chunks, which is slower
    response["Cache-Control"] = "no-store"
    if answer.replayed:
        response["Idempotent-Replayed"] = "true"
    return response


def classes_without_public_docs() -> list[type]:
    """Their docstrings are for whoever reads the code, and stay out of the schema."""
    return [*get_lib_doc_excludes(), Strict]  # type: ignore[no-untyped-call]


def rendered(data: object) -> bytes:
    """A checkpoint's state may hold NaN, and half a surrogate pair, which goes as its escape."""
    text = json.dumps(data, cls=JSONEncoder, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


def _documented(function: Callable[..., object]) -> dict[str, Any]:
    summary, _, description = (inspect.getdoc(function) or "").partition("\n\n")
    return {
        "operation_id": function.__name__,
        "summary": summary.removesuffix("."),
        "description": description,
    }


def _single_values(query: QueryDict) -> dict[str, Any]:
    for name, values in query.lists():
        if len(values) > 1:
            raise Invalid("Give each filter once.", field=name)
    return dict(query.dict())


@cache
def _page_of(item: type[Shape]) -> Shape:
    fields = {"results": item(many=True), "next": serializers.URLField(allow_null=True)}
    return inline_serializer(f"{item.__name__}Page", fields)
