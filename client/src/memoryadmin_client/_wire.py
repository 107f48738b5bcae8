"""Turns a call into an HTTP request, and a response into a result or an error."""

import json
import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar
from uuid import UUID, uuid4

import httpx
from pydantic import BaseModel, ValidationError

from memoryadmin_client import errors
from memoryadmin_client._calls import Call, Repeat
from memoryadmin_client._files import AsyncContent, Content
from memoryadmin_client.models import Problem

R = TypeVar("R")

IDEMPOTENCY_KEY = "Idempotency-Key"
PREFIX = "/api/v1"
_HEADER_VALUE = re.compile(r"[!-~]([ -~]*[!-~])?")
_ERRORS: dict[int, type[errors.APIError]] = {
    400: errors.InvalidError,
    401: errors.AuthenticationError,
    403: errors.ForbiddenError,
    404: errors.NotFoundError,
    409: errors.ConflictError,
    410: errors.ErasedError,
    413: errors.TooLargeError,
    422: errors.MismatchError,
    429: errors.ThrottledError,
}


@dataclass(frozen=True)
class Server:
    url: str
    api_key: str = field(repr=False)

    @classmethod
    def configured(cls, url: str | None, api_key: str | None) -> "Server":
        url = _setting(url, "url", "MEMORYADMIN_URL").rstrip("/").removesuffix(PREFIX)
        api_key = _setting(api_key, "api_key", "MEMORYADMIN_API_KEY")
        if not _is_plain_address(url):
            raise errors.ConfigurationError(
                "The URL must look like http://127.0.0.1:8000 or https://memory.example.com, "
                "with no user name, query or fragment."
            )
        if not _HEADER_VALUE.fullmatch(api_key):
            raise errors.ConfigurationError(
                "The API key has characters that no key has. Copy the whole key, or make one with "
                "the server's `createkey` command."
            )
        return cls(url, api_key)

    def request(
        self, http: httpx.Client | httpx.AsyncClient, call: Call[R], file: Content | None = None
    ) -> httpx.Request:
        """Built once per call, so that every retry has the same key and the same bytes."""
        headers = {"Authorization": f"Bearer {self.api_key}", "Accept": "application/json"}
        query = call.query
        content: bytes | Content | AsyncContent | None = None
        if call.body is not None:
            headers["Content-Type"], content = "application/json", encode(call.body)
        if call.upload and file:
            if not _HEADER_VALUE.fullmatch(call.upload.media_type):
                raise ValueError("A media_type looks like `text/plain; charset=utf-8`.")
            headers |= {"Content-Type": call.upload.media_type, "Content-Length": str(file.size)}
            content = AsyncContent(file) if isinstance(http, httpx.AsyncClient) else file
            query = {"sha256": file.sha256, **query}
        if call.repeat is Repeat.UNDER_KEY:
            headers[IDEMPOTENCY_KEY] = _idempotency_key(call.idempotency_key)
        return http.build_request(
            call.method,
            f"{self.url}{PREFIX}/{call.path}",
            params={name: _query_value(value) for name, value in query.items()},
            content=content,
            headers=headers,
            timeout=http.timeout if call.timeout is None else call.timeout,
        )


def result_of(call: Call[R], response: httpx.Response) -> R:
    if response.is_error:
        raise _api_error(response)
    if not response.is_success:
        raise errors.UnexpectedResponseError(
            f"The server redirects to {response.headers.get('Location')}. The client follows no "
            "redirect, so that the key stays where you sent it. Check the client's URL."
        )
    return result_from(call, response.content)


def result_from(call: Call[R], content: bytes) -> R:
    try:
        answer = _parsed(call.gives, content)
    except ValueError as error:
        raise errors.UnexpectedResponseError(
            f"The answer to {call.method} {call.path} is not memoryadmin's. Check the client's URL."
        ) from error
    return call.finish(answer)


def _parsed(shape: type[BaseModel], content: bytes) -> BaseModel:
    try:
        return shape.model_validate_json(content)
    except ValidationError:  # A checkpoint's state may hold half a surrogate pair.
        return shape.model_validate(json.loads(content))


def _setting(value: str | None, argument: str, variable: str) -> str:
    # An empty argument is a mistake, and must not fall back on what may be a stronger key.
    if found := (os.environ.get(variable, "") if value is None else value).strip():
        return found
    raise errors.ConfigurationError(f"Pass a non-empty `{argument}`, or set {variable}.")


def _is_plain_address(url: str) -> bool:
    try:
        parts = httpx.URL(url)
    except httpx.InvalidURL:
        return False
    has_extras = parts.userinfo or "?" in url or "#" in url
    return parts.scheme in ("http", "https") and bool(parts.host) and not has_extras


def _idempotency_key(chosen: str | None) -> str:
    if chosen is None:
        return str(uuid4())
    if not _HEADER_VALUE.fullmatch(chosen):
        raise ValueError("An idempotency_key is printable ASCII, with no space at either end.")
    return chosen


def _query_value(value: object) -> str:
    if isinstance(value, bool):
        return json.dumps(value)
    return value.isoformat() if isinstance(value, date) else str(value)


def encode(body: Mapping[str, object]) -> bytes:
    # Half a surrogate pair goes as its JSON escape, so that the server can name the field.
    return json.dumps(body, default=_plain, ensure_ascii=False).encode(errors="backslashreplace")


def _plain(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, BaseModel):
        # Fields that a later server added to a result would be refused as input.
        return value.model_dump(mode="json", include=set(type(value).model_fields))
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise TypeError(f"A {type(value).__name__} can't be sent as JSON.")


def _api_error(response: httpx.Response) -> errors.APIError:
    try:
        problem = Problem.model_validate_json(response.content)
    except ValidationError:  # A proxy answered.
        problem = Problem(code="http_error", detail=response.reason_phrase, errors=[])
    kind = _ERRORS.get(response.status_code, errors.APIError)
    if response.is_server_error:
        kind = errors.ServerError
    elif problem.code == "stale_version":
        kind = errors.StaleVersionError
    elif problem.code == "budget_too_small":
        kind = errors.BudgetTooSmallError
    return kind(
        problem.detail,
        status=response.status_code,
        code=problem.code,
        errors=problem.errors,
        retry_after=_seconds(response.headers.get("Retry-After", "")),
    )


def _seconds(retry_after: str) -> float | None:
    if retry_after.isdecimal():
        return float(retry_after)
    moment = parsedate_tz(retry_after)
    return max(0.0, mktime_tz(moment) - time.time()) if moment else None
