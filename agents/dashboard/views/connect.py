"""Connecting the first agent: a key, a snippet, the client to install and the API's docs."""

import io
import tarfile
from functools import cache

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render as render_template
from django.utils.translation import gettext as _

from agents.access import keys
from agents.access.actor import Actor
from agents.access.roles import Right, Role
from agents.dashboard.visit import Visit, page, public_page
from agents.execution.operations import reading as operations
from agents.execution.tasks import reading as tasks
from agents.memory.reading import visible_records
from agents.threads.reading import list_threads


def first_page(actor: Actor) -> str:
    """The name of a page that shows what agents have written. Empty if they have not."""
    if list_threads(actor).exists() or visible_records(actor).exists():
        return "memories"
    if operations.visible(actor).exists():
        return "operations"
    return "tasks" if tasks.visible(actor).exists() else ""


def render(visit: Visit, secret: str = "") -> HttpResponse:
    may_create = visit.actor.may(Right.ADMINISTER)
    return visit.render(
        "connect/connect.html",
        url=settings.PUBLIC_URL,
        secret=secret,
        needs_first_key=may_create and not keys.list_keys(visit.actor).exists(),
        first_page=first_page(visit.actor),
    )


@page("GET", "POST", needs=Right.OVERSEE)
def connect(visit: Visit) -> HttpResponse:
    if visit.request.method != "POST":
        return render(visit)
    return render(visit, keys.create_key(visit.actor, role=Role.AGENT, name=_("My agent")).secret)


@page("GET", needs=Right.OVERSEE)
def first_write(visit: Visit) -> HttpResponse:
    return visit.render("connect/first_write.html", first_page=first_page(visit.actor))


@page("GET", needs=Right.ADMINISTER)
def clients(visit: Visit) -> HttpResponse:
    return visit.render("settings/clients.html", url=settings.PUBLIC_URL)


@public_page("GET")
def api_docs(request: HttpRequest) -> HttpResponse:
    return render_template(request, "connect/api_docs.html")


@public_page("GET")
def client_archive(request: HttpRequest) -> HttpResponse:
    """The client's source for `pip install URL`, always of the same release as the server."""
    return HttpResponse(_packed_client(), content_type="application/gzip")


@cache
def _packed_client() -> bytes:
    source = settings.ASSETS_DIR / "client"
    package = (source / "src").rglob("*")
    files = [path for path in package if path.suffix in (".py", ".typed")]
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path in sorted([source / "pyproject.toml", source / "README.md", *files]):
            content = path.read_bytes()
            entry = tarfile.TarInfo(f"memoryadmin-client/{path.relative_to(source).as_posix()}")
            entry.size, entry.mtime = len(content), int(path.stat().st_mtime)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()
