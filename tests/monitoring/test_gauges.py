import math
import re
from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import OperationalError, connection
from django.test import Client
from django.utils import timezone

from agents.access.models import Workspace
from agents.access.workspaces import open_scratch
from agents.execution.operations import leases
from agents.jobs import runner
from agents.jobs.kinds import Queue, kinds_in
from agents.jobs.models import Job, Status
from agents.monitoring import traffic
from benchmarks.server import reserved_port
from tests.cast import Api
from tests.execution import ledger
from tests.monitoring.scraping import TOKEN, bearer, samples


@pytest.fixture(autouse=True)
def token(settings):
    settings.METRICS_TOKEN = TOKEN


def ask(secret=TOKEN):
    return Client().get("/metrics", headers=bearer(secret) | {"Host": "10.1.2.3:8000"})


def scrape(secret=TOKEN):
    return samples(ask(secret))


def add_job(workspace_id, queue, status=Status.QUEUED, *, due_for=0):
    Job.objects.create(
        workspace_id=workspace_id,
        kind=kinds_in(queue)[0].name,
        target_id=uuid4(),
        status=status,
        due_at=timezone.now() - timedelta(seconds=due_for),
    )


def test_metrics_are_never_public(settings, agent, reader, operator, admin):
    assert [ask(api.secret).status_code for api in (reader, operator, admin)] == [200] * 3
    admin.post(f"keys/{reader.key.id}/revoke/")
    refused = [ask(secret) for secret in ("", TOKEN[:-1], "é", agent.secret, reader.secret)]
    settings.METRICS_TOKEN = ""
    refused += [ask(), ask(""), Client().get("/metrics")]

    assert {(each.status_code, each["WWW-Authenticate"]) for each in refused} == {(401, "Bearer")}
    assert not any("memoryadmin_" in each.text for each in refused)


def test_lag_is_the_wait_of_the_oldest_job_that_is_due(acme, clock):
    add_job(acme.id, Queue.QUICK, due_for=300)
    add_job(acme.id, Queue.QUICK, due_for=100)
    add_job(acme.id, Queue.QUICK, Status.SUCCEEDED, due_for=9_000)
    add_job(acme.id, Queue.OUTBOUND, due_for=-300)
    add_job(acme.id, Queue.OUTBOUND, Status.FAILED, due_for=9_000)
    add_job(acme.id, Queue.MODELS, Status.RUNNING, due_for=-60)
    add_job(acme.id, Queue.BULK, Status.RUNNING, due_for=700)  # Its worker died.

    found = scrape()

    assert [found[f"jobs_pending {queue}"] for queue in Queue] == [2, 1, 1, 1]
    assert [found[f"jobs_failed {queue}"] for queue in Queue] == [0, 1, 0, 0]
    assert [found[f"job_lag_seconds {queue}"] // 100 for queue in Queue] == [3, 0, 0, 7]


def test_an_overdue_lease_counts_before_anything_ends_it_and_once_afterwards(agent, operator):
    ledger.start(agent, "running")
    ledger.report(agent, ledger.start(agent, "done"), "succeeded")
    ledger.report(agent, ledger.start(agent, "reported"), "unknown")
    ledger.age(ledger.start(agent, "abandoned"), 60 + 5_000)
    first = ledger.start(agent, "done twice")
    ledger.report(agent, first, "unknown")
    ledger.decide(operator, first, "failed", allow_retry=True)
    ledger.start(agent, "done twice")
    ledger.report(agent, first, "succeeded")
    ledger.age(first, 60 + 2_000)

    def in_doubt():
        found = scrape()
        return [
            (
                found[f"operations_open {name}"],
                found[f"operation_oldest_age_seconds {name}"] // 1000,
            )
            for name in ("unknown", "conflict")
        ]

    assert in_doubt() == [(2, 5), (1, 2)]
    leases.end_overdue()
    assert in_doubt() == [(2, 5), (1, 2)]


def test_a_key_sees_its_own_workspace_and_the_token_all_but_scratch_ones(acme, reader, outsider):
    def leave_work(workspace):
        workspace.needs_approval = ["inferred"]
        workspace.save()
        agent, operator = Api(workspace, "agent"), Api(workspace, "operator")
        operator.act("confirm", agent.home("Perm", evidence_kind="explicit_user_statement"))
        agent.home("Omsk", evidence_kind="explicit_user_statement")
        agent.remember("Likes tea", evidence_kind="inferred")
        ledger.abandoned(agent)
        add_job(workspace.id, Queue.BULK)
        add_job(workspace.id, Queue.BULK, Status.FAILED)

    def seen(secret):
        found = scrape(secret)
        waiting = ["disputes_open", "proposals_open", "operations_open unknown"]
        return [found[name] for name in [*waiting, "jobs_pending bulk", "jobs_failed bulk"]]

    other = Workspace.objects.get(id=outsider.actor.workspace_id)
    for workspace in (acme, other, open_scratch(acme.id, needs_approval=[])):
        leave_work(workspace)

    assert (seen(reader.secret), seen(TOKEN)) == ([1] * 5, [2] * 5)
    Workspace.objects.filter(id=other.id).update(erasure_id=uuid4())
    assert seen(TOKEN) == [1, 1, 1, 2, 2]


def test_the_heartbeat_ages_from_the_last_sweep(db, clock):
    assert scrape()["heartbeat_age_seconds"] == math.inf
    runner.sweep()
    clock.advance(seconds=500)
    assert scrape()["heartbeat_age_seconds"] // 100 == 5


def test_a_scrape_says_which_service_is_down_and_invents_no_zeros(reader, settings):
    def fail(*_):
        raise OperationalError

    assert [scrape()[name] for name in ("database_up", "redis_up")] == [1, 1]
    settings.REDIS_URL = f"redis://127.0.0.1:{reserved_port()}/0"
    assert [scrape()[name] for name in ("database_up", "redis_up")] == [1, 0]
    with connection.execute_wrapper(fail):
        found = {name: value for name, value in scrape().items() if not name.startswith("http_")}
    assert found == {"database_up": 0, "redis_up": 0}


def test_the_manual_lists_every_metric_and_the_alerts_use_no_other(db, pytestconfig):
    traffic.record("/", "GET", 200, 0.1)
    served = set(re.findall(r"# TYPE memoryadmin_(\w+)", ask().text))
    manual = (pytestconfig.rootpath / "docs/monitoring.md").read_text()
    alerts = (pytestconfig.rootpath / "examples/alerts.yml").read_text()

    assert {name for name in served if f"`{name}`" not in manual} == set()
    assert set() < set(re.findall(r"memoryadmin_(\w+)", alerts)) <= served
