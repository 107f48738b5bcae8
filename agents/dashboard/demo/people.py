"""What Alice and Boris told the demo agent, and what it remembers."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from agents.access import links
from agents.access.actor import Actor
from agents.access.models import Purpose
from agents.consolidation.job import consolidate
from agents.consolidation.vocabulary import Topic
from agents.erasure.erase import erase
from agents.erasure.models import TargetType
from agents.integrations.store.ownership import Rule
from agents.integrations.store.writing import Put, write
from agents.memory import acts
from agents.memory.claims import Citation, Claim, Source
from agents.memory.correct import Correction, correct
from agents.memory.models import Record
from agents.memory.reading import get_record
from agents.memory.remember import remember
from agents.memory.vocabulary import EvidenceKind, Kind
from agents.threads.writing import NewMessage, store_messages


@dataclass(frozen=True)
class Chat:
    """The demo agent, talking with one subject in one thread."""

    agent: Actor
    subject: str | None
    thread: str

    def store(self, days_ago: int, *lines: tuple[str, str] | dict[str, Any]) -> None:
        """The lines get the ids m1, m2 and so on. What the person says of themself is extracted."""
        start = _days_ago(days_ago)
        messages = [
            NewMessage(
                id=f"m{number}",
                created_at=start + timedelta(minutes=number),
                **(line if isinstance(line, dict) else {"role": line[0], "content": line[1]}),
            )
            for number, line in enumerate(lines, start=1)
        ]
        stored = store_messages(
            self.agent, thread=self.thread, subject=self.subject, messages=messages
        )
        if stored.thread:
            consolidate(self.agent.workspace_id, stored.thread.id)

    def said(self, statement: str, message: str, quote: str, **fields: Any) -> Record:
        fields.setdefault("evidence_kind", EvidenceKind.USER_STATEMENT)
        cited = Citation(thread_id=self.thread, message_id=message, quote=quote)
        return self.noted(statement, citations=[cited], **fields)

    def noted(self, statement: str, topic: str = "", **fields: Any) -> Record:
        metadata = {"topic": topic} if topic else {}
        claim = Claim(statement=statement, subject=self.subject, metadata=metadata, **fields)
        return remember(self.agent, claim).record

    def put(self, namespace: tuple[str, ...], key: str, value: dict[str, Any]) -> Record:
        """As a graph does with the LangGraph store."""
        put = Put(namespace=namespace, key=key, value=value, subject=self.subject)
        (written,) = write(self.agent, [put], Rule())
        assert written.memory_id is not None  # Only a delete can find nothing.
        return get_record(self.agent, written.memory_id)


def load_people(agent: Actor, admin: Actor) -> None:
    _shared(Chat(agent, None, "anonymous-visit"))
    _boris(Chat(agent, "boris.primerov", "отчёт-за-квартал"))
    _alice(Chat(agent, "alice.sample", "getting-started"), admin)


def _alice(chat: Chat, admin: Actor) -> None:
    chat.store(
        420,
        ("system", "You are the travel assistant of Acme Travel, a company that does not exist."),
        ("user", "Hi! My name is Alice Sample. I live in Bristol and I work at Acme Travel."),
        ("assistant", "Good to meet you, Alice. Is there anything I should keep in mind?"),
        ("user", "I'm vegetarian. I'm allergic to walnuts. Please keep your answers short."),
        ("assistant", "Noted: vegetarian, no walnuts, short answers."),
    )

    chat = replace(chat, thread="lisbon-to-porto")
    search = {"name": "find_trains", "arguments": '{"from": "Lisbon", "to": "Porto", "bike": true}'}
    booking = {"name": "book_seat", "arguments": '{"train": "AP 131", "seat": "window"}'}
    chat.store(
        34,
        ("user", "Big news! I moved to Lisbon yesterday. My cat Biscuit survived the flight."),
        ("assistant", "Congratulations! What can I arrange for you?"),
        ("user", "A train to Porto on Friday, with my bike. I always take trains over planes."),
        {"role": "assistant", "tool_calls": [{"id": "c1", "function": search}]},
        {
            "role": "tool",
            "tool_call_id": "c1",
            "content": '{"train": "AP 131", "departs": "08:09"}',
        },
        ("assistant", "AP 131 leaves at 08:09 and takes bikes. Shall I book it?"),
        ("user", "Yes please. My sister Maya lives in Porto. No hotel this time."),
        {"role": "assistant", "tool_calls": [{"id": "c2", "function": booking}]},
    )
    cat = chat.said("Has a dog called Biscuit", "m1", "My cat Biscuit", topic=Topic.PETS)
    trains = chat.said("I always take trains over planes", "m3", "I always take trains over planes")
    bike = chat.said("Travels with a bike", "m3", "with my bike", topic="travel")
    chat.said("Went to Porto to see her sister", "m3", "A train to Porto", kind=Kind.EPISODIC)
    chat.noted(
        "Would enjoy a cycling holiday that is reached by rail",
        evidence_kind=EvidenceKind.INFERRED,
        confidence=0.7,
        derived_from=[Source(trains.id), Source(bike.id)],
    )
    chat.noted(
        "To book her a train: search with the bike option, and take a window seat",
        kind=Kind.PROCEDURAL,
        preconditions=["She has confirmed the day"],
        pitfalls=["Bike spaces sell out before seats do"],
        verification=["The ticket shows a bike reservation"],
    )
    replace(chat, thread="family-tickets").store(
        12, ("user", "Two child tickets, please. I have two children.")
    )
    replace(chat, thread="summer-plans").store(
        3,
        ("user", "Hello! I have three children. If I were rich, I would live in Rome."),
        ("user", "Which beaches are near Lisbon? My password for the site is not-a-real-0ne."),
    )
    chat.noted("Eats fish now and then", key="diet", value="pescatarian")
    chat.noted("Her nearest train station is Campanhã", topic="travel")
    parking = chat.noted("Needs a parking space at the Bristol office", valid_from=_days_ago(400))
    slip = chat.noted("Her door code is 0000")
    booking_profile = {
        "seat": "aisle",
        "loyalty_card": {"programme": "Rail Plus", "points": 1200},
        "needs_bike_space": True,
        "languages": ["English", "Portuguese"],
    }
    item = chat.put(("users", "alice"), "booking", booking_profile)

    link = links.issue_review_link(admin, subject=chat.subject).link
    links.start_review(link)
    if alice := links.reviewer(str(link.id)):
        fix = Correction(fields={"statement": "Has a cat called Biscuit"})
        correct(alice, cat.id, version=cat.version, correction=fix)
        acts.expire(alice, parking.id, version=parking.version)
        fix = Correction(fields={"value": booking_profile | {"seat": "window"}})
        correct(alice, item.id, version=item.version, correction=fix)
        erase(alice, TargetType.MEMORY, slip.id)
    links.revoke_link(admin, link.id, purpose=Purpose.REVIEW)
    more_points = {"loyalty_card": {"programme": "Rail Plus", "points": 1450}}
    chat.put(("users", "alice"), "booking", booking_profile | more_points)


def _boris(chat: Chat) -> None:
    chat.store(
        120,
        ("user", "Привет! Меня зовут Борис Примеров. Я живу в Казани, работаю аналитиком."),
        ("assistant", "Здравствуйте, Борис! Чем могу помочь?"),
        ("user", "Собери отчёт за квартал. Отчёты по проекту «Маяк» всегда пиши по-русски."),
        ("assistant", "Хорошо. Черновик будет готов через несколько минут."),
        ("user", "Спасибо. И не ставь встречи до десяти: утром я отвожу дочку в школу."),
    )
    chat.said(
        "Для отчётов этого проекта использовать русский язык",
        "m3",
        "Отчёты по проекту «Маяк» всегда пиши по-русски",
        scope="mayak/reports",
        key="language",
        value="русский",
    )

    chat = replace(chat, thread="отпуск")
    chat.store(
        6,
        ("user", "Посмотри, какая погода будет в Перми на следующей неделе."),
        ("assistant", "В Перми около нуля и снег. Подобрать билеты?"),
        ("user", "Пока не надо. До конца месяца я в отпуске, по работе не пиши."),
    )
    chat.said(
        "В отпуске, по работе не писать",
        "m3",
        "я в отпуске",
        valid_to=_days_ago(-12),
        topic=Topic.WORK,
    )
    chat.said(
        "Живёт в Перми",
        "m1",
        "какая погода будет в Перми",
        key="home",
        value="Пермь",
        evidence_kind=EvidenceKind.AGENT_CLAIM,
    )
    chat.noted("Любит зимние поездки", evidence_kind=EvidenceKind.INFERRED, confidence=0.4)
    chat.noted("Квартальный отчёт нужно сдавать до 5-го числа", topic=Topic.WORK)
    chat.put(("memories", "boris"), "формат", {"text": "Отчёты присылать в PDF"})


def _shared(chat: Chat) -> None:
    chat.store(
        2,
        ("user", "Do you book ferries too?"),
        ("assistant", "Not yet: trains, flights and hotels only."),
    )
    chat.noted(
        "Acme Travel books economy class for trips under six hours",
        evidence_kind=EvidenceKind.IMPORTED,
        citations=[Citation(ref="handbook:travel-policy")],
        valid_from=_days_ago(500),
    )
    chat.noted("Prices are given in euros", key="currency", value="EUR", valid_from=_days_ago(500))
    chat.put(("instructions",), "tone", {"text": "Offer two options at most", "revision": 3})


def _days_ago(days: int) -> datetime:
    return timezone.now() - timedelta(days=days)
