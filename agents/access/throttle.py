"""Limits on tries. They are counted in PostgreSQL, so they hold while Redis is down."""

import math
from uuid import UUID

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access.models import Throttle
from agents.core import limits
from agents.core.errors import Throttled
from agents.core.ids import keyed_hash


@transaction.atomic
def count_try(kind: str, who: str, *, limit: int) -> None:
    """Count before the try is judged, or parallel guesses would all pass the check."""
    now = timezone.now()
    throttle, _created = Throttle.objects.select_for_update().get_or_create(
        id=_id(kind, who), defaults={"tries": 0, "until": now}
    )
    if throttle.until <= now:
        throttle.tries, throttle.until = 0, now + limits.SIGNIN_WINDOW
    if throttle.tries >= limit:
        seconds = math.ceil((throttle.until - now).total_seconds())
        detail = _("Too many tries. Wait %(minutes)d min and try again.")
        raise Throttled(detail % {"minutes": math.ceil(seconds / 60)}, retry_after=seconds)
    throttle.tries += 1
    throttle.save()


def forgive_one(kind: str, who: str) -> None:
    Throttle.objects.filter(id=_id(kind, who), tries__gt=0).update(tries=F("tries") - 1)


def forgive_all(kind: str, who: str) -> None:
    Throttle.objects.filter(id=_id(kind, who)).delete()


def _id(kind: str, who: str) -> UUID:
    return keyed_hash("throttle", kind, who)
