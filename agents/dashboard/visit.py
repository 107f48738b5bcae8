"""Who is looking at a page, and the ways in which a page answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec
from urllib.parse import unquote, urlencode
from uuid import UUID
from zoneinfo import ZoneInfo

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.middleware.csrf import rotate_token
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.cache import add_never_cache_headers, patch_vary_headers
from django_htmx.http import HttpResponseClientRedirect, retarget, trigger_client_event

from agents.access import links
from agents.access.actor import Actor
from agents.access.models import User, Workspace
from agents.access.rates import Allowance
from agents.access.roles import ActorType, Right
from agents.access.subjects import list_subjects
from agents.access.workspaces import actor_for, get_workspace, workspaces_of
from agents.core import logs
from agents.dashboard import dates, inbox
from agents.dashboard.action_bars import ActionBars
from agents.dashboard.cards import item_of
from agents.dashboard.counting import capped_counts
from agents.dashboard.forms.base import Form
from agents.dashboard.navigation import NavItem, navigation
from agents.execution.operations import reading as operations
from agents.jobs.queue import worker_is_up
from agents.memory.models import Record
from agents.memory.undo import is_undoable

P = ParamSpec("P")
View = Callable[Concatenate[HttpRequest, P], HttpResponse]
VisitView = Callable[Concatenate["Visit", P], HttpResponse]

WORKSPACE_KEY = "workspace"  # in the session
REVIEW_LINK_KEY = "review_link"
TIME_ZONE_COOKIE = "memoryadmin_time_zone"  # set by app.js
DRAWER = "drawer-body"
_SUGGESTIONS = 500


@dataclass(frozen=True)
class Link:
    text: str
    url: str


@dataclass
class Visit:
    request: HttpRequest
    actor: Actor

    @property
    def user(self) -> User | None:
        return signed_in_user(self.request)

    @property
    def through_link(self) -> bool:
        return self.actor.party.type == ActorType.LINK

    @property
    def can(self) -> dict[str, bool]:
        """For templates: `visit.can.erase`."""
        return {right.name.lower(): self.actor.may(right) for right in Right}

    @cached_property
    def workspace(self) -> Workspace:
        return get_workspace(self.actor)

    @cached_property
    def workspaces(self) -> QuerySet[Workspace] | None:
        return workspaces_of(self.user) if self.user and not self.through_link else None

    @cached_property
    def navigation(self) -> dict[str, list[NavItem]]:
        is_counted = "waiting" in vars(self)  # The Inbox and the Overview have counted in full.
        waiting = sum(self.waiting.values()) if is_counted else inbox.badge_count(self.actor)
        return navigation(self.actor, self.request.path, waiting=waiting)

    @cached_property
    def queues(self) -> dict[str, QuerySet[Any]]:
        return inbox.queues(self.actor)

    @cached_property
    def waiting(self) -> dict[str, int]:
        """How much is in each of the Inbox's queues."""
        return capped_counts(self.queues)

    @cached_property
    def subject_names(self) -> list[str]:
        """Suggestions for a field that names a subject."""
        return list(list_subjects(self.actor).values_list("name", flat=True)[:_SUGGESTIONS])

    @cached_property
    def action_names(self) -> list[str]:
        """Suggestions for a field that names an action, from the latest operations."""
        latest = operations.visible(self.actor).values_list("action", flat=True)
        return sorted(set(latest[:_SUGGESTIONS]))

    @cached_property
    def action_bars(self) -> ActionBars:
        return ActionBars(self.request)

    @cached_property
    def worker_is_up(self) -> bool:
        return worker_is_up()

    @property
    def in_drawer(self) -> bool:
        return self.request.headers.get("HX-Target") == DRAWER

    def render(self, template: str, *, status: int = 200, **context: Any) -> HttpResponse:
        """One URL serves a page, or the same content for the drawer."""
        layout = "layouts/drawer.html" if self.in_drawer else "layouts/app.html"
        context |= {"visit": self, "layout": layout}
        return render(self.request, template, context, status=status)

    def render_form(self, form: Form, *, title: str, **context: Any) -> HttpResponse:
        """A page that is one form, again with its errors if it has any."""
        return self.render("form.html", status=form.http_status, form=form, title=title, **context)

    def go(self, text: str, *, to: str) -> HttpResponse:
        """An act succeeded, and another page follows. `text` is stored, so it quotes no content."""
        messages.success(self.request, text)
        return go_to(self.request, to)

    def done(
        self,
        text: str,
        *,
        to: str,
        changed: Sequence[Record] = (),
        receipt: str = "",
        erased: str = "",
        close: bool = False,
        link: Link | None = None,
        offer: Link | None = None,
    ) -> HttpResponse:
        """An act succeeded. With htmx the page refreshes in place; without, it goes to `to`.

        The toast offers Undo for those of the `changed` records that allow it. The drawer steps
        back, unless what it showed before is out of date and it should `close`. A page about
        the `erased` id gives way to the `receipt`. An `offer` is a button that posts to its URL.
        """
        if "HX-Request" not in self.request.headers:
            return self.go(f"{text} {link.text}" if link else text, to=receipt or to)
        undo = [item_of(record) for record in changed if is_undoable(self.actor, record)]
        context = {"text": text, "undo": undo, "receipt": receipt, "follow": link, "offer": offer}
        response = retarget(render(self.request, "partials/toast.html", context), "#toasts")
        drawer = "close" if receipt or close else "back" if self.in_drawer else "reload"
        news = {"drawer": drawer, "ifGone": receipt, "erased": erased}
        return trigger_client_event(response, "changed", news)


def page(*methods: str, needs: Right | None = None) -> Callable[[VisitView[P]], View[P]]:
    """A view for someone who is signed in. `needs` hides a page; use cases guard the acts."""

    def decorate(view: VisitView[P]) -> View[P]:
        @public_page(*methods)
        @wraps(view)
        def wrapper(request: HttpRequest, /, *args: P.args, **kwargs: P.kwargs) -> HttpResponse:
            actor = _actor(request)
            if actor is None:
                return _to_sign_in(request)
            logs.note(workspace_id=actor.workspace_id)
            Allowance.of_visitor(actor.party).spend()
            visit = Visit(request, actor)
            if other := _other_workspace(visit):
                context = {"workspace": other}
                return render(request, "entry/other_workspace.html", context, status=404)
            if needs:
                actor.require(needs)
            return view(visit, *args, **kwargs)

        return wrapper

    return decorate


def public_page(*methods: str) -> Callable[[View[P]], View[P]]:
    def decorate(view: View[P]) -> View[P]:
        @wraps(view)
        def wrapper(request: HttpRequest, /, *args: P.args, **kwargs: P.kwargs) -> HttpResponse:
            if ("GET" if request.method == "HEAD" else request.method) not in methods:
                return HttpResponseNotAllowed(methods)
            with timezone.override(_time_zone(request)):
                response = view(request, *args, **kwargs)
            add_never_cache_headers(response)  # Erased text must not live on in the browser.
            patch_vary_headers(response, ["HX-Request"])
            return response

        return wrapper

    return decorate


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    return HttpResponseClientRedirect(url) if "HX-Request" in request.headers else redirect(url)


def signed_in_user(request: HttpRequest) -> User | None:
    return request.user if request.user.is_authenticated else None


def become(
    request: HttpRequest, *, workspace_id: UUID | None = None, review_link_id: UUID | None = None
) -> None:
    """Change whom the browser acts as, or where. Forms that are open in other tabs stop working.

    They were filled in as someone else, and must not be carried out as this.
    """
    rotate_token(request)
    request.session[REVIEW_LINK_KEY] = review_link_id and str(review_link_id)
    if workspace_id:
        request.session[WORKSPACE_KEY] = str(workspace_id)


def _actor(request: HttpRequest) -> Actor | None:
    """A review link comes first, so that an operator can try one and then return."""
    if link_id := request.session.get(REVIEW_LINK_KEY):
        if reviewer := links.reviewer(link_id):
            return reviewer
        become(request)
        return None
    user = signed_in_user(request)
    if user is None:
        return None
    choices = workspaces_of(user)
    workspace = choices.filter(id__in=[request.session.get(WORKSPACE_KEY)]).first()
    if workspace is None and request.method != "POST" and (workspace := choices.first()):
        become(request, workspace_id=workspace.id)
    return actor_for(user, workspace.id) if workspace else None


def _other_workspace(visit: Visit) -> Workspace | None:
    """The one that a link names, if it is the visitor's own but not open. Only a POST switches."""
    named = visit.request.GET.get("workspace")
    if visit.request.method == "POST" or named in (None, str(visit.actor.workspace_id)):
        return None
    return next((each for each in visit.workspaces or () if str(each.id) == named), None)


def _to_sign_in(request: HttpRequest) -> HttpResponse:
    back = request.get_full_path() if request.method == "GET" else "/"
    if "HX-Request" in request.headers:
        back = "/" + request.headers.get("HX-Current-URL", "").partition("//")[2].partition("/")[2]
    return go_to(request, f"{reverse('signin')}?{urlencode({'next': back})}")


def _time_zone(request: HttpRequest) -> ZoneInfo:
    return dates.zone_named(unquote(request.COOKIES.get(TIME_ZONE_COOKIE, ""))) or ZoneInfo("UTC")
