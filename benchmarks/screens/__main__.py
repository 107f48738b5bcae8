"""Looks at every screen of the demo: wide and at 375 px, light and dark, in English and Russian.

    python -m benchmarks.screens --folder FOLDER [PATTERN ...]

It saves a picture of each variant, and exits with 1 on a finding, or if the tour forgets a route.
"""

import argparse
import os
import re
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatch
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import django
from django.test import Client
from django.urls import URLPattern, URLResolver, get_resolver, resolve
from playwright.sync_api import sync_playwright

from benchmarks.screens.tour import NOT_SCREENS, SCREENS, Screen
from benchmarks.server import Server, running
from memoryadmin.launcher import environment
from memoryadmin.launcher.checks import NO_MODELS
from memoryadmin.launcher.home import Home

_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as 'settings-*'")
    parser.add_argument("--folder", type=Path, required=True, help="for the pictures")
    options = parser.parse_args()
    screens = [s for s in SCREENS if any(fnmatch(s.name, each) for each in options.patterns)]
    if not screens:
        parser.error(f"No screen matches. They are: {', '.join(s.name for s in SCREENS)}")
    options.folder.mkdir(parents=True, exist_ok=True)
    with running("--demo", **NO_MODELS) as server:
        os.environ.update(server.environment)
        is_clean = review(server, screens, options.folder.resolve())
    sys.exit(0 if is_clean else 1)


def review(server: Server, screens: list[Screen], folder: Path) -> bool:
    # Playwright keeps an event loop in this thread, but no query runs inside it.
    os.environ.update(DJANGO_SETTINGS_MODULE="memoryadmin.settings", DJANGO_ALLOW_ASYNC_UNSAFE="1")
    environment.fill_in_secret_key(Home(Path(os.environ["MEMORYADMIN_HOME"])))
    django.setup()
    from benchmarks.screens import staging
    from benchmarks.screens.visiting import KINDS, LANGUAGES, SCHEMES, WIDTHS, Visitor

    places, counts = staging.places(), Counter[str]()
    forgotten = sorted(set(_page_routes()) - _toured_routes(places) - NOT_SCREENS)
    for name in forgotten:
        print(f"No screen has the route {name}", file=sys.stderr)
    with sync_playwright() as playwright:
        program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
        browser = playwright.chromium.launch(executable_path=program)
        visitor = Visitor(browser, server, places, folder)
        for screen in screens:
            for finding in visitor.findings_on(screen):
                counts[finding.kind] += 1
                print(f"{finding.where}: {finding.kind}: {finding.what}", file=sys.stderr)
    rows = {
        "Screens": len(screens),
        "Variants": len(screens) * len(WIDTHS) * len(SCHEMES) * len(LANGUAGES),
        "Routes with no screen": len(forgotten),
        **{kind: counts[kind] for kind in KINDS},
    }
    print("| | Count |\n|---|---|")
    for name, count in rows.items():
        print(f"| {name} | {count:,} |")
    return not (forgotten or counts)


def _toured_routes(places: dict[str, object]) -> set[str | None]:
    paths = [(s.drawer or s.path).format(**places) for s in SCREENS if s.status == HTTPStatus.OK]
    return {resolve(urlsplit(path).path).url_name for path in paths}


def _page_routes(resolver: URLResolver | None = None) -> Iterator[str]:
    """The names of the dashboard's routes that answer a GET."""
    for entry in (resolver or get_resolver("agents.dashboard.urls")).url_patterns:
        if isinstance(entry, URLResolver):
            yield from _page_routes(entry)
        elif _answers_get(entry):
            yield entry.name or str(entry.pattern)


def _answers_get(entry: URLPattern) -> bool:
    path = re.sub(r"<.*?>", str(uuid4()), f"/{entry.pattern}")
    response = Client(headers={"Host": "localhost"}).get(path)
    return response.status_code != HTTPStatus.METHOD_NOT_ALLOWED


if __name__ == "__main__":
    main()
