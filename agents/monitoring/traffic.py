"""Counts and times requests. Several web processes add up through files in a common folder."""

import os
from collections.abc import Iterable
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, disable_created_metrics
from prometheus_client.multiprocess import MultiProcessCollector

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

# Several processes have none, and one should look the same.
disable_created_metrics()  # type: ignore[no-untyped-call]
_registry = CollectorRegistry()
_REQUESTS = Counter(
    "memoryadmin_http_requests",
    "Requests that were answered.",
    ["route", "method", "status"],
    registry=_registry,
)
_DURATION = Histogram(
    "memoryadmin_http_request_duration_seconds",
    "From a request's arrival to the end of its answer.",
    ["route", "method"],
    buckets=_BUCKETS,
    registry=_registry,
)


def record(route: str, method: str, status: int, seconds: float) -> None:
    """Each label must come from a fixed set, since a series is kept for good."""
    requests, duration = _series(route, method, status)
    requests.inc()
    duration.observe(seconds)


def collect() -> Iterable[Metric]:
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return _registry.collect()
    together = CollectorRegistry()
    MultiProcessCollector(together)  # type: ignore[no-untyped-call]
    return together.collect()


@cache
def _series(route: str, method: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(route, method, status), _DURATION.labels(route, method)
