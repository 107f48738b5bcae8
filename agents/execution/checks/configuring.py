"""The checks that an admin sets, one for each action or kind of external object."""

import json
import re
from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from agents.access import audit, locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.access.secrets import seal
from agents.core import limits
from agents.core.errors import Conflict, Invalid, NotFound
from agents.core.ids import fingerprint
from agents.execution.checks import addresses
from agents.execution.models import Check, Operation
from agents.execution.vocabulary import Outcome

_HEADER_NAME = re.compile(rf"[A-Za-z0-9_-]{{1,{limits.LABEL_CHARS}}}")
_HEADER_VALUE = re.compile(r"[!-~]([ -~]*[!-~])?")
_SET_BY_THE_CONNECTION = {"host", "content-length", "transfer-encoding", "accept-encoding"}


def list_checks(actor: Actor) -> QuerySet[Check]:
    actor.require(Right.ADMINISTER)
    return Check.objects.filter(workspace_id=actor.workspace_id).order_by("id")


def get_check(actor: Actor, check_id: UUID) -> Check:
    if check := list_checks(actor).filter(id=check_id).first():
        return check
    raise NotFound


def check_for(operation: Operation) -> Check | None:
    return Check.objects.filter(
        workspace_id=operation.workspace_id, action=operation.action
    ).first()


@transaction.atomic
def create_check(actor: Actor, *, action: str, found_field: str = "id", **fields: Any) -> Check:
    checks = _locked(actor)
    if checks.filter(action=action).exists():
        raise Conflict(_("This action has a check already."), field="action", code="check_exists")
    if checks.count() >= limits.CHECKS_PER_WORKSPACE:
        detail = _("A workspace may have %(limit)d checks.")
        raise Conflict(detail % {"limit": limits.CHECKS_PER_WORKSPACE}, code="limit_reached")
    check = Check(workspace_id=actor.workspace_id, action=action, found_field=found_field)
    _save(check, **{"headers": {}} | fields)
    audit.log(actor, "check.create", check.id)
    return check


@transaction.atomic
def update_check(actor: Actor, check_id: UUID, **fields: Any) -> Check:
    """Fields that are left out stay. `headers` replaces them all."""
    _locked(actor)
    check = get_check(actor, check_id)
    _save(check, **fields)
    audit.log(actor, "check.update", check.id)
    return check


@transaction.atomic
def remove_check(actor: Actor, check_id: UUID) -> None:
    _locked(actor)
    get_check(actor, check_id).delete()
    audit.log(actor, "check.remove", check_id)


def headers_of(check: Check) -> dict[str, str]:
    return dict(json.loads(seal("check", check.id).decrypt(bytes(check.sealed_headers))))


def _locked(actor: Actor) -> QuerySet[Check]:
    checks = list_checks(actor)
    locks.join_writers(actor.workspace_id)
    locks.lock_names(fingerprint("checks", actor.workspace_id))
    return checks


def _save(check: Check, *, headers: Mapping[str, str] | None = None, **fields: Any) -> None:
    for name, value in fields.items():
        setattr(check, name, value)
    if headers is not None:
        _require_valid(headers)
        check.header_names = list(headers)
        check.sealed_headers = seal("check", check.id).encrypt(json.dumps(headers).encode())
    addresses.require_valid(check.url)
    check.save()
    # Operations that are unknown already are checked too.
    Operation.objects.filter(
        workspace_id=check.workspace_id, action=check.action, outcome=Outcome.UNKNOWN
    ).update(next_check_at=Now(), check_count=0)


def _require_valid(headers: Mapping[str, str]) -> None:
    if len(headers) > limits.CHECK_HEADERS:
        detail = _("A check may have %(limit)d headers.")
        raise Invalid(detail % {"limit": limits.CHECK_HEADERS}, field="headers")
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name) or name.lower() in _SET_BY_THE_CONNECTION:
            detail = _("“%(name)s” is not a header that a check can set.")
            raise Invalid(detail % {"name": name[: limits.LABEL_CHARS]}, field="headers")
        if len(value) > limits.CHECK_HEADER_CHARS or not _HEADER_VALUE.fullmatch(value):
            detail = _("The value of %(name)s must be 1 to %(limit)d characters of plain ASCII.")
            values = {"name": name, "limit": limits.CHECK_HEADER_CHARS}
            raise Invalid(detail % values, field="headers")
