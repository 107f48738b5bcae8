"""Plays a scenario's steps in a scratch workspace, through the use cases that everybody calls."""

from dataclasses import replace
from datetime import datetime
from typing import Any, assert_never
from uuid import UUID

from agents.access.actor import Actor, Party
from agents.access.roles import ActorType, Role
from agents.erasure.erase import erase
from agents.erasure.models import TargetType
from agents.evaluation import phrases
from agents.evaluation.suite import Attach, Operate, Remember, Review, Say, Work
from agents.execution.artifacts.reading import list_artifacts
from agents.execution.artifacts.uploading import store_artifact
from agents.execution.operations.receipts import add_receipt
from agents.execution.operations.starting import start
from agents.execution.tasks import reading as tasks
from agents.execution.tasks.transitions import transition
from agents.execution.tasks.writing import create_task, update_task
from agents.execution.vocabulary import TaskStatus
from agents.memory import acts
from agents.memory.claims import Citation, Claim
from agents.memory.correct import Correction, correct
from agents.memory.models import Record
from agents.memory.reading import Selection, list_records, proposals
from agents.memory.remember import remember, supersede
from agents.recall import texts
from agents.threads.writing import NewMessage, store_messages

Event = Say | Remember | Review | Work | Operate | Attach  # any step but a question


class NoMatch(Exception):
    """A person would have found nothing to review."""


def agent_in(scratch_id: UUID) -> Actor:
    return Actor(workspace_id=scratch_id, role=Role.AGENT, party=Party(ActorType.KEY))


def play(agent: Actor, step: Event, number: int, now: datetime) -> None:
    """An `Attach` writes a file, so play it outside a transaction. Twice does no harm."""
    match step:
        case Say():
            _say(agent, step, now)
        case Remember():
            _remember(agent, step, now)
        case Review():
            _review(replace(agent, role=Role.OPERATOR, party=Party(ActorType.PERSON)), step)
        case Work():
            _work(agent, step)
        case Operate():
            _operate(agent, step, number)
        case Attach():
            _attach(agent, step)
        case _:
            assert_never(step)


def _say(agent: Actor, step: Say, now: datetime) -> None:
    at = step.moment(now)
    store_messages(
        agent,
        thread=step.thread,
        subject=step.subject,
        scope=step.scope,
        consolidate=step.consolidate,
        messages=[
            NewMessage(id=x.id, role=x.role, content=x.text, name=x.name or None, created_at=at)
            for x in step.lines
        ],
    )


def _remember(agent: Actor, step: Remember, now: datetime) -> None:
    cited = Citation(thread_id=step.thread, message_id=step.message, quote=step.quote)
    claim = Claim(
        statement=step.statement,
        subject=None if step.shared else step.subject,
        shared=step.shared,
        kind=step.kind,
        scope=step.scope,
        key=step.key,
        value=step.value,
        citations=[cited] if step.message else [],
        valid_from=step.moment(now),
    )
    remember(agent, claim)


def _review(person: Actor, step: Review) -> None:
    in_force = list_records(person, Selection(subject=step.subject))
    records = {*in_force, *proposals(person).filter(subject__name=step.subject)}
    matching = sorted(r.id for r in records if phrases.has(texts.of_record(r), step.find))
    if not matching:
        raise NoMatch
    for record_id in matching:
        # An act on one may have changed the next, or erased it.
        if record := Record.objects.filter(id=record_id).first():
            _act(person, record, step)


def _act(person: Actor, record: Record, step: Review) -> None:
    new: dict[str, Any] = {"statement": step.statement}
    if step.value is not None or record.value is not None:
        new["value"] = step.statement if step.value is None else step.value
    match step.act:
        case "correct":
            correct(person, record.id, version=record.version, correction=Correction(fields=new))
        case "supersede":
            supersede(person, record.id, version=record.version, claim=Claim(**new))
        case "confirm":
            acts.confirm(person, record.id, version=record.version)
        case "expire":
            acts.expire(person, record.id, version=record.version)
        case "retract":
            acts.retract(person, record.id, version=record.version)
        case "erase":
            erase(person, TargetType.MEMORY, record.id)


def _work(agent: Actor, step: Work) -> None:
    state: dict[str, Any] = {"goal": step.goal, "next_action": step.next_action}
    state = {name: value for name, value in (state | {"scratchpad": step.notes}).items() if value}
    task = tasks.visible(agent).filter(name=step.task).first()
    if task is None:
        where = {"subject": step.subject, "thread": step.thread or None}
        task, _is_new = create_task(
            agent, task=step.task, status=TaskStatus.RUNNING, **where, **state
        )
    elif state:
        task = update_task(agent, task.id, state_version=task.state_version, **state)
    if step.completed:
        transition(agent, task.id, state_version=task.state_version, status=TaskStatus.COMPLETED)


def _operate(agent: Actor, step: Operate, number: int) -> None:
    started = start(
        agent,
        operation=f"{step.action}-{number}",
        action=step.action,
        arguments=step.arguments,
        task=step.task,
        subject=step.subject,
    )
    add_receipt(
        agent,
        started.operation.id,
        outcome=step.outcome,
        receipt=step.receipt,
        attempt_token=started.attempt_token,
    )


def _attach(agent: Actor, step: Attach) -> None:
    if not list_artifacts(agent, name=step.name).filter(task__name=step.task).exists():
        about = {"name": step.name, "task": step.task, "subject": step.subject}
        store_artifact(agent, step.text.encode(), media_type="text/plain", charset="utf-8", **about)
