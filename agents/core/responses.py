"""Turns a refusal into `{code, detail, errors}` for programs, or into a page for people."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from rest_framework import exceptions

from agents.core import limits
from agents.core.errors import FieldError, Refusal


def is_for_programs(request: HttpRequest) -> bool:
    return request.path.startswith(("/api/", "/mem0/"))


def refuse(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    if is_for_programs(request):
        return as_json(refusal)
    page = render(request, "problem.html", {"refusal": refusal}, status=refusal.status)
    return with_retry_after(page, refusal)


def with_retry_after(response: HttpResponse, refusal: Refusal | None) -> HttpResponse:
    if seconds := getattr(refusal, "retry_after", None):
        response["Retry-After"] = str(seconds)
    return response


def api_exception_handler(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    if isinstance(error, Refusal):
        return refuse(context["request"], error)
    if isinstance(error, exceptions.ValidationError):
        found = list(islice(field_errors(error.detail), limits.ERRORS_SHOWN))
        refusal = Refusal(" ".join(f"{e.field}: {e.message}".removeprefix(": ") for e in found[:5]))
        refusal.errors = found
        return as_json(refusal)
    if isinstance(error, exceptions.APIException):
        refusal = Refusal(str(error.detail), code=str(error.get_codes()))
        refusal.status = error.status_code
        response = as_json(refusal)
        if challenge := getattr(error, "auth_header", None):
            response["WWW-Authenticate"] = challenge
        return response
    return None


def as_json(refusal: Refusal) -> HttpResponse:
    errors = [asdict(error) for error in refusal.errors]
    response = JsonResponse(
        {"code": refusal.code, "detail": refusal.detail, "errors": errors},
        status=refusal.status,
        json_dumps_params={"ensure_ascii": False},
    )
    return with_retry_after(response, refusal)


def field_errors(detail: object, path: str = "") -> Iterator[FieldError]:
    if isinstance(detail, str):
        yield FieldError(_cut(path), _cut(detail))
    elif isinstance(detail, list):
        for index, item in enumerate(detail):
            yield from field_errors(item, path if isinstance(item, str) else f"{path}[{index}]")
    elif isinstance(detail, dict):
        for key, item in detail.items():
            if isinstance(key, int):
                yield from field_errors(item, f"{path}[{key}]")
            elif key == "non_field_errors":
                yield from field_errors(item, path)
            else:
                yield from field_errors(item, f"{path}.{key}" if path else key)


def _cut(text: str) -> str:
    """From the middle, since a message has words on both sides of what it quotes."""
    half = (limits.ERROR_CHARS - 1) // 2
    return str(text) if len(text) <= limits.ERROR_CHARS else f"{text[:half]}…{text[-half:]}"
