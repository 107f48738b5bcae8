from uuid import UUID

from rest_framework import serializers

from agents.access.events import EventType
from agents.access.rest import Call, Endpoint, route
from agents.access.shapes import Done
from agents.core import limits
from agents.core.fields import BoundedList, BoundedText, Instant, Paging, Shape, Strict
from agents.integrations.webhooks import configuring
from agents.integrations.webhooks.vocabulary import ERROR_LABELS, TYPE_LABELS, DeliveryStatus


def _events(*, required: bool) -> BoundedList:
    choice = serializers.ChoiceField(EventType.values)
    return BoundedList(child=choice, min_length=1, max_length=limits.LIST_ITEMS, required=required)


class WebhookChange(Strict):
    url = BoundedText(max_length=limits.URL_CHARS, required=False)
    events = _events(required=False)
    label = BoundedText(  # type: ignore[assignment]
        max_length=limits.LABEL_CHARS, allow_blank=True, required=False
    )
    enabled = serializers.BooleanField(required=False)


class NewWebhook(WebhookChange):
    url = BoundedText(
        max_length=limits.URL_CHARS, help_text="On a host in `MEMORYADMIN_OUTBOUND_HOSTS`."
    )
    events = _events(required=True)


class Webhook(Shape):
    id = serializers.UUIDField()
    url = serializers.CharField()
    events = serializers.ListField(child=serializers.ChoiceField(EventType.values))
    label = serializers.CharField()  # type: ignore[assignment]
    enabled = serializers.BooleanField()
    gone = serializers.BooleanField(help_text="It was disabled because its receiver answered 410.")
    failing_since = Instant(allow_null=True, help_text="Every try since then has failed.")
    old_secret_expires_at = Instant(allow_null=True)
    created_at = Instant()


class WebhookWithSecret(Shape):
    webhook = Webhook()
    secret = serializers.CharField(help_text="Not shown again.")


class DeliveryTry(Shape):
    at = Instant()
    status = serializers.IntegerField(allow_null=True, help_text="The answer's HTTP status.")
    error = serializers.ChoiceField(list(ERROR_LABELS), allow_null=True)
    duration_ms = serializers.IntegerField()


class WebhookDelivery(Shape):
    id = serializers.UUIDField(help_text="Sent as the `webhook-id` header.")
    webhook_id = serializers.UUIDField()
    type = serializers.ChoiceField(list(TYPE_LABELS))
    target_id = serializers.UUIDField(help_text="Sent as `data.id`.")
    version = serializers.IntegerField(allow_null=True)
    status = serializers.ChoiceField(DeliveryStatus.values)
    try_count = serializers.IntegerField()
    tries = DeliveryTry(many=True, help_text=f"The last {limits.TRIES_KEPT}, oldest first.")
    next_try_at = Instant(allow_null=True, help_text="At the earliest.")
    created_at = Instant()


class DeliveryFilter(Paging):
    status = serializers.ChoiceField(DeliveryStatus.values, required=False)


@Endpoint(Webhook, takes=Paging)
def list_webhooks(call: Call) -> object:
    """List the webhooks."""
    return configuring.list_webhooks(call.actor)


@Endpoint(WebhookWithSecret, takes=NewWebhook, statuses=(201,))
def create_webhook(call: Call) -> object:
    """Have events sent to an address. The answer holds the secret that signs them."""
    return configuring.create_webhook(call.actor, **call.given)


@Endpoint(Webhook)
def get_webhook(call: Call, id: UUID) -> object:
    """Read a webhook."""
    return configuring.get_webhook(call.actor, id)


@Endpoint(Webhook, takes=WebhookChange)
def update_webhook(call: Call, id: UUID) -> object:
    """Change, disable or enable a webhook."""
    return configuring.update_webhook(call.actor, id, **call.given)


@Endpoint(Done)
def remove_webhook(call: Call, id: UUID) -> object:
    """Remove a webhook and its deliveries."""
    configuring.remove_webhook(call.actor, id)
    return {"id": id}


@Endpoint(WebhookWithSecret)
def rotate_webhook_secret(call: Call, id: UUID) -> object:
    """Replace a webhook's secret. The old one also signs for a day."""
    return configuring.rotate_secret(call.actor, id)


@Endpoint(WebhookDelivery, statuses=(202,))
def test_webhook(call: Call, id: UUID) -> object:
    """Queue a `webhook.test` delivery, which is tried once."""
    return configuring.send_test(call.actor, id)


@Endpoint(WebhookDelivery, takes=DeliveryFilter)
def list_deliveries(call: Call, id: UUID) -> object:
    """List a webhook's deliveries with their tries, newest first."""
    return configuring.list_deliveries(call.actor, id, **call.given)


@Endpoint(WebhookDelivery, statuses=(202,))
def retry_delivery(call: Call, id: UUID) -> object:
    """Send a delivery again now, under the same `webhook-id`."""
    return configuring.retry_delivery(call.actor, id)


urlpatterns = [
    route("webhooks/", get=list_webhooks, post=create_webhook),
    route("webhooks/<uuid:id>/", get=get_webhook, patch=update_webhook),
    route("webhooks/<uuid:id>/remove/", post=remove_webhook),
    route("webhooks/<uuid:id>/rotate-secret/", post=rotate_webhook_secret),
    route("webhooks/<uuid:id>/test/", post=test_webhook),
    route("webhooks/<uuid:id>/deliveries/", get=list_deliveries),
    route("deliveries/<uuid:id>/retry/", post=retry_delivery),
]
