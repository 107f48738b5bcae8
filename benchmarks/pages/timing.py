"""Asks for a page in each database in turn, so that a busy moment slows both."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from statistics import median
from typing import Any
from unittest.mock import patch

import psycopg
from django.db.backends.base.base import BaseDatabaseWrapper

from benchmarks.pages import cast, paths
from benchmarks.pages.databases import using

_OPEN = (HTTPStatus.OK, HTTPStatus.NO_CONTENT)


@dataclass(frozen=True)
class Cost:
    status: int
    ms: float
    queries: int


class Site:
    """The product on one database. A request passes all of Django, and no network."""

    def __init__(self, database: BaseDatabaseWrapper) -> None:
        self.database = database
        with using(database):
            self._viewers = cast.viewers()
            self._places = cast.places()

    def get(self, viewer: str, path: str) -> Cost:
        url = "/" + path.format(**self._places)
        with using(self.database), _statements() as made:
            started = time.perf_counter()
            response = self._viewers[viewer].get(url)
            response.getvalue()
            return Cost(response.status_code, 1000 * (time.perf_counter() - started), len(made))


@contextmanager
def _statements() -> Iterator[list[object]]:
    """At the driver, since prepared statements pass Django by."""
    made, execute = [], psycopg.Cursor.execute

    def noted(cursor: psycopg.Cursor, statement: Any, *values: Any, **options: Any) -> Any:
        made.append(statement)
        return execute(cursor, statement, *values, **options)

    with patch.object(psycopg.Cursor, "execute", noted):
        yield made


def cases(site: Site, wanted: Callable[[str], object]) -> Iterator[tuple[str, str]]:
    """Viewers and paths. A route that takes GET and opens for nobody is an error."""
    for route in paths.routes():
        for path in filter(wanted, paths.paths_of(route)):
            viewers = ["key"] if path.startswith(paths.API) else ["admin", "member"]
            answers = {viewer: site.get(viewer, path).status for viewer in viewers}
            if not {*_OPEN, HTTPStatus.METHOD_NOT_ALLOWED} & set(answers.values()):
                raise SystemExit(f"/{path} answers {answers}. Say in paths.py how to open it.")
            yield from ((viewer, path) for viewer in viewers if answers[viewer] in _OPEN)
    for viewer, variants in paths.VARIANTS.items():
        yield from ((viewer, path) for path in filter(wanted, variants))


def compare(sites: Sequence[Site], viewer: str, path: str, rounds: int) -> list[Cost]:
    """The median for each site, after a round that fills the caches."""
    costs = [[site.get(viewer, path) for site in sites] for _ in range(1 + rounds)]
    if failed := [cost.status for pair in costs for cost in pair if cost.status not in _OPEN]:
        raise SystemExit(f"/{path} answers {failed[0]} to {viewer}.")
    return [
        Cost(own[0].status, median(cost.ms for cost in own), min(cost.queries for cost in own))
        for own in zip(*costs[1:], strict=True)
    ]
