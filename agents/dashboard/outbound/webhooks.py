"""An admin's pages for webhooks and their deliveries."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.conf import settings
from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access.roles import Right
from agents.core.paging import paginate
from agents.dashboard.outbound.forms import DeliveryFilter, WebhookForm
from agents.dashboard.outbound.showing import show_form
from agents.dashboard.views.secrets import show_once
from agents.dashboard.visit import Visit, page
from agents.integrations.models import Delivery, Webhook
from agents.integrations.webhooks import configuring, messages
from agents.integrations.webhooks.vocabulary import ERROR_LABELS, TEST, TYPE_LABELS, DeliveryStatus

_LOG_PAGE = 30


@dataclass(frozen=True)
class TryLine:
    at: datetime
    status: int | None
    problem: str
    duration_ms: int


@dataclass(frozen=True)
class DeliveryLine:
    delivery: Delivery
    what: str
    url: str
    tries: list[TryLine]  # newest first
    waits_until: datetime | None  # None if it is not waiting, or is about to be sent


@page("GET")
def webhook_list(visit: Visit) -> HttpResponse:
    webhooks = configuring.list_webhooks(visit.actor)
    return visit.render("settings/webhooks.html", webhooks=webhooks, hosts=settings.OUTBOUND_HOSTS)


@page("GET")
def webhook(visit: Visit, id: UUID) -> HttpResponse:
    found = configuring.get_webhook(visit.actor, id)
    given = DeliveryFilter(visit.request.GET).checked()
    deliveries = configuring.list_deliveries(visit.actor, id, status=given["status"])
    log = paginate(deliveries, cursor=given["cursor"], size=_LOG_PAGE)
    now = timezone.now()
    lines = [_line(found, delivery, now) for delivery in log.items]
    is_due = any(line.delivery.next_try_at and not line.waits_until for line in lines)
    return visit.render(
        "settings/webhook.html",
        webhook=found,
        events=[TYPE_LABELS[type] for type in found.events],
        failure=_last_failure(visit, found, now) if found.failing_since else None,
        page=log,
        lines=lines,
        is_sending=found.enabled and is_due,
        only=given["status"],
        statuses=DeliveryStatus.choices,
        now=now,
    )


@page("GET", "POST", needs=Right.ADMINISTER)
def create(visit: Visit) -> HttpResponse:
    def save(given: dict[str, Any]) -> HttpResponse:
        return _show_secret(visit, configuring.create_webhook(visit.actor, **given).secret)

    form = WebhookForm.of(visit.request)
    return form.submit(save) or show_form(visit, form, _("New webhook"), _("Add the webhook"))


@page("GET", "POST")
def edit(visit: Visit, id: UUID) -> HttpResponse:
    def save(given: dict[str, Any]) -> HttpResponse:
        configuring.update_webhook(visit.actor, id, **given)
        return _done(visit, _("Saved."), id)

    found = configuring.get_webhook(visit.actor, id)
    initial = {"url": found.url, "label": found.label, "events": found.events}
    form = WebhookForm.of(visit.request, initial=initial)
    return form.submit(save) or show_form(visit, form, found.name, _("Save"))


@page("POST")
def enable(visit: Visit, id: UUID) -> HttpResponse:
    configuring.update_webhook(visit.actor, id, enabled=True)
    return _done(visit, _("The webhook is enabled."), id)


@page("POST")
def disable(visit: Visit, id: UUID) -> HttpResponse:
    configuring.update_webhook(visit.actor, id, enabled=False)
    return _done(visit, _("The webhook is disabled."), id)


@page("POST")
def send_test(visit: Visit, id: UUID) -> HttpResponse:
    configuring.send_test(visit.actor, id)
    return _done(visit, _("It is on its way. The result will be in the log."), id)


@page("POST")
def rotate(visit: Visit, id: UUID) -> HttpResponse:
    return _show_secret(visit, configuring.rotate_secret(visit.actor, id).secret)


@page("POST")
def remove(visit: Visit, id: UUID) -> HttpResponse:
    configuring.remove_webhook(visit.actor, id)
    return visit.go(_("The webhook is removed."), to=reverse("webhooks"))


@page("POST")
def retry(visit: Visit, id: UUID) -> HttpResponse:
    delivery = configuring.retry_delivery(visit.actor, id)
    return _done(visit, _("It is on its way. The result will be in the log."), delivery.webhook_id)


def _done(visit: Visit, text: str, webhook_id: UUID) -> HttpResponse:
    return visit.done(text, to=reverse("webhook", args=[webhook_id]))


def _show_secret(visit: Visit, secret: str) -> HttpResponse:
    intro = _("The receiver checks each message with it, using any Standard Webhooks library.")
    return show_once(visit, title=_("The webhook's secret"), intro=intro, secret=secret)


def _last_failure(visit: Visit, webhook: Webhook, now: datetime) -> TryLine | None:
    """Shown above the log, where it may lie behind thousands of untried deliveries."""
    tried = configuring.list_deliveries(visit.actor, webhook.id).filter(try_count__gt=0)
    delivery = tried.exclude(status=DeliveryStatus.DELIVERED).first()
    return _line(webhook, delivery, now).tries[0] if delivery else None


def _line(webhook: Webhook, delivery: Delivery, now: datetime) -> DeliveryLine:
    tries = [
        TryLine(
            datetime.fromisoformat(made["at"]),
            made["status"],
            str(ERROR_LABELS.get(made["error"], "")),
            made["duration_ms"],
        )
        for made in reversed(delivery.tries)
    ]
    earliest = delivery.next_try_at and max(delivery.next_try_at, webhook.paused_until)
    return DeliveryLine(
        delivery,
        what=str(TYPE_LABELS[delivery.type]),
        url="" if delivery.type == TEST else messages.page_of(delivery),
        tries=tries,
        waits_until=earliest if earliest and earliest > now and webhook.enabled else None,
    )
