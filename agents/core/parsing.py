"""Reads request bodies for the API."""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import IO, Any

from django.http import HttpRequest
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from agents.core import limits
from agents.core.errors import Invalid, LengthRequired
from agents.core.text import check_storable

_COMPRESSIONS = ("gzip", "deflate", "br", "zstd")
_TOO_DEEP = f"JSON may nest {limits.JSON_DEPTH} levels deep at most."


def content_length(request: HttpRequest) -> int:
    """Of a body that is streamed."""
    length = request.headers.get("Content-Length", "")
    if not length.isdecimal():
        raise LengthRequired("Send the body with a Content-Length header.")
    return int(length)


def not_json(error: Exception, request: HttpRequest | None) -> Invalid:
    if request is not None and request.headers.get("Content-Encoding", "") in _COMPRESSIONS:
        detail = "A body can't be compressed. Send it without Content-Encoding."
    else:
        detail = f"The body is not valid JSON: {error}"
    return Invalid(detail, code="malformed_json")


class CheckedJSONParser(BaseParser):
    """Accepts a JSON object, if everything in it can be stored."""

    media_type = "application/json"

    def __init__(self, exact: Collection[str] = ()) -> None:
        self.exact = exact

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        try:
            body = json.loads(stream.read())
        except ValueError as error:
            raise not_json(error, (parser_context or {}).get("request")) from None
        except RecursionError:
            raise Invalid(_TOO_DEEP) from None
        if not isinstance(body, dict):
            raise Invalid("The body must be a JSON object.", code="malformed_json")
        check_storable({name: item for name, item in body.items() if name not in self.exact})
        for name in self.exact:
            if nests_too_deep(body.get(name)):
                raise Invalid(_TOO_DEEP, field=name)
        return body


def nests_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(limits.JSON_DEPTH):
        containers = (item for item in filter(None, level) if isinstance(item, dict | list))
        level = [item for c in containers for item in (c.values() if isinstance(c, dict) else c)]
    return any(isinstance(item, dict | list) for item in level)


class AlwaysJSON(DefaultContentNegotiation):
    """Answers in JSON whatever `Accept` says, and leaves `?format=` an unknown filter."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
