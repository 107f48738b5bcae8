"""Operations and tasks as tests drive them. Leases follow the database's clock, not `clock`."""

from datetime import timedelta

from django.db.models import F

from agents.execution.models import Attempt, Decision, Operation, Receipt

TICKET = {"title": "Printer on fire"}


def start(api, name="op-1", expect=None, **body):
    body = {"operation_id": name, "action": "create_ticket", "arguments": TICKET, **body}
    return api.post("operations/", expect, **body)


def read(api, operation):
    return api.get(f"operations/{operation['id']}/")


def report(api, started, outcome, receipt=None, expect=None, **body):
    """A receipt from the attempt that `started` began."""
    body = {"attempt_token": started["attempt_token"], "receipt": receipt, **body}
    return api.post(f"operations/{started['id']}/receipts/", expect, outcome=outcome, **body)


def decide(api, operation, outcome, expect=None, **body):
    body = {"version": read(api, operation)["version"], "reason": "Looked it up", **body}
    return api.post(f"operations/{operation['id']}/resolve/", expect, outcome=outcome, **body)


def permit(api, operation, expect=None, **body):
    body = {"version": read(api, operation)["version"], "reason": "Still needed", **body}
    return api.post(f"operations/{operation['id']}/retry/", expect, **body)


def age(operation, seconds):
    """Move an operation's times into the past, as if the database's clock had run on."""
    by = timedelta(seconds=seconds)
    times = ("started_at", "lease_ends_at", "last_heard_at")
    Attempt.objects.filter(operation_id=operation["id"]).update(**{t: F(t) - by for t in times})
    for model in (Receipt, Decision):
        model.objects.filter(operation_id=operation["id"]).update(at=F("at") - by)
    times = ("created_at", "outcome_at", "asked_at", "next_check_at")
    Operation.objects.filter(id=operation["id"]).update(**{t: F(t) - by for t in times})


def abandoned(api, name="op-1", **body):
    """An operation whose agent died: its lease ended a second ago, and nothing has noticed."""
    started = start(api, name, 201, **body)
    age(started, 61)
    return started


def new_task(api, name="task-1", expect=None, **body):
    return api.post("tasks/", expect, **{"task_id": name, "status": "running", **body})


def read_task(api, task):
    return api.get(f"tasks/{task['id']}/")


def move(api, task, status, expect=None, **body):
    body = {"state_version": read_task(api, task)["state_version"], "status": status, **body}
    return api.post(f"tasks/{task['id']}/transition/", expect, **body)
