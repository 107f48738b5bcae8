from datetime import datetime
from typing import Literal

from pydantic import Field

from memoryadmin_client.models._base import Model

EventType = (
    Literal[
        "operation.unknown",
        "operation.conflict",
        "operation.settled",
        "operation.decided",
        "task.needs_person",
        "task.answered",
        "task.finished",
        "dispute.opened",
        "dispute.closed",
        "memory.changed",
        "memory.erased",
    ]
    | str
)
DeliveryStatus = Literal["pending", "delivered", "failed"] | str


class Webhook(Model):
    id: str
    url: str
    events: list[EventType]
    label: str
    enabled: bool
    gone: bool
    failing_since: datetime | None
    old_secret_expires_at: datetime | None
    created_at: datetime


class WebhookWithSecret(Model):
    webhook: Webhook
    secret: str = Field(repr=False)
    """Not shown again."""


class DeliveryTry(Model):
    at: datetime
    status: int | None
    error: str | None
    duration_ms: int


class WebhookDelivery(Model):
    id: str
    webhook_id: str
    type: EventType
    target_id: str
    version: int | None
    status: DeliveryStatus
    try_count: int
    tries: list[DeliveryTry]
    next_try_at: datetime | None
    created_at: datetime
