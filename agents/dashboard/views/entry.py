"""Getting in and out: passwords, links, and the choice of language and workspace."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from agents.access import accounts, links, people, recovery
from agents.access.models import Link, Purpose, User
from agents.access.workspaces import workspaces_of
from agents.core.errors import NotFound
from agents.dashboard.forms import access as forms
from agents.dashboard.visit import (
    REVIEW_LINK_KEY,
    Visit,
    become,
    page,
    public_page,
    signed_in_user,
)


@public_page("GET", "POST")
def sign_in(request: HttpRequest) -> HttpResponse:
    def enter(given: dict[str, Any]) -> HttpResponse:
        _log_in(request, accounts.sign_in(**given, address=_address(request)))
        return _onward(request)

    form = forms.SignInForm.of(request)
    return form.submit(enter) or render(
        request, "entry/signin.html", {"form": form}, status=form.http_status
    )


@public_page("POST")
def sign_out(request: HttpRequest) -> HttpResponse:
    """Someone who tried a review link while signed in goes back to their own account."""
    if request.session.get(REVIEW_LINK_KEY) and signed_in_user(request):
        become(request)
        return redirect("home")
    auth.logout(request)
    return redirect("signin")


@public_page("GET", "POST")
def forgot_password(request: HttpRequest) -> HttpResponse:
    def mail(given: dict[str, Any]) -> HttpResponse:
        recovery.mail_reset_link(**given, address=_address(request))
        return render(request, "entry/forgot.html", {"sent": True})

    if not settings.EMAIL_URL:
        return render(request, "entry/forgot.html")
    form = forms.EmailForm.of(request)
    return form.submit(mail) or render(
        request, "entry/forgot.html", {"form": form}, status=form.http_status
    )


@public_page("GET", "POST")
def open_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST spends a link, so a chat app that fetches its preview does not."""
    visiting = request.session.get(REVIEW_LINK_KEY)
    if visiting and links.is_secret_of(visiting, secret):
        return redirect("me")  # On a phone, tapping the link again is how one comes back.
    link = links.find_unused(secret)
    if link.purpose == Purpose.INVITATION:
        return _invitation(request, link)
    if link.purpose == Purpose.RESET:
        return _reset(request, link)
    if request.method != "POST":
        # Changing who a signed-in browser is takes a click; otherwise the page goes on by itself.
        user = signed_in_user(request)
        is_anyone_else = request.session.get(REVIEW_LINK_KEY) or (user and user != link.user)
        return render(request, "entry/link.html", {"link": link, "ask": is_anyone_else})
    if link.purpose == Purpose.REVIEW:
        links.start_review(link)
        request.session.cycle_key()
        become(request, review_link_id=link.id)
        return redirect("me")
    _log_in(request, accounts.sign_in_by_link(link), link.workspace_id)
    return redirect("home")


@page("POST")
def switch_workspace(visit: Visit, id: UUID) -> HttpResponse:
    if visit.through_link or not (visit.user and workspaces_of(visit.user).filter(id=id).exists()):
        raise NotFound
    become(visit.request, workspace_id=id)
    return _onward(visit.request)


def _onward(request: HttpRequest) -> HttpResponse:
    target = request.GET.get("next", "")
    is_local = target.startswith("/") and url_has_allowed_host_and_scheme(target, None)
    return redirect(target if is_local else "home")


def _reset(request: HttpRequest, link: Link) -> HttpResponse:
    def set_password(given: dict[str, Any]) -> HttpResponse:
        user = accounts.sign_in_by_link(link, new_password=given["password"])
        _log_in(request, user, link.workspace_id)
        return redirect("home")

    form = forms.NewPasswordForm.of(request)
    context = {"form": form, "title": _("Set a new password"), "link": link}
    return form.submit(set_password) or render(
        request, "entry/password.html", context, status=form.http_status
    )


def _invitation(request: HttpRequest, link: Link) -> HttpResponse:
    has_account = User.objects.filter(email=link.email).exists()

    def join(given: dict[str, Any]) -> HttpResponse:
        if has_account:
            user = accounts.sign_in(email=link.email, **given, address=_address(request))
            people.accept_invitation(link, user=user)
        else:
            user = people.accept_invitation(link, user=None, **given)
        _log_in(request, user, link.workspace_id)
        return redirect("home")

    form = (forms.PasswordForm if has_account else forms.NewAccountForm).of(request)
    title = _("Join “%(workspace)s”") % {"workspace": link.workspace.name}
    context = {"form": form, "title": title, "link": link, "has_account": has_account}
    return form.submit(join) or render(
        request, "entry/password.html", context, status=form.http_status
    )


def _log_in(request: HttpRequest, user: User, workspace_id: UUID | None = None) -> None:
    auth.login(request, user)
    become(request, workspace_id=workspace_id)


def _address(request: HttpRequest) -> str:
    """Behind a proxy: the address that the proxy added. Those before it are the caller's word."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.BEHIND_PROXY else ""
    return forwarded.rpartition(",")[2].strip() or str(request.META.get("REMOTE_ADDR", ""))
