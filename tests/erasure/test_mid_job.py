"""An erasure that comes after a job has read something, and before it writes."""

import pytest
from django.db import connection

from agents.consolidation import writing
from agents.core import outbound
from agents.jobs import runner
from agents.jobs.models import Job
from agents.recall.models import Passage
from tests import canary
from tests.canary import CANARY
from tests.cast import run_jobs
from tests.execution import ledger
from tests.execution.conftest import receiver  # noqa: F401
from tests.inference.llm import fact, facts, scripted_llm  # noqa: F401
from tests.inference.models import scripted_endpoint  # noqa: F401

NAME, HOBBY = f"My name is {CANARY.title()}.", f"Weekends are for {CANARY} climbing."
TARGETS = {
    "record": {"with_sources": True},
    "message": {"thread_id": "t1", "message_id": "m1"},
    "thread": {"thread_id": "t1"},
    "subject": {"subject_id": "ann"},
    "workspace": {"workspace": "acme"},
}


class Interruption:
    """Erases once, as another process would: the request and then its job."""

    def __init__(self, admin, target):
        self.admin, self.target, self.before = admin, target, set()

    def __call__(self):
        if not self.before:
            self.before = canary.in_tables()
            self.admin.post("erasures/", 202, **self.target)
            for job in Job.objects.filter(kind__startswith="erase"):
                run_until_done(job)

    def then(self, answer):
        """For a loopback server, which answers from a thread of its own."""

        def erase_and_answer(received):
            try:
                self()
            finally:
                connection.close()
            return answer(received)

        return erase_and_answer

    def check_that_nothing_is_left(self):
        assert self.before, "The job never came so far."
        assert canary.in_tables() == set()
        assert list(Job.objects.exclude(status="succeeded").values("kind", "error")) == []


def run_until_done(job):
    while Job.objects.filter(id=job.id, status="queued", attempts=0).exists():
        runner.run(job.id)


@pytest.fixture(params=TARGETS)
def erasure(request, admin):
    """Of a message that awaits consolidation, or of what holds it, or of a record that cites it."""
    cited = admin.say(f"{NAME} {HOBBY}", consolidate=True)
    target = TARGETS[request.param]
    if request.param == "record":
        target = target | {"memory_id": admin.remember("Has a name", evidence_ref=cited)["id"]}
    return Interruption(admin, target)


@pytest.fixture
def before_writing(monkeypatch):
    def arrange(happen, write=writing.write):
        monkeypatch.setattr(writing, "write", lambda *given: (happen(), write(*given)))

    return arrange


def test_a_run_writes_nothing_that_was_erased_after_it_began(erasure, before_writing):
    before_writing(erasure)

    run_jobs()

    erasure.check_that_nothing_is_left()


def test_a_run_draws_nothing_from_a_message_that_was_withheld_after_it_began(admin, before_writing):
    record = admin.remember("Has a name", evidence_ref=admin.say(NAME, consolidate=True))
    before_writing(Interruption(admin, {"memory_id": record["id"]}))

    run_jobs()

    assert canary.in_tables() == {"threads_message.text", "threads_message.keywords"}


def test_a_models_answer_about_what_was_erased_meanwhile_is_dropped(
    transactional_db,
    scripted_llm,  # noqa: F811
    erasure,
):
    scripted_llm.script = [erasure.then(lambda _: facts(fact(HOBBY)))]

    run_jobs()

    assert CANARY in str(scripted_llm.shown)
    erasure.check_that_nothing_is_left()


def test_an_embedding_of_what_was_erased_meanwhile_is_dropped(
    transactional_db,
    scripted_endpoint,  # noqa: F811
    erasure,
):
    scripted_endpoint.answer = erasure.then(scripted_endpoint.answer)

    run_jobs()

    assert CANARY in str(scripted_endpoint.texts)
    assert not Passage.objects.exists()
    erasure.check_that_nothing_is_left()


@pytest.mark.parametrize("kind", ["subject", "workspace"])
def test_a_checks_finding_on_what_was_erased_meanwhile_is_dropped(
    transactional_db,
    admin,
    receiver,  # noqa: F811
    kind,
):
    erasure = Interruption(admin, TARGETS[kind])
    receiver.answer = erasure.then(lambda _: (200, {"id": CANARY}))
    admin.post("checks/", action="create_ticket", url=receiver.url + "/{operation_id}")
    ledger.read(admin, ledger.abandoned(admin, CANARY, subject_id="ann"))

    run_jobs()

    erasure.check_that_nothing_is_left()


def test_a_webhook_sends_no_further_batch_once_its_workspace_is_erased(
    transactional_db,
    admin,
    receiver,  # noqa: F811
    monkeypatch,
):
    def erase_and_answer(_received):
        admin.post("erasures/", 202, workspace="acme")
        connection.close()
        return 200, {}

    monkeypatch.setattr(outbound, "AT_ONCE", 1)
    receiver.answer = erase_and_answer
    admin.post("webhooks/", url=receiver.url, events=["memory.changed"])
    for drink in ("tea", "coffee"):
        admin.remember(f"Likes {drink}")

    run_jobs()

    assert (len(receiver.received), Job.objects.count()) == (1, 0)
