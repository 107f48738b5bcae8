"""A workspace at a glance, for the page and the API."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.dashboard.overview import activity, backlog, storage
from agents.jobs.loads import Load, loads_of
from agents.jobs.queue import list_jobs


@dataclass(frozen=True)
class Overview:
    days: list[activity.Day]
    inbox: list[backlog.Waiting]
    jobs: list[Load]
    storage: storage.Storage | None  # None until it is first measured


def read_overview(
    actor: Actor, queues: Mapping[str, QuerySet[Any]], counts: Mapping[str, int]
) -> Overview:
    """It is given the Inbox's queues and their counts, which every page has for its sidebar."""
    actor.require(Right.OVERSEE)
    return Overview(
        days=activity.last_days(actor),
        inbox=backlog.waiting_for_people(actor, queues, counts),
        jobs=loads_of(list_jobs(actor), timezone.now()),
        storage=storage.last_measured(actor),
    )
