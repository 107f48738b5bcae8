from collections.abc import Sequence

from memoryadmin_client._binding import Mode, Resource, endpoint, listing
from memoryadmin_client._calls import Call, get, given, pages, patch, post, segment
from memoryadmin_client.inputs import Id
from memoryadmin_client.models import (
    DeliveryStatus,
    Done,
    EventType,
    Page,
    Webhook,
    WebhookDelivery,
    WebhookWithSecret,
)


class Webhooks(Resource[Mode]):
    @endpoint
    def create(
        self,
        url: str,
        *,
        events: Sequence[EventType],
        label: str | None = None,
        enabled: bool | None = None,
        idempotency_key: str | None = None,
    ) -> Call[WebhookWithSecret]:
        """Have events sent to an address. The answer holds the secret that signs them."""
        body = {"url": url, "events": events, **given(label=label, enabled=enabled)}
        return post("webhooks/", WebhookWithSecret, body, idempotency_key)

    @endpoint
    def get(self, id: Id) -> Call[Webhook]:
        """Read a webhook."""
        return get(f"webhooks/{segment(id)}/", Webhook)

    @listing
    def list(self, *, page_size: int | None = None) -> Call[Page[Webhook]]:
        """The webhooks, without their secrets."""
        return pages("webhooks/", Webhook, page_size)

    @endpoint
    def update(
        self,
        id: Id,
        *,
        url: str | None = None,
        events: Sequence[EventType] | None = None,
        label: str | None = None,
        enabled: bool | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Webhook]:
        """Change, disable or enable a webhook."""
        body = given(url=url, events=events, label=label, enabled=enabled)
        return patch(f"webhooks/{segment(id)}/", Webhook, body, idempotency_key)

    @endpoint
    def remove(self, id: Id, *, idempotency_key: str | None = None) -> Call[Done]:
        """Remove a webhook and its deliveries."""
        return post(f"webhooks/{segment(id)}/remove/", Done, {}, idempotency_key)

    @endpoint
    def rotate_secret(
        self, id: Id, *, idempotency_key: str | None = None
    ) -> Call[WebhookWithSecret]:
        """Replace a webhook's secret. The old one also signs for a day."""
        path = f"webhooks/{segment(id)}/rotate-secret/"
        return post(path, WebhookWithSecret, {}, idempotency_key)

    @endpoint
    def test(self, id: Id, *, idempotency_key: str | None = None) -> Call[WebhookDelivery]:
        """Queue a `webhook.test` delivery, which is tried once."""
        return post(f"webhooks/{segment(id)}/test/", WebhookDelivery, {}, idempotency_key)

    @listing
    def deliveries(
        self, id: Id, *, status: DeliveryStatus | None = None, page_size: int | None = None
    ) -> Call[Page[WebhookDelivery]]:
        """A webhook's deliveries with their tries, newest first."""
        path = f"webhooks/{segment(id)}/deliveries/"
        return pages(path, WebhookDelivery, page_size, status=status)

    @endpoint
    def retry_delivery(
        self, id: Id, *, idempotency_key: str | None = None
    ) -> Call[WebhookDelivery]:
        """Send a delivery again now, under the same `webhook-id`. `id` is the delivery's."""
        return post(f"deliveries/{segment(id)}/retry/", WebhookDelivery, {}, idempotency_key)
