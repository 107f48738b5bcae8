"""Routes that an agent calls several times a turn. msgspec reads and writes their bodies."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, cast

import msgspec
from django.db import connection
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.views import APIView

from agents.access import keys, replays
from agents.access.actor import Actor
from agents.access.rates import Allowance
from agents.access.rest import REPLAY_HEADER, as_response
from agents.core import limits
from agents.core.errors import Invalid
from agents.core.fields import Problem
from agents.core.parsing import not_json
from agents.core.text import storable

_PLACE = re.compile(r" - at `\$\.?(.*)`$")


class Body(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    pass


@dataclass(frozen=True)
class Fast:
    """Wraps `function(actor, body) -> answer` for a POST. Its annotations give both shapes."""

    function: Callable[[Actor, Any], Body]
    stores_answer: ClassVar[bool] = False

    @cached_property
    def decoder(self) -> msgspec.json.Decoder[Any]:
        return msgspec.json.Decoder(inspect.get_annotations(self.function)["body"])

    def answer_directly(self, authorization: str, body: bytes) -> bytes | None:
        """Without Django's request and middleware, which take as long as the work does.

        It knows only success. None means that nothing was written, or that doing it again is
        harmless: give the request to Django, which will say what is wrong.

        The thread keeps its connection, unchecked.
        """
        try:
            scheme, _, secret = authorization.partition(" ")
            key = keys.find_key(secret) if scheme == "Bearer" else None
            if key is None or key.revoked_at or (allowance := Allowance.of_key(key.id)).is_spent:
                return None
            answer = self.function(keys.use_key(key), self.decoder.decode(body))
            encoded = msgspec.json.encode(answer)
            allowance.count()  # Last, since Django counts the requests that it is given.
            return encoded
        except Exception:
            connection.close_if_unusable_or_obsolete()
            return None

    def as_view_method(self, method: str) -> Callable[..., HttpResponse]:
        hints = inspect.get_annotations(self.function)

        def view_method(view: APIView, request: Request) -> HttpResponse:
            actor, body = cast(Actor, request.auth), _decoded(self.decoder, request)

            def answer() -> replays.Answer:
                return replays.Answer(200, msgspec.json.encode(self.function(actor, body)))

            if self.stores_answer and (key := request.headers.get(replays.HEADER)) is not None:
                same = (request.path, msgspec.to_builtins(body))
                return as_response(replays.once(actor, key, same, answer))
            return as_response(answer())

        summary, _, description = (inspect.getdoc(self.function) or "").partition("\n\n")
        return extend_schema(
            operation_id=self.function.__name__,
            summary=summary.removesuffix("."),
            description=description,
            parameters=[REPLAY_HEADER] * self.stores_answer,
            request={"application/json": _schema(hints["body"])},
            responses={200: _schema(hints["return"]), "default": Problem},
        )(view_method)


class FastWrite(Fast):
    stores_answer = True


def _decoded(decoder: msgspec.json.Decoder[Any], request: Request) -> Any:
    if request.query_params:
        raise Invalid("Unknown field.", field=next(iter(request.query_params)))
    try:
        return decoder.decode(request.body)
    except msgspec.ValidationError as error:
        problem, place, *_ = [*_PLACE.split(storable(str(error))[-1_000:]), ""]
        raise Invalid(f"{place}: {problem}".removeprefix(": "), field=place) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise not_json(error, request) from None
    except RecursionError:
        raise Invalid(f"JSON may nest {limits.JSON_DEPTH} levels deep at most.") from None


def _schema(shape: type) -> dict[str, Any]:
    """msgspec speaks JSON Schema 2020, and the document is OpenAPI 3.0."""
    (root,), components = msgspec.json.schema_components([shape], ref_template="{name}")

    def converted(node: dict[str, Any]) -> dict[str, Any]:
        node = {**components.get(node.get("$ref", ""), {}), **node}
        if "anyOf" in node:
            (inner,) = (form for form in node.pop("anyOf") if form != {"type": "null"})
            return converted(inner | node) | {"nullable": True}
        if node.pop("contentEncoding", None):
            node["format"] = "byte"
        if "properties" in node:
            node["properties"] = {name: converted(p) for name, p in node["properties"].items()}
        for keyword in ("items", "additionalProperties"):
            if isinstance(node.get(keyword), dict):
                node[keyword] = converted(node[keyword])
        unwanted = ["$ref", "title", *(["required"] if node.get("required") == [] else [])]
        return {keyword: value for keyword, value in node.items() if keyword not in unwanted}

    return converted(root)
