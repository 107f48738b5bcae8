"""Made-up tasks and operations for the demo. Nothing here calls another system."""

from dataclasses import dataclass
from typing import Any

from agents.access.actor import Actor
from agents.execution.artifacts.uploading import store_artifact
from agents.execution.operations import decisions, receipts, starting
from agents.execution.operations.starting import Start
from agents.execution.tasks import reading, transitions, writing
from agents.execution.vocabulary import CHECK_SOURCE, Outcome, TaskStatus

_ALICE, _BORIS = "alice.sample", "boris.primerov"
_SHORTEST_LEASE = 0.1


@dataclass(frozen=True)
class Work:
    """The demo agent, at one task."""

    agent: Actor
    name: str

    def begin(self, goal: str, **fields: Any) -> None:
        writing.create_task(
            self.agent, task=self.name, goal=goal, status=TaskStatus.RUNNING, **fields
        )

    def note(self, **fields: Any) -> None:
        task = reading.list_tasks(self.agent, task=self.name).get()
        writing.update_task(self.agent, task.id, state_version=task.state_version, **fields)

    def move(self, status: str, **fields: Any) -> None:
        task = reading.list_tasks(self.agent, task=self.name).get()
        transitions.transition(
            self.agent, task.id, state_version=task.state_version, status=status, **fields
        )

    def attempt(self, name: str, action: str, arguments: dict[str, Any], **options: Any) -> Start:
        return starting.start(
            self.agent,
            operation=name,
            action=action,
            arguments=arguments,
            task=self.name,
            **options,
        )

    def report(self, started: Start, outcome: str, receipt: Any) -> int:
        """Gives the operation's version."""
        return receipts.add_receipt(
            self.agent,
            started.operation.id,
            attempt_token=started.attempt_token,
            outcome=outcome,
            receipt=receipt,
        ).version


def load_operations(agent: Actor, desk: Actor) -> None:
    _crashed(Work(agent, "lost-suitcase"))
    _verified(Work(agent, "train-to-porto"))
    _unverified(Work(agent, "newsletter-opt-out"))
    _disputed(Work(agent, "возврат-за-гостиницу"), desk)
    _not_sent(Work(agent, "квартальный-отчёт"))
    _asking(Work(agent, "командировка-в-москву"))


def _crashed(work: Work) -> None:
    """The agent dies without a receipt, so its lease runs out."""
    work.begin("Report Alice's lost suitcase to the airline", subject=_ALICE, owner="support-agent")
    work.note(
        phase="reporting",
        next_action="Send Alice the ticket's number",
        scratchpad={"step_count": 3, "finished_subtasks": ["Find the flight", "Get the bag tag"]},
    )
    ticket = {"title": "Suitcase missing after flight AC 214", "tag": "AC-883104", "urgent": True}
    work.attempt("ticket-AC-883104", "create_ticket", ticket, lease_seconds=_SHORTEST_LEASE)


def _verified(work: Work) -> None:
    work.begin("Book Alice's train to Porto", subject=_ALICE, owner="travel-agent")
    work.note(scratchpad={"finished_subtasks": ["Compare trains"]})
    trip = {"from": "Lisbon", "to": "Porto", "departs": "Friday, 09:39", "seats": 1}
    booking = work.attempt("train-porto-friday", "book_train", trip)
    work.report(booking, Outcome.SUCCEEDED, {"booking": "QX7-204", "seat": "coach 3, seat 41"})
    store_artifact(
        work.agent,
        _search_log().encode(),
        name="train-search.log",
        task=work.name,
        media_type="text/plain",
    )
    work.note(scratchpad={"step_count": 4, "finished_subtasks": ["Compare trains", "Tell Alice"]})
    work.move(TaskStatus.COMPLETED, reason="The seat is booked.")


def _search_log() -> str:
    lines = ["INFO  searching Lisbon to Porto for Friday"]
    for number, hour in enumerate(range(6, 22), start=120):
        lines.append(f"DEBUG asking for train {number}, which departs at {hour:02}:39")
        is_full = hour in (8, 17, 18)
        lines.append("WARN  sold out" if is_full else f"INFO  from {24 + hour % 5 * 3} euros")
    return "\n".join([*lines, "INFO  chose train 123 at 09:39", ""])


def _unverified(work: Work) -> None:
    work.begin("Take Alice off the newsletter", subject=_ALICE, owner="support-agent")
    work.move(TaskStatus.COMPLETED, reason="Told her that it is done.")


def _disputed(work: Work, desk: Actor) -> None:
    """An operator finds no refund, and then the gateway's answer arrives after all."""
    work.begin("Вернуть Борису оплату отменённой брони", subject=_BORIS, owner="billing-agent")
    refund = {"бронь": "KZ-5521", "сумма": "8 400 ₽", "причина": "Гостиница отменила бронь"}
    started = work.attempt("refund-KZ-5521", "refund_payment", refund)
    version = work.report(started, Outcome.UNKNOWN, {"error": "ReadTimeout"})
    decisions.resolve(
        desk,
        started.operation.id,
        version=version,
        outcome=Outcome.FAILED,
        reason="В кабинете платёжного шлюза возврата нет.",
    )
    work.report(started, Outcome.SUCCEEDED, {"возврат": "R-90417", "статус": "проведён"})


def _not_sent(work: Work) -> None:
    """The agent's own look at the mail server shows that nothing left."""
    work.begin(
        "Отправить квартальный отчёт в бухгалтерию",
        subject=_BORIS,
        thread="отчёт-за-квартал",
        owner="report-agent",
    )
    letter = {"кому": "buh@acme.example", "тема": "Отчёт за квартал"}
    started = work.attempt("mail-quarterly-report", "send_email", letter)
    work.report(started, Outcome.UNKNOWN, {"error": "ConnectionResetError"})
    receipts.add_receipt(
        work.agent, started.operation.id, outcome=Outcome.FAILED, source=CHECK_SOURCE
    )


def _asking(work: Work) -> None:
    work.begin("Оформить Борису командировку в Москву", subject=_BORIS, owner="travel-agent")
    work.note(
        phase="выбор билетов",
        next_action="Купить билет",
        scratchpad={"step_count": 5, "results": ["Поезд: 5 900 ₽", "Самолёт: 14 200 ₽"]},
    )
    question = "Самолёт дороже лимита на 2 200 ₽, а поезд идёт всю ночь. Что покупать?"
    work.move(TaskStatus.WAITING, question=question)
