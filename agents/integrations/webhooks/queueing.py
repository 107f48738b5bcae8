"""From an event to its deliveries, and from those to a job for each webhook."""

import threading
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agents.access.events import Event
from agents.core import limits
from agents.integrations.models import Delivery, Webhook
from agents.integrations.webhooks.vocabulary import URGENT, DeliveryStatus
from agents.jobs.models import UNFINISHED, Job, Status
from agents.jobs.queue import enqueue

JOB = "webhook"
_BURST_SECONDS = 0.5
_REST_AFTER_FAILED_JOB = timedelta(hours=1)
_SWEEP_SIZE = 200
_TIDY_SIZE = 50_000


class _PendingWakes(threading.local):
    """Lets one wake-up serve a transaction that publishes a thousand times."""

    def __init__(self) -> None:
        self.delays: dict[UUID, float] = {}


_pending_wakes = _PendingWakes()


def record(workspace_id: UUID, events: list[Event]) -> None:
    """Runs in the transaction of the cause, so both are stored or neither."""
    now = timezone.now()
    webhooks = Webhook.objects.filter(workspace_id=workspace_id, enabled=True)
    for webhook in webhooks.only("workspace_id", "events", "paused_until"):
        deliveries = [
            new_delivery(webhook, event.type, event.id, event.version, now)
            for event in events
            if event.type in webhook.events
        ]
        Delivery.objects.bulk_create(deliveries, batch_size=1_000)
        if deliveries and webhook.paused_until <= now:
            wake(webhook, delay=0 if any(d.urgent for d in deliveries) else _BURST_SECONDS)


def new_delivery(
    webhook: Webhook, type: str, target_id: UUID, version: int | None, now: datetime
) -> Delivery:
    return Delivery(
        workspace_id=webhook.workspace_id,
        webhook=webhook,
        type=type,
        target_id=target_id,
        version=version,
        urgent=type in URGENT,
        created_at=now,
        next_try_at=now,
    )


def wake(webhook: Webhook, *, delay: float = 0) -> None:
    """After the commit, or every writer in the workspace would wait for the one job's row.

    If the process dies in between, the sweep finds the deliveries.
    """

    def enqueue_once() -> None:
        if webhook.id in delays:
            _enqueue(webhook, delays.pop(webhook.id))

    delays = _pending_wakes.delays
    delays[webhook.id] = min(delay, delays.get(webhook.id, delay))
    transaction.on_commit(enqueue_once, robust=True)


def ready(now: datetime) -> QuerySet[Webhook]:
    """Those that have something to send, and may send it."""
    due = Delivery.objects.filter(webhook=OuterRef("id"), next_try_at__lte=now)
    return Webhook.objects.filter(
        Exists(due), enabled=True, paused_until__lte=now, claimed_until__lte=now
    )


def queue_due() -> None:
    now = timezone.now()
    # A job that has failed waits in the Inbox. Another so soon would only join it there.
    just_failed = Q(status=Status.FAILED, finished_at__gt=now - _REST_AFTER_FAILED_JOB)
    has_job = Job.objects.filter(
        Q(status__in=UNFINISHED) | just_failed, kind=JOB, target_id=OuterRef("id")
    )
    for webhook in ready(now).filter(~Exists(has_job)).order_by("claimed_until")[:_SWEEP_SIZE]:
        _enqueue(webhook)


def give_up_overdue() -> None:
    """What never got its turn. If only the worker was away, it is still sent, however late."""
    long_ago = timezone.now() - limits.DELIVERY_WAIT
    hopeless = Webhook.objects.filter(Q(enabled=False) | Q(failing_since__lt=long_ago))
    overdue = Delivery.objects.filter(webhook__in=hopeless, next_try_at__lt=long_ago)
    overdue.filter(id__in=overdue.values("id")[:_TIDY_SIZE]).update(
        status=DeliveryStatus.FAILED, next_try_at=None
    )


def delete_old() -> None:
    old = Delivery.objects.filter(created_at__lt=timezone.now() - limits.DELIVERY_LIFETIME)
    Delivery.objects.filter(id__in=old.values("id")[:_TIDY_SIZE]).delete()


@transaction.atomic
def _enqueue(webhook: Webhook, delay: float = 0) -> None:
    enqueue(webhook.workspace_id, JOB, webhook.id, delay=delay)
