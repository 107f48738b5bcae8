"""For the demo: a long thread, repeated complaints and a verified task, to derive from."""

from datetime import timedelta

from django.utils import timezone

from agents.access.actor import Actor
from agents.consolidation.derive.summarising import summarise
from agents.consolidation.vocabulary import Topic
from agents.dashboard.demo.operations import Work
from agents.execution.vocabulary import Outcome, TaskStatus
from agents.memory.claims import Claim
from agents.memory.remember import remember
from agents.memory.vocabulary import Kind
from agents.threads.models import Speaker
from agents.threads.writing import NewMessage, store_messages

_ALICE, _BORIS = "alice.sample", "boris.primerov"
_OFFSITE = [
    "Help me plan a two-day offsite for twelve people in May.",
    "Gladly. What should I keep in mind?",
    "The budget is 5,000 euros. The venue must be reachable without a car.",
    "Sintra and Évora both have suitable houses. Sintra is nearer, and Évora is quieter.",
    "How long is the ride to Évora?",
    "About an hour and a half.",
    "Let's go with Évora.",
    "Good choice. I still need to check the guest house's dates.",
    "Go ahead.",
    "I found free dates at the guest house: 14 and 15 May.",
    "Good news from finance. The budget is 6,000 euros.",
    "That leaves room for a dinner out.",
    "Don't schedule anything before ten.",
    "Understood.",
    "Take those dates, please.",
    "I've booked the guest house for 14 and 15 May. Let me know if anything changes.",
    "What about the workshop?",
    "A cooking class or a walk along the aqueduct would both fit.",
    "We haven't picked the workshop yet.",
    "No hurry. I am waiting for the restaurant to confirm the dinner.",
]
_COMPLAINTS = {
    20: "Пожаловался, что в ответе слишком много терминов",
    9: "Сказал, что объяснение слишком сложное",
    2: "Попросил объяснить проще: ответ трудно понять",
}


def load_derived(agent: Actor) -> None:
    """A worker derives the proposals, as it would from real data."""
    _long_thread(agent)
    for days, statement in _COMPLAINTS.items():
        at, topic = timezone.now() - timedelta(days=days), {"topic": Topic.REPLIES.value}
        remember(
            agent,
            Claim(
                statement=statement,
                subject=_BORIS,
                kind=Kind.EPISODIC,
                valid_from=at,
                metadata=topic,
            ),
        )
    _invoice(Work(agent, "offsite-invoice"))


def _long_thread(agent: Actor) -> None:
    start = timezone.now() - timedelta(days=4)
    messages = [
        NewMessage(
            id=f"m{number}",
            role=Speaker.USER if number % 2 else Speaker.ASSISTANT,
            content=text,
            created_at=start + timedelta(minutes=number),
        )
        for number, text in enumerate(_OFFSITE, start=1)
    ]
    stored = store_messages(
        agent, thread="team-offsite", subject=_ALICE, messages=messages, consolidate=False
    )
    if stored.thread:
        summarise(agent.workspace_id, stored.thread.id)


def _invoice(work: Work) -> None:
    work.begin("Pay invoice EV-2210 for the guest house", subject=_ALICE, owner="billing-agent")
    work.note(merge={"scratchpad.finished_subtasks": ["Compare the invoice with the booking"]})
    invoice = {"invoice": "EV-2210", "amount": 2400}
    refused = work.attempt("pay-EV-2210", "pay_invoice", invoice)
    work.report(refused, Outcome.FAILED, {"error": "A cost centre is required."})
    paid = work.attempt("pay-EV-2210-b", "pay_invoice", invoice | {"cost_centre": "events"})
    work.report(paid, Outcome.SUCCEEDED, {"payment_id": "P-77031", "status": "settled"})
    work.move(TaskStatus.COMPLETED, reason="The invoice is paid.")
