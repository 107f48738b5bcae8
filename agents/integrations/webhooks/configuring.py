"""What an admin does with webhooks and their deliveries."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access import audit, locks
from agents.access.actor import Actor
from agents.access.events import EventType
from agents.access.roles import Right
from agents.core import limits, outbound
from agents.core.errors import Conflict, Invalid, NotFound
from agents.core.ids import fingerprint
from agents.integrations.models import Delivery, Webhook
from agents.integrations.webhooks import messages, queueing
from agents.integrations.webhooks.vocabulary import TEST, DeliveryStatus

_WORTH_A_WARNING = timedelta(minutes=5)  # of failing


@dataclass(frozen=True)
class WithSecret:
    webhook: Webhook
    secret: str


def list_webhooks(actor: Actor) -> QuerySet[Webhook]:
    actor.require(Right.ADMINISTER)
    return Webhook.objects.filter(workspace_id=actor.workspace_id).order_by("id")


def get_webhook(actor: Actor, webhook_id: UUID) -> Webhook:
    if webhook := list_webhooks(actor).filter(id=webhook_id).first():
        return webhook
    raise NotFound


def count_failing(actor: Actor) -> int:
    """For whoever counts on being paged, admin or not. It shows no address."""
    actor.require(Right.OVERSEE)
    keeps_failing = Q(enabled=True, failing_since__lt=timezone.now() - _WORTH_A_WARNING)
    webhooks = Webhook.objects.filter(workspace_id=actor.workspace_id)
    return webhooks.filter(keeps_failing | Q(gone=True)).count()


@transaction.atomic
def create_webhook(
    actor: Actor, *, url: str, events: Sequence[str], label: str = "", enabled: bool = True
) -> WithSecret:
    webhooks = list_webhooks(actor)
    outbound.require_allowed(url)
    locks.lock_names(fingerprint("webhooks", actor.workspace_id))
    if webhooks.count() >= limits.WEBHOOKS_PER_WORKSPACE:
        detail = _("A workspace may have %(limit)d webhooks.")
        raise Conflict(detail % {"limit": limits.WEBHOOKS_PER_WORKSPACE}, code="limit_reached")
    webhook = Webhook(
        workspace_id=actor.workspace_id,
        url=url,
        events=_known(events),
        label=label,
        enabled=enabled,
    )
    secret = messages.give_new_secret(webhook)
    webhook.save(force_insert=True)
    audit.log(actor, "webhook.create", webhook.id)
    return WithSecret(webhook, secret)


@transaction.atomic
def update_webhook(
    actor: Actor,
    webhook_id: UUID,
    *,
    url: str | None = None,
    events: Sequence[str] | None = None,
    label: str | None = None,
    enabled: bool | None = None,
) -> Webhook:
    """What is left out stays. Deliveries that are waiting go to the new address."""
    webhook = _locked(actor, webhook_id)
    if url is not None and url != webhook.url:
        outbound.require_allowed(url)
        webhook.url = url
        _start_afresh(webhook)
    if enabled is not None and enabled != webhook.enabled:
        webhook.enabled = enabled
        _start_afresh(webhook)
    if events is not None:
        webhook.events = _known(events)
    if label is not None:
        webhook.label = label
    webhook.gone = webhook.gone and enabled is None
    webhook.save()
    audit.log(actor, "webhook.update", webhook.id)
    return webhook


@transaction.atomic
def remove_webhook(actor: Actor, webhook_id: UUID) -> None:
    _locked(actor, webhook_id).delete()
    audit.log(actor, "webhook.remove", webhook_id)


@transaction.atomic
def rotate_secret(actor: Actor, webhook_id: UUID) -> WithSecret:
    """The secret that is replaced signs too for a while, so the receiver can change at leisure."""
    webhook = _locked(actor, webhook_id)
    webhook.sealed_old_secret = webhook.sealed_secret
    webhook.old_secret_expires_at = timezone.now() + limits.OLD_SECRET_LIFETIME
    secret = messages.give_new_secret(webhook)
    webhook.save()
    audit.log(actor, "webhook.rotate_secret", webhook.id)
    return WithSecret(webhook, secret)


@transaction.atomic
def send_test(actor: Actor, webhook_id: UUID) -> Delivery:
    webhook = _locked(actor, webhook_id)
    _send_at_once(webhook)
    delivery = queueing.new_delivery(webhook, TEST, webhook.id, None, timezone.now())
    delivery.save(force_insert=True)
    audit.log(actor, "webhook.test", webhook.id)
    return delivery


def list_deliveries(actor: Actor, webhook_id: UUID, *, status: str = "") -> QuerySet[Delivery]:
    """Newest first."""
    deliveries = get_webhook(actor, webhook_id).deliveries.order_by("-id")
    return deliveries.filter(status=status) if status else deliveries


@transaction.atomic
def retry_delivery(actor: Actor, delivery_id: UUID) -> Delivery:
    """Send it now, under the same `webhook-id`, whether it is waiting, given up or delivered."""
    webhook = list_webhooks(actor).filter(deliveries=delivery_id).first()
    if webhook is None:
        raise NotFound
    _send_at_once(_locked(actor, webhook.id))
    deliveries = webhook.deliveries.filter(id=delivery_id)
    if not deliveries.update(status=DeliveryStatus.PENDING, next_try_at=timezone.now()):
        raise NotFound
    audit.log(actor, "webhook.retry", webhook.id)
    return deliveries.get()


def _locked(actor: Actor, webhook_id: UUID) -> Webhook:
    if webhook := list_webhooks(actor).select_for_update().filter(id=webhook_id).first():
        return webhook
    raise NotFound


def _known(events: Sequence[str]) -> list[str]:
    if not events or set(events) - set(EventType.values):
        detail = _("Choose one or more of these events: %(events)s.")
        raise Invalid(detail % {"events": ", ".join(EventType.values)}, field="events")
    return [type for type in EventType.values if type in events]


def _start_afresh(webhook: Webhook) -> None:
    webhook.failing_since, webhook.failures, webhook.paused_until = None, 0, timezone.now()


def _send_at_once(webhook: Webhook) -> None:
    if not webhook.enabled:
        raise Conflict(_("This webhook is disabled. Enable it first."), code="webhook_disabled")
    webhook.paused_until = timezone.now()
    webhook.save(update_fields=["paused_until"])
    queueing.wake(webhook)
