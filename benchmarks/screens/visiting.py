"""Opens each screen once in each language, and changes its width and scheme in place."""

import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from http import HTTPStatus
from itertools import product
from pathlib import Path
from typing import Literal

from django.conf import settings
from playwright.sync_api import Browser, ConsoleMessage, Page

from benchmarks.screens import conditions, staging
from benchmarks.screens.english import Proofreader
from benchmarks.screens.faults import axe_faults, scrolls_sideways
from benchmarks.screens.tour import Screen
from benchmarks.server import Server

WIDTHS = {1280: 800, 375: 740}  # with their heights
SCHEMES: tuple[Literal["light", "dark"], ...] = ("light", "dark")
LANGUAGES = ("en", "ru")
AXE, CONSOLE, OVERFLOW, ENGLISH = KINDS = (
    "Serious axe findings",
    "Console errors",
    "Sideways scrolls",
    "English on a Russian page",
)
_PATIENCE_MS = 60_000
_TALLEST = 2_400
_QUALITY = 85  # of a JPEG, which takes far less time than a PNG
_OPEN_DRAWER = """href => {
    const link = Object.assign(document.createElement("a"), {href});
    link.dataset.drawer = "";
    document.body.append(link);
    link.click();
    link.remove();
}"""
_HEIGHT = """() => {
    const drawer = document.querySelector("#drawer[open] #drawer-body");
    return drawer ? drawer.offsetTop + drawer.scrollHeight : document.documentElement.scrollHeight;
}"""


@dataclass(frozen=True)
class Finding:
    kind: str
    where: str
    what: str


class Visitor:
    def __init__(
        self, browser: Browser, server: Server, places: dict[str, object], folder: Path
    ) -> None:
        self._browser, self._server, self._places, self._folder = browser, server, places, folder
        self._pages: dict[str, Page] = {}  # One for each viewer, since a new one is a new process.
        self._errors: list[str] = []
        self._proofreader = Proofreader()

    def findings_on(self, screen: Screen) -> Iterator[Finding]:
        page = self._page_of(screen.viewer)
        with conditions.served(self._server, screen.condition) as url:
            for language in LANGUAGES:
                yield from self._visit(page, url, screen, language)

    def _visit(self, page: Page, url: str, screen: Screen, language: str) -> Iterator[Finding]:
        cookie, where = settings.LANGUAGE_COOKIE_NAME, f"{screen.name}.{language}"
        page.context.add_cookies([{"name": cookie, "value": language, "url": url}])
        self._reach(page, url, screen)
        if language == "ru" and not screen.is_foreign:
            yield from (
                Finding(ENGLISH, where, each) for each in self._proofreader.english_on(page)
            )
        for width, scheme in product(WIDTHS, SCHEMES):
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": WIDTHS[width]})
            variant = f"{where}.{width}.{scheme}"
            if not screen.is_foreign:
                yield from _faults(page, variant, scheme)
            self._photograph(page, variant, width)
        if screen.is_undone:
            _undo(page)
        errors, self._errors = self._errors, []
        meant = f"responded with a status of {screen.status} "
        yield from (Finding(CONSOLE, where, error) for error in errors if meant not in error)

    def _photograph(self, page: Page, where: str, width: int) -> None:
        # A taller window and not `full_page`, which would cut a drawer and the sidebar short.
        height = min(max(page.evaluate(_HEIGHT), WIDTHS[width]), _TALLEST)
        page.set_viewport_size({"width": width, "height": height})
        page.screenshot(path=self._folder / f"{where}.jpg", quality=_QUALITY, caret="initial")

    def _reach(self, page: Page, url: str, screen: Screen) -> None:
        response = page.goto(url + screen.path.format(**self._places))
        if response is None or response.status != (
            HTTPStatus.OK if screen.press else screen.status
        ):
            raise RuntimeError(f"{screen.name} answered {response and response.status}")
        if screen.drawer:
            path = screen.drawer.format(**self._places)
            with page.expect_response(url + path) as opened:
                page.evaluate(_OPEN_DRAWER, path)
            if not opened.value.ok:
                raise RuntimeError(f"{screen.name} answered {opened.value.status}")
            page.wait_for_selector("#drawer[open]")
        if screen.typed:
            page.fill("#drawer-body :is(input[type=text], textarea)", screen.typed)
        if screen.in_download:
            with page.expect_download() as download:
                page.click(screen.press)
            with zipfile.ZipFile(download.value.path()) as archive:
                page.goto(Path(archive.extract(screen.in_download, self._folder)).as_uri())
        elif screen.press:
            page.dispatch_event(screen.press, "click")
            page.wait_for_selector(screen.shows)

    def _page_of(self, viewer: str) -> Page:
        if viewer not in self._pages:
            page = self._browser.new_page(base_url=self._server.url, reduced_motion="reduce")
            page.set_default_timeout(_PATIENCE_MS)
            page.on("console", self._note)
            page.on("pageerror", lambda error: self._errors.append(str(error)))
            self._pages[viewer] = page
            if viewer != "stranger":
                _sign_in(page, viewer)
        return self._pages[viewer]

    def _note(self, message: ConsoleMessage) -> None:
        if message.type == "error":
            self._errors.append(message.text)


def _faults(page: Page, where: str, scheme: str) -> Iterator[Finding]:
    if scrolls_sideways(page):
        yield Finding(OVERFLOW, where, "")
    # A scheme changes nothing but colours.
    faults = axe_faults(page, colours_only=scheme != SCHEMES[0])
    yield from (Finding(AXE, where, fault) for fault in faults)


def _undo(page: Page) -> None:
    with page.expect_response(lambda response: response.request.method == "POST") as undone:
        page.click("[data-undo]")
    if not undone.value.ok:
        raise RuntimeError(f"Undo answered {undone.value.status}")


def _sign_in(page: Page, viewer: str) -> None:
    page.goto(staging.link_for(viewer))
    page.wait_for_url(lambda url: "/link/" not in url)
    page.wait_for_selector("form[hx-trigger$=load]", state="detached")  # It makes a first key.
    if viewer == "leaver":
        page.goto(f"/erase/subject/{staging.leaver_id()}/")
        page.click(".button.danger")
        page.wait_for_url("/erased/")
