"""Showing a new key or link, which happens once."""

from django.http import HttpResponse
from django_htmx.http import trigger_client_event

from agents.access.links import NewLink
from agents.dashboard.visit import Visit


def show_once(
    visit: Visit, *, title: str, intro: str, link: NewLink | None = None, secret: str = ""
) -> HttpResponse:
    response = visit.render(
        "secret.html",
        title=title,
        intro=intro,
        secret=link.url if link else secret,
        expires_at=link.link.expires_at if link else None,
    )
    return trigger_client_event(response, "changed", {"drawer": "stay"})
