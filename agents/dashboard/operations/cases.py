"""An operation with all that a decision rests on. Any number of them takes the same queries."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db import models
from django.db.models import (
    OuterRef,
    Prefetch,
    Q,
    QuerySet,
    Subquery,
    TextField,
    UUIDField,
    Value,
    When,
    prefetch_related_objects,
)
from django.db.models.functions import Cast, Length
from django.db.models.lookups import LessThanOrEqual
from django.utils.translation import gettext as _

from agents.access import audit
from agents.access.actor import Actor
from agents.access.models import Authored
from agents.access.roles import Right
from agents.dashboard.operations import timeline
from agents.dashboard.operations.choices import Choice, choices_for
from agents.dashboard.operations.timeline import Event
from agents.dashboard.words import party_label
from agents.execution.models import Attempt, Check, Decision, Finding, Operation, Receipt
from agents.execution.operations import reading
from agents.execution.operations.changing import CHECK_JOB
from agents.execution.vocabulary import CHECK_SOURCE, IN_DOUBT, UNRESOLVED, Outcome
from agents.jobs.models import UNFINISHED, Job

RECEIPTS_SHOWN = 30  # Each may hold a megabyte.
_BRIEF_CHARS = 4_000  # A queue of cases leaves longer receipts in the database.


@dataclass(frozen=True)
class Case:
    viewer: Actor
    operation: Operation
    history: reading.History
    names: dict[UUID, str]
    has_check: bool
    is_checking: bool
    done_later: UUID | None  # an operation with the same action and arguments that succeeded
    open_twin: UUID | None  # one that is unresolved

    def who(self, row: Authored) -> str:
        return party_label(self.viewer, row.actor_type, row.actor_id, self.names)

    @property
    def attempt(self) -> Attempt:
        return self.history.attempts[-1]

    @property
    def is_in_doubt(self) -> bool:
        return self.operation.outcome in IN_DOUBT

    @property
    def is_live(self) -> bool:
        return self.attempt.outcome == Outcome.PENDING

    @property
    def choices(self) -> list[Choice]:
        choices = choices_for(self.operation)
        if not self.happened_twice:
            return choices
        risk = _("It has been reported as done twice already, and would run again.")
        return [replace(each, risk=risk) if each.allows_retry else each for each in choices]

    @cached_property
    def events(self) -> list[Event]:
        return timeline.timeline(self.history, self.who)

    @property
    def lacks_receipts(self) -> bool:
        return len(self.history.receipts) == RECEIPTS_SHOWN

    @property
    def evidence(self) -> list[Event]:
        """How the latest attempt ended, and the last word of each kind about it since."""
        attempt, history = self.attempt, self.history
        receipts = [r for r in history.receipts if r.attempt == attempt.number][-2:]
        findings = [f for f in history.findings if f.attempt == attempt.number][-1:]
        decisions = [d for d in history.decisions if d.at > attempt.started_at][-2:]
        events = [timeline.of_lapse(attempt)] if attempt.lapsed else []
        events += [timeline.of_receipt(receipt, self.who) for receipt in receipts]
        events += [timeline.of_decision(decision, self.who) for decision in decisions]
        events += [timeline.of_finding(f, self.who) for f in findings if not f.settled]
        return sorted(events, key=lambda event: event.at)

    @property
    def last_heard_at(self) -> datetime:
        own = [
            receipt.at
            for receipt in self.history.receipts
            if receipt.attempt == self.attempt.number and receipt.source != CHECK_SOURCE
        ]
        return max([self.attempt.last_heard_at, *own])

    @property
    def outlived_its_lease(self) -> bool:
        return timeline.outlived_its_lease(self.attempt)

    @property
    def says_happened(self) -> list[Event]:
        return [event for event in self.events if event.claim == Outcome.SUCCEEDED]

    @property
    def says_maybe(self) -> list[Event]:
        return [event for event in self.events if event.claim == Outcome.UNKNOWN]

    @property
    def says_failed(self) -> list[Event]:
        return [event for event in self.events if event.claim == Outcome.FAILED]

    @property
    def latest_finding(self) -> Event | None:
        findings = self.history.findings
        return timeline.of_finding(findings[-1], self.who) if findings else None

    @property
    def happened_twice(self) -> bool:
        return len({r.attempt for r in self.history.receipts if r.outcome == Outcome.SUCCEEDED}) > 1

    @property
    def check_locked_because(self) -> str:
        if not self.viewer.may(Right.OPERATE):
            return _("Your role can only read.")
        if not self.has_check:
            return _("This action has no check. An admin can add one in Settings.")
        if self.is_live:
            return _("Only an operation in doubt, with no attempt under way, can be checked.")
        return ""

    def decided_since(self, version: int) -> list[Event]:
        decisions = (d for d in self.history.decisions if d.version >= version)
        return [timeline.of_decision(decision, self.who) for decision in decisions]


def cases_for(
    actor: Actor, operations: Sequence[Operation], *, in_brief: bool = False
) -> list[Case]:
    ids = [operation.id for operation in operations]
    histories = _histories(operations, in_brief)
    names = audit.party_names(
        row.actor_id
        for history in histories
        for rows in (history.attempts, history.receipts, history.findings, history.decisions)
        for row in rows
    )
    checks = Check.objects.filter(
        workspace_id=actor.workspace_id, action__in=[operation.action for operation in operations]
    )
    checked = set(checks.values_list("action", flat=True))
    checking = being_checked(ids)
    twins = _twins(actor, ids)
    return [
        Case(actor, o, history, names, o.action in checked, o.id in checking, *twins[o.id])
        for o, history in zip(operations, histories, strict=True)
        if o.id in twins  # or it was erased just now
    ]


def being_checked(ids: Sequence[UUID]) -> set[UUID]:
    jobs = Job.objects.filter(kind=CHECK_JOB, target_id__in=ids, status__in=UNFINISHED)
    return set(jobs.values_list("target_id", flat=True))


def done_later(actor: Actor, operation: Operation) -> QuerySet[Operation]:
    """Later operations with its action and arguments that had their effect."""
    alike = reading.alike(
        actor, Value(operation.fingerprint), Value(operation.subject_id, UUIDField())
    )
    later = _done_after(alike, operation.created_at)
    return later.only("name", "outcome").order_by("id")


def _done_after(alike: QuerySet[Operation], moment: datetime | OuterRef) -> QuerySet[Operation]:
    return alike.filter(outcome=Outcome.SUCCEEDED, created_at__gt=moment)


def _histories(operations: Sequence[Operation], in_brief: bool) -> list[reading.History]:
    receipts: QuerySet[Any] = Receipt.objects.order_by("-at", "-id")
    if in_brief:
        is_short = Q(body__isnull=True) | LessThanOrEqual(
            Length(Cast("body", TextField())), _BRIEF_CHARS
        )
        note = Value(_("It is too long to show here. Open the operation to read it."))
        receipts = receipts.defer("body").annotate(
            short_body=models.Case(When(is_short, then="body")),
            instead=models.Case(When(is_short, then=None), default=note),
        )
    rows: dict[str, QuerySet[Any]] = {
        "attempts": Attempt.objects.order_by("number"),
        "receipts": receipts[:RECEIPTS_SHOWN],
        "findings": Finding.objects.order_by("at", "id"),
        "decisions": Decision.objects.order_by("at", "id"),
    }
    prefetch_related_objects(
        operations, *(Prefetch(name, found, to_attr=f"its_{name}") for name, found in rows.items())
    )
    histories = [
        reading.History(**{name: getattr(operation, f"its_{name}") for name in rows})
        for operation in operations
    ]
    for history in histories:
        history.receipts.reverse()
        if in_brief:
            for receipt in history.receipts:
                receipt.body = vars(receipt)["instead"] or vars(receipt)["short_body"]
    return histories


def _twins(actor: Actor, ids: Sequence[UUID]) -> dict[UUID, tuple[UUID | None, UUID | None]]:
    """For each, the first of `done_later` and the first of `similar_to`."""
    alike = reading.alike(actor, OuterRef("fingerprint"), OuterRef("subject_id"))
    others = alike.exclude(id=OuterRef("id")).order_by("id")
    later = _done_after(others, OuterRef("created_at")).values("id")
    open_ones = others.filter(outcome__in=UNRESOLVED).values("id")
    rows = Operation.objects.filter(id__in=ids).values_list(
        "id", Subquery(later[:1]), Subquery(open_ones[:1])
    )
    return {id: (done, unresolved) for id, done, unresolved in rows}
