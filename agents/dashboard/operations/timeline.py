"""An operation's attempts, receipts, checks and decisions as one story in plain sentences."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby
from typing import Any

from django.utils.translation import gettext as _

from agents.access.models import Authored
from agents.dashboard import dates
from agents.execution.checks.asking import ERROR_LABELS
from agents.execution.models import Attempt, Decision, Finding, Receipt
from agents.execution.operations.reading import History
from agents.execution.vocabulary import CHECK_SOURCE, Found, Outcome, Ruling

Who = Callable[[Authored], str]


@dataclass(frozen=True)
class Event:
    at: datetime
    text: str
    who: str = ""
    claim: str = ""  # the outcome that it speaks for
    note: str = ""
    reason: str = ""
    body: Any = None
    times: int = 1


def timeline(history: History, who: Who) -> list[Event]:
    """Oldest first. A check that keeps finding the same thing is told once, with its count."""
    receipted = {receipt.at for receipt in history.receipts}
    events = [
        *(event for attempt in history.attempts for event in _of_attempt(attempt, who)),
        *(of_receipt(receipt, who) for receipt in history.receipts),
        *(of_finding(found, who) for found in history.findings if found.at not in receipted),
        *(of_decision(decision, who) for decision in history.decisions),
    ]
    events.sort(key=lambda event: event.at)
    runs = [list(run) for _same, run in groupby(events, lambda e: (e.text, e.note, e.who, e.body))]
    return [replace(run[-1], times=len(run)) for run in runs]


def of_receipt(receipt: Receipt, who: Who) -> Event:
    by_check = receipt.source == CHECK_SOURCE
    if receipt.outcome == Outcome.SUCCEEDED:
        text = (
            _("A check found the effect of attempt %(number)s.")
            if by_check
            else _("The agent reported that attempt %(number)s had its effect.")
        )
    elif receipt.outcome == Outcome.FAILED:
        text = (
            _("A check found that attempt %(number)s had no effect.")
            if by_check
            else _("The agent reported that attempt %(number)s had no effect.")
        )
    else:
        text = (
            _("A check could not tell what became of attempt %(number)s.")
            if by_check
            else _(
                "Attempt %(number)s ended in an error. The agent can't tell if it had an effect."
            )
        )
    note = _("This contradicts what was believed until then.") if receipt.disagreed else ""
    text %= {"number": receipt.attempt}
    return Event(receipt.at, text, who(receipt), receipt.outcome, note, body=receipt.body)


def of_finding(finding: Finding, who: Who) -> Event:
    if finding.result == Found.ERROR:
        status = f" (HTTP {finding.status})" if finding.status else ""
        note = f"{ERROR_LABELS.get(finding.error, finding.error)}{status}"
        return Event(finding.at, _("A check got no clear answer."), who(finding), note=note)
    if finding.result == Found.FOUND:
        text = _("A check found the effect of attempt %(number)s.") % {"number": finding.attempt}
        return Event(finding.at, text, who(finding), Outcome.SUCCEEDED)
    if finding.in_flight_until is None:
        note = _("That proves nothing: the check does not say how long a request can be in flight.")
    elif finding.in_flight_until > finding.at:
        note = _("That proves nothing: the request may be in flight until %(time)s.")
        note %= {"time": dates.to_the_second(finding.in_flight_until)}
    else:
        note = _("The time for the request to arrive was over.")
    return Event(finding.at, _("A check found nothing."), who(finding), note=note)


def of_decision(decision: Decision, who: Who) -> Event:
    text = {
        Ruling.SUCCEEDED.value: _("It was decided that it happened."),
        Ruling.FAILED.value: _("It was decided that it did not happen."),
        Ruling.RETRY_ALLOWED.value: _("One retry was allowed."),
        Ruling.RETRY_REFUSED.value: _("A retry was refused."),
    }[decision.ruling]
    claim = decision.ruling if decision.ruling in Outcome.values else ""
    return Event(
        decision.at, text, who(decision), claim, reason=decision.reason, body=decision.receipt
    )


def of_lapse(attempt: Attempt) -> Event:
    text = _("The lease of attempt %(number)s ended with no receipt.") % {"number": attempt.number}
    note = _("The agent may have crashed or lost its connection, before or after the effect.")
    return Event(attempt.lease_ends_at, text, claim=Outcome.UNKNOWN, note=note)


def outlived_its_lease(attempt: Attempt) -> bool:
    return attempt.lapsed and attempt.last_heard_at > attempt.lease_ends_at


def _of_attempt(attempt: Attempt, who: Who) -> Iterator[Event]:
    number = {"number": attempt.number}
    yield Event(attempt.started_at, _("Attempt %(number)s began.") % number, who(attempt))
    if attempt.lapsed:
        yield of_lapse(attempt)
    if outlived_its_lease(attempt):
        text = _("The agent of attempt %(number)s was heard from after its lease had ended.")
        yield Event(attempt.last_heard_at, text % number, who(attempt))
