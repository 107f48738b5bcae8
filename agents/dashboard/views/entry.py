"""Getting in and out: passwords, links, and the choice of language and workspace."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _

from agents.access import accounts, links, people, recovery
from agents.access.models import Link, Purpose, User
from agents.access.workspaces import workspaces_of
from agents.core.errors import NotFound, Refusal
from agents.core.proxy import client_address
from agents.core.responses import with_retry_after
from agents.dashboard.forms import access as forms
from agents.dashboard.forms.base import Form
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
        log_in(request, accounts.sign_in(**given, address=client_address(request)))
        return redirect(next_page(request))

    form = forms.SignInForm.of(request)
    return form.submit(enter) or _show(request, "entry/signin.html", form)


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
        recovery.mail_reset_link(**given, address=client_address(request))
        return render(request, "entry/forgot.html", {"sent": True})

    if not settings.EMAIL_URL:
        return render(request, "entry/forgot.html")
    form = forms.EmailForm.of(request)
    return form.submit(mail) or _show(request, "entry/forgot.html", form)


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
    log_in(request, accounts.sign_in_by_link(link), link.workspace_id)
    return redirect("home")


@page("POST")
def switch_workspace(visit: Visit, id: UUID) -> HttpResponse:
    if visit.through_link or not (visit.user and workspaces_of(visit.user).filter(id=id).exists()):
        raise NotFound
    become(visit.request, workspace_id=id)
    return redirect(next_page(visit.request))


def refused(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    """The sign-in page, saying why another way in failed."""
    form = forms.SignInForm()
    form.refusal, form.http_status = refusal, refusal.status
    return _show(request, "entry/signin.html", form, problem=refusal.detail)


def log_in(request: HttpRequest, user: User, workspace_id: UUID | None = None) -> None:
    auth.login(request, user)
    become(request, workspace_id=workspace_id)


def next_page(request: HttpRequest) -> str:
    target = request.GET.get("next", "")
    is_local = target.startswith("/") and url_has_allowed_host_and_scheme(target, None)
    return target if is_local else reverse("home")


def _reset(request: HttpRequest, link: Link) -> HttpResponse:
    def set_password(given: dict[str, Any]) -> HttpResponse:
        user = accounts.sign_in_by_link(link, new_password=given["password"])
        log_in(request, user, link.workspace_id)
        return redirect("home")

    form = forms.NewPasswordForm.of(request)
    return form.submit(set_password) or _show(
        request, "entry/password.html", form, title=_("Set a new password"), link=link
    )


def _invitation(request: HttpRequest, link: Link) -> HttpResponse:
    has_account = User.objects.filter(email=link.email).exists()

    def join(given: dict[str, Any]) -> HttpResponse:
        if has_account:
            user = accounts.sign_in(email=link.email, **given, address=client_address(request))
            people.accept_invitation(link, user=user)
        else:
            user = people.accept_invitation(link, user=None, **given)
        log_in(request, user, link.workspace_id)
        return redirect("home")

    form = (forms.PasswordForm if has_account else forms.NewAccountForm).of(request)
    title = _("Join “%(workspace)s”") % {"workspace": link.workspace.name}
    return form.submit(join) or _show(
        request, "entry/password.html", form, title=title, link=link, has_account=has_account
    )


def _show(request: HttpRequest, template: str, form: Form, **context: Any) -> HttpResponse:
    context |= {"form": form, "provider": settings.OIDC and settings.OIDC.label}
    response = render(request, template, context, status=form.http_status)
    return with_retry_after(response, form.refusal)
