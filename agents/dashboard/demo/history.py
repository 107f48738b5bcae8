"""A month of ordinary work for the demo, so that the Overview has something to chart.

It is done now, through the usual use cases. Then the times on its rows are moved back.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random
from uuid import UUID

from django.db import connection, models
from django.utils import timezone

from agents.access.actor import Actor
from agents.access.audit import GROUPS
from agents.access.models import AuditEntry, Subject
from agents.core import limits
from agents.core.ids import first_id_at
from agents.dashboard.demo.people import Chat
from agents.dashboard.models import Bookmark, Tally
from agents.execution.models import Attempt, Operation, Receipt
from agents.execution.operations import receipts, starting
from agents.execution.vocabulary import Outcome
from agents.memory.correct import Correction, correct
from agents.memory.models import Evidence, Record, Version
from agents.memory.vocabulary import Kind
from agents.recall.models import Passage
from agents.threads.models import Message, Thread
from agents.threads.writing import NewMessage, store_messages

_TRAVELLERS = ["carl.specimen", "dora.instance", "egon.muster", "fay.exemplar", "gus.mockup"]
_CITIES = ["Braga", "Coimbra", "Faro", "Ghent", "Graz", "Lyon", "Malmö", "Turin", "Utrecht", "Vigo"]
_BOOKINGS = [0, 1, 1, 1, 2, 2, 3]  # on a working day
_CORRECTED, _TIMED_OUT = 0.4, 0.18
_TABLES = [
    Subject,
    Thread,
    Message,
    Record,
    Version,
    Evidence,
    Passage,
    Operation,
    Attempt,
    Receipt,
]


@dataclass
class Calendar:
    """When each step really began, and how much earlier it is to seem."""

    began: list[datetime] = field(default_factory=list)
    shifts: list[timedelta] = field(default_factory=list)

    def pretend(self, moment: datetime) -> None:
        self.began.append(timezone.now())
        self.shifts.append(self.began[-1] - moment)

    def move_back(self, model: type[models.Model], actor: Actor) -> None:
        times = [f.column for f in model._meta.fields if isinstance(f, models.DateTimeField)]
        # A lease ends in the future, so it moves with its attempt's start.
        steps = {name: "started_at" if name == "lease_ends_at" else name for name in times}
        moves = ", ".join(
            f"{name} = {name} - coalesce((%(shifts)s::interval[])"
            f"[width_bucket({step}, %(began)s::timestamptz[])], '0')"
            for name, step in steps.items()
        )
        with connection.cursor() as cursor:
            cursor.execute(
                f"UPDATE {model._meta.db_table} SET {moves} WHERE workspace_id = %(workspace)s",
                {"shifts": self.shifts, "began": self.began, "workspace": actor.workspace_id},
            )


def load_history(agent: Actor, desk: Actor) -> None:
    """Only for a workspace with no content yet, since it rewrites times."""
    dice, calendar = Random(11), Calendar()
    for days_ago in range(limits.OVERVIEW_DAYS - 1, 0, -1):
        day = timezone.now() - timedelta(days=days_ago)
        bookings = dice.choice(_BOOKINGS) + (days_ago < limits.OVERVIEW_DAYS // 2)
        for number in range(min(bookings, 1) if day.weekday() >= 5 else bookings):
            calendar.pretend(day.replace(hour=9 + number, minute=dice.randrange(50)))
            _book(agent, desk, dice, ticket=f"AT-{4000 + len(calendar.began)}")
    for model in [*_TABLES, AuditEntry]:
        calendar.move_back(model, agent)


def _book(agent: Actor, desk: Actor, dice: Random, ticket: str) -> None:
    traveller, (origin, city, other) = dice.choice(_TRAVELLERS), dice.sample(_CITIES, 3)
    chat = Chat(agent, traveller, f"trips-of-{traveller.partition('.')[0]}")
    request = f"One ticket from {origin} to {city}"
    messages = [
        NewMessage(id=ticket, role="user", content=f"{request}, please."),
        NewMessage(role="assistant", content=f"Your ticket is {ticket}."),
    ]
    store_messages(
        agent, thread=chat.thread, subject=traveller, messages=messages, consolidate=False
    )
    fact, is_wrong = f"Booked {ticket} from {origin} to {{}}", dice.random() < _CORRECTED
    record = chat.said(
        fact.format(other if is_wrong else city),
        ticket,
        request,
        kind=Kind.EPISODIC,
        topic="travel",
    )
    if is_wrong:
        fix = Correction(fields={"statement": fact.format(city)})
        correct(desk, record.id, version=record.version, correction=fix)
    if dice.random() < _TIMED_OUT:
        _time_out(chat, ticket)


def _time_out(chat: Chat, ticket: str) -> None:
    """The agent hears nothing, and then the answer comes after all."""
    started = starting.start(
        chat.agent,
        operation=f"issue-{ticket}",
        action="issue_ticket",
        arguments={"ticket": ticket},
        subject=chat.subject,
    )
    for outcome, receipt in [
        (Outcome.UNKNOWN, {"error": "ReadTimeout"}),
        (Outcome.SUCCEEDED, {"status": "issued"}),
    ]:
        receipts.add_receipt(
            chat.agent,
            started.operation.id,
            attempt_token=started.attempt_token,
            outcome=outcome,
            receipt=receipt,
        )


def even_out_audit_log(actor: Actor, *, since: datetime) -> None:
    """Spreads the writes made `since` over the month, where they would dwarf it as one day's."""
    stored = AuditEntry.objects.filter(workspace_id=actor.workspace_id)
    entries = list(stored.order_by("id"))
    late = [entry for entry in entries if entry.at >= since and entry.action in GROUPS["writes"]]
    for number, entry in enumerate(reversed(late)):
        entry.at -= timedelta(days=limits.OVERVIEW_DAYS - 2) * number / len(late)
    for entry in entries:  # The log is read by the time in its ids.
        entry.id = UUID(int=first_id_at(entry.at).int | entry.id.int % 2**80)
    stored.delete()
    AuditEntry.objects.bulk_create(entries)
    for tallied in (Tally, Bookmark):
        tallied.objects.filter(workspace_id=actor.workspace_id).delete()
