"""A webhook's job: sends what is due, urgent types first, for a few seconds at most.

A delivery changes only once its answer is in, so a worker that dies loses nothing.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from agents.access import audit
from agents.access.actor import Actor
from agents.core import limits, outbound
from agents.integrations.models import Delivery, Webhook
from agents.integrations.webhooks import messages, queueing
from agents.integrations.webhooks.vocabulary import TEST, DeliveryStatus, Trouble
from agents.jobs.kinds import Progress

# The pauses between one delivery's tries, about a day in all.
BACKOFF = [
    timedelta(seconds=5),
    *(timedelta(minutes=m) for m in (1, 5, 30, 60, 120, 240, 480, 480)),
]
# How long a receiver is left alone after it took nothing. Short, since a page may be waiting.
PAUSES = [timedelta(seconds=seconds) for seconds in (5, 15, 30, 60)]
TURN = timedelta(seconds=2)  # after which no further batch starts, and other jobs come first
_CLAIM = TURN + 2 * limits.OUTBOUND_TIME


@dataclass(frozen=True)
class Try:
    at: datetime
    duration: timedelta = timedelta()
    status: int | None = None
    error: str = ""  # a key of ERROR_LABELS
    retry_after: timedelta = timedelta()


def run(workspace_id: UUID, webhook_id: UUID) -> Progress:
    began = timezone.now()
    row = Webhook.objects.filter(id=webhook_id)
    # One receiver gets one worker, however many jobs were queued for it.
    if not row.filter(claimed_until__lte=began).update(claimed_until=began + _CLAIM):
        return Progress.DONE
    try:
        while _send_batch(webhook_id) and timezone.now() < began + TURN:
            pass
    finally:
        row.filter(claimed_until=began + _CLAIM).update(claimed_until=timezone.now())
    has_more = queueing.ready(timezone.now()).filter(id=webhook_id).exists()
    return Progress.MORE if has_more else Progress.DONE


def _send_batch(webhook_id: UUID) -> bool:
    now = timezone.now()
    in_use = Webhook.objects.filter(enabled=True, workspace__erasure_id=None)
    webhook = in_use.filter(id=webhook_id, paused_until__lte=now).first()
    due = Delivery.objects.filter(webhook_id=webhook_id, next_try_at__lte=now)
    # No more than go out together, so that each has the whole time to be answered.
    batch = list(due.order_by("-urgent", "next_try_at")[: outbound.AT_ONCE])
    if webhook is None or not batch:
        return False
    if secrets := messages.secrets_of(webhook, now):
        requests = [messages.request_for(each, webhook.url, secrets, now) for each in batch]
        sent = outbound.send_timed(requests, within=limits.OUTBOUND_TIME)
        tries = [_read(now, *each) for each in sent]
    else:
        tries = [Try(now, error=Trouble.SEALED)] * len(batch)
    _record(webhook, dict(zip((delivery.id for delivery in batch), tries, strict=True)))
    return True


def _read(at: datetime, answer: outbound.Answer | outbound.Failure, duration: timedelta) -> Try:
    if isinstance(answer, outbound.Failure):
        return Try(at, duration, error=answer)
    if 200 <= answer.status < 300:
        return Try(at, duration, answer.status)
    return Try(at, duration, answer.status, Trouble.STATUS, answer.retry_after)


@transaction.atomic
def _record(as_sent: Webhook, tries: dict[UUID, Try]) -> None:
    webhook = Webhook.objects.select_for_update().filter(id=as_sent.id).first()
    if webhook is None:
        return
    now = timezone.now()
    for delivery in Delivery.objects.filter(id__in=tries).select_for_update():
        _note(delivery, tries[delivery.id], now)
    if webhook.url == as_sent.url:  # Otherwise the answers say nothing of today's receiver.
        _judge(webhook, list(tries.values()), now)


def _note(delivery: Delivery, made: Try, now: datetime) -> None:
    entry = {
        "at": made.at.isoformat().replace("+00:00", "Z"),
        "status": made.status,
        "error": made.error or None,
        "duration_ms": round(made.duration / timedelta(milliseconds=1)),
    }
    pauses = [] if delivery.type == TEST else BACKOFF[delivery.try_count :]
    if not made.error:
        delivery.status, delivery.next_try_at = DeliveryStatus.DELIVERED, None
    elif pauses:
        delivery.status = DeliveryStatus.PENDING
        delivery.next_try_at = now + max(pauses[0], made.retry_after)
    else:
        delivery.status, delivery.next_try_at = DeliveryStatus.FAILED, None
    delivery.tries = [*delivery.tries, entry][-limits.TRIES_KEPT :]
    delivery.try_count += 1
    delivery.save(update_fields=["status", "next_try_at", "tries", "try_count"])


def _judge(webhook: Webhook, tries: list[Try], now: datetime) -> None:
    pause = max(made.retry_after for made in tries)
    if all(made.error for made in tries):
        pause = max(pause, PAUSES[min(webhook.failures, len(PAUSES) - 1)])
        webhook.failing_since = webhook.failing_since or now
        webhook.failures += 1
    else:
        webhook.failing_since, webhook.failures = None, 0
    webhook.paused_until = now + pause
    if webhook.enabled and any(made.status == 410 for made in tries):
        webhook.enabled, webhook.gone = False, True
        audit.log(Actor.system(webhook.workspace_id), "webhook.gone", webhook.id)
    webhook.save()
