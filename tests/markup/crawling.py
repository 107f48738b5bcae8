"""Goes wherever the pages lead, and reads each answer for marks."""

import io
import zipfile
from collections import Counter, deque
from copy import deepcopy
from functools import partial
from urllib.parse import parse_qsl, urldefrag, urljoin, urlsplit

from django.conf import settings
from django.db import transaction
from django.urls import Resolver404, resolve

from tests.markup.marks import Page, mark
from tests.markup.planting import most_that_is_accepted

_DRAWER = "drawer-body"
_SESSION = settings.SESSION_COOKIE_NAME


class Crawl:
    """`asked` has the routes that were asked, as `tests.access.routes.PAGES` names them."""

    def __init__(self):
        self.faults, self.shown, self.asked = set(), set(), set()
        self.forms = {}  # one of each kind, with who was given it and where
        self._visits = Counter()

    def ask(self, visitor, method, url, data=None, *, into=""):
        """The status and the page of the answer, or of where that sends the browser."""
        headers = {"HX-Request": "true", "HX-Target": into} if into else {}
        send = visitor.get if method == "GET" else visitor.post
        response = send(url, data, headers=headers)
        name = f"{method} {route_of(url)}"
        self.asked.add(name)
        is_page = response.get("Content-Type", "").startswith("text/html")
        if is_page and response.streaming:
            self.faults.add(f"{name}: a file is served as a page")
        content = response.getvalue()
        page = Page(content.decode() if is_page else _pages_in_zip(content))
        self.faults |= {f"{name}: {fault}" for fault in page.faults}
        self.shown |= page.shown
        onward = response.get("HX-Redirect") or response.get("Location")
        if onward and not onward.startswith(("/", "?")):
            self.faults.add(f"{name}: sends the browser to {onward}")
        elif onward and onward.startswith("/signin/?") and visitor.cookies.get(_SESSION):
            self.faults.add(f"{name}: the visitor is no longer signed in")
        elif onward:
            page = self.ask(visitor, "GET", urljoin(url, onward))[1]
        return response.status_code, page

    def follow_links(self, visitor, starts):
        """Every thing's own page, and one of each other kind, also as a drawer."""
        waiting, asked = deque(starts), set(starts)
        for url in starts:
            self._is_worth_a_visit(visitor, url)  # Counts it, so that no link leads there again.
        while waiting:
            url = waiting.popleft()
            _, page = self.ask(visitor, "GET", url)
            self._note_forms(visitor, url, page)
            if self._is_first("drawer", id(visitor), route_of(url)):
                self._note_forms(visitor, url, self.ask(visitor, "GET", url, into=_DRAWER)[1])
            for link in (urldefrag(urljoin(url, link)).url for link in page.links):
                if link not in asked and self._is_worth_a_visit(visitor, link):
                    asked.add(link)
                    waiting.append(link)

    def fill_in_forms(self, marks, *, undone):
        """What a form stores is kept, unless its route is among `undone`."""
        for (route, *_), (visitor, source, form) in self.forms.items():
            url = urljoin(source, form.action)
            if form.method == "GET":
                for asked in (form.values | {name: mark("asked")} for name in form.values):
                    self.ask(visitor, "GET", urlsplit(url).path, asked)
                continue
            choices = {name: [marks.new(f"/{route} {name}")] for name in form.texts}
            send = partial(self.try_out, visitor, "POST", url, into=form.target)
            # A choice or a hidden field is quoted back when it is wrong.
            send({name: mark("wrong") for name in form.values})
            sent = most_that_is_accepted(send, self._afresh(visitor, source, form), choices)
            if route not in undone:
                self.ask(visitor, "POST", url, sent)

    def try_out(self, visitor, method, url, data, **options):
        """Whether it is accepted. Nothing of it stays."""
        cookies = deepcopy(visitor.cookies)
        with transaction.atomic():
            status, _ = self.ask(visitor, method, url, data, **options)
            transaction.set_rollback(True)
        visitor.cookies = cookies
        return status < 400

    def _afresh(self, visitor, source, form):
        """Its values, with the versions that other forms have changed since."""
        forms = self.ask(visitor, "GET", source)[1].forms
        alike = (f for f in forms if (f.action, f.texts) == (form.action, form.texts))
        return next(alike, form).values

    def _note_forms(self, visitor, url, page):
        for form in page.forms:
            if form.texts:
                kind = (route_of(urljoin(url, form.action)), form.method, *form.texts)
                self.forms.setdefault(kind, (visitor, url, form))

    def _is_worth_a_visit(self, visitor, url):
        route, parts = route_of(url), urlsplit(url)
        if route is None or route.startswith(("api/", "client/")):
            return False
        if not parts.query and route.endswith("id>/") and not route.startswith("erase/"):
            return self._is_first(id(visitor), url)
        names = frozenset(name for name, _ in parse_qsl(parts.query))
        return self._is_first(id(visitor), route, names)

    def _is_first(self, *kind):
        self._visits[kind] += 1
        return self._visits[kind] == 1


def _pages_in_zip(content):
    """A person's download has a page to open."""
    if not zipfile.is_zipfile(file := io.BytesIO(content)):
        return ""
    with zipfile.ZipFile(file) as archive:
        pages = [name for name in archive.namelist() if name.endswith(".html")]
        return "".join(archive.read(name).decode() for name in pages)


def route_of(url):
    try:
        return resolve(urlsplit(url).path).route
    except Resolver404:
        return None
