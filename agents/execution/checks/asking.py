"""Asking a receiver by a check, and reading its answer. Whatever is unclear is an error."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from cryptography.fernet import InvalidToken
from django.db import models
from django.utils.translation import gettext_lazy as _

from agents.core import outbound
from agents.core.text import storable_json
from agents.execution.checks.addresses import MISSING, at_path, filled
from agents.execution.checks.configuring import headers_of
from agents.execution.models import Check
from agents.execution.vocabulary import Found


class Trouble(models.TextChoices):
    NO_VALUE = "no_value", _("A placeholder in the check's address has no usable value.")
    SEALED = "sealed", _("The check's headers were saved under another secret key.")
    STATUS = "status", _("The answer's status was neither 200 nor 404.")
    NOT_JSON = "not_json", _("The answer was not JSON that can be stored.")
    NO_FIELD = "no_field", _("The answer lacks the field that the check looks at.")


ERROR_LABELS = dict(Trouble.choices) | dict(outbound.Failure.choices)


@dataclass(frozen=True)
class Look:
    result: Found
    error: str = ""  # a key of ERROR_LABELS
    status: int | None = None
    body: Any = None


def ask(questions: Sequence[tuple[Check, Mapping[str, Any]]], *, within: timedelta) -> list[Look]:
    """Each question is a check and the values for its placeholders."""
    requests = [_request(check, values) for check, values in questions]
    sendable = [request for request in requests if isinstance(request, outbound.Request)]
    answers = iter(outbound.send_all(sendable, within=within))
    return [
        Look(Found.ERROR, request) if isinstance(request, Trouble) else _read(check, next(answers))
        for (check, _values), request in zip(questions, requests, strict=True)
    ]


def _request(check: Check, values: Mapping[str, Any]) -> outbound.Request | Trouble:
    url = filled(check.url, values)
    if url is None:
        return Trouble.NO_VALUE
    try:
        return outbound.Request("GET", url, {"Accept": "application/json"} | headers_of(check))
    except InvalidToken:
        return Trouble.SEALED


def _read(check: Check, answer: outbound.Answer | outbound.Failure) -> Look:
    if isinstance(answer, outbound.Failure):
        return Look(Found.ERROR, answer)
    if answer.status == 404:
        return Look(Found.NOT_FOUND, status=404)
    if answer.status != 200:
        return Look(Found.ERROR, Trouble.STATUS, answer.status)
    try:
        body = storable_json(answer.body)
    except ValueError:
        return Look(Found.ERROR, Trouble.NOT_JSON, 200)
    # A 200 alone proves nothing: an empty search and a sign-in page have one too.
    sign = at_path(body, check.found_field)
    if sign is MISSING:
        return Look(Found.ERROR, Trouble.NO_FIELD, 200)
    return Look(Found.FOUND, status=200, body=body) if sign else Look(Found.NOT_FOUND, status=200)
