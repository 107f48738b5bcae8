"""A delivery as an HTTP request, signed as the Standard Webhooks specification says."""

import base64
import json
from contextlib import suppress
from datetime import datetime
from secrets import token_bytes

import standardwebhooks
from cryptography.fernet import InvalidToken
from django.conf import settings

from agents.access.events import EventType
from agents.access.secrets import seal
from agents.core import outbound
from agents.integrations.models import Delivery, Webhook

_PAGES = {
    "operation": "/operations/{id}/",
    "task": "/tasks/{id}/",
    "dispute": "/review/?queue=disputes",
    "memory": "/memories/{id}/",
    EventType.MEMORY_ERASED: "/memories/",
    "webhook": "/settings/webhooks/{id}/",
}


def give_new_secret(webhook: Webhook) -> str:
    secret = "whsec_" + base64.b64encode(token_bytes(32)).decode()
    webhook.sealed_secret = seal("webhook", webhook.id).encrypt(secret.encode())
    return secret


def secrets_of(webhook: Webhook, now: datetime) -> list[str]:
    """Those that sign now. One that was sealed under another secret key is left out."""
    sealed = [webhook.sealed_secret]
    if webhook.old_secret_expires_at and webhook.old_secret_expires_at > now:
        sealed.append(webhook.sealed_old_secret)
    secrets = []
    for token in sealed:
        with suppress(InvalidToken):
            secrets.append(seal("webhook", webhook.id).decrypt(bytes(token)).decode())
    return secrets


def page_of(delivery: Delivery) -> str:
    """Where the dashboard shows what the delivery is about."""
    pattern = _PAGES.get(delivery.type) or _PAGES[delivery.type.partition(".")[0]]
    return pattern.format(id=delivery.target_id)


def _link_to(delivery: Delivery) -> str:
    """It names the workspace, since whoever follows it may have another one open."""
    page = page_of(delivery)
    joint = "&" if "?" in page else "?"
    return f"{settings.PUBLIC_URL}{page}{joint}workspace={delivery.workspace_id}"


def request_for(
    delivery: Delivery, url: str, secrets: list[str], now: datetime
) -> outbound.Request:
    payload = {
        "type": delivery.type,
        "timestamp": delivery.created_at.isoformat().replace("+00:00", "Z"),
        "data": {
            "id": str(delivery.target_id),
            "version": delivery.version,
            "workspace_id": str(delivery.workspace_id),
            "url": _link_to(delivery),
        },
    }
    id, body = str(delivery.id), json.dumps(payload, separators=(",", ":"))
    signatures = (standardwebhooks.Webhook(secret).sign(id, now, body) for secret in secrets)
    headers = {
        "Content-Type": "application/json",
        "webhook-id": id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    return outbound.Request("POST", url, headers, body.encode(), reads_body=False)
