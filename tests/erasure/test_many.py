"""Many records or messages go in one pass, which does what one erasure for each would do."""

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from agents.access.actor import Actor
from agents.access.models import AuditEntry, Subject
from agents.contexts.models import Context
from agents.erasure import erase
from agents.erasure.models import ErasedWords, Tombstone
from agents.memory.models import Evidence, Record
from agents.threads.models import Message
from tests.cast import run_jobs
from tests.transfer.importing import facts, imported, undone

HOMES = {"ann": "Kazan", "bob": "Lisbon", "eve": "Kazan"}


def outcome(erasing):
    with transaction.atomic():
        erasing()
        rows = [
            Record.objects.values_list("id", "standing", "statement"),
            Evidence.objects.values_list("id"),
            Message.objects.values_list("id", "withheld"),
            Context.objects.values_list("id"),
            Tombstone.objects.values_list("id", "subject_id"),
            ErasedWords.objects.values_list("owner", "wording"),
            AuditEntry.objects.values_list("action", "target_id", "subject_id"),
        ]
        left = list(map(set, rows))
        transaction.set_rollback(True)
    return left


@pytest.mark.parametrize("kind", ["memory", "message"])
def test_erasing_many_leaves_what_erasing_each_would(acme, agent, kind):
    for name, city in HOMES.items():
        about = {"subject": name, "thread": name}
        agent.say(f"I live in {city}.", consolidate=True, **about)
        agent.say(f"So you live in {city}.", id="m2", role="assistant", **about)
        agent.say("I am a nurse at Initech.", id="m3", consolidate=True, **about)
        run_jobs()
        for other in ("Kazan", "Lisbon"):
            words = f"I live in {other}."
            agent.say(words, id=other, subject=name, thread=f"{name}-unread", consolidate=False)
            agent.post("contexts/", subject_id=name, query=words)
    actor, theirs = Actor.command_line(acme.id), Subject.objects.filter(name__in=["ann", "bob"])
    rows = {
        "memory": Record.objects.filter(subject__in=theirs).distinct("subject", "wording"),
        "message": Message.objects.filter(thread__subject__in=theirs, name__in=["m1", "m3"]),
    }
    ids = [row.id for row in rows[kind]]
    assert len(ids) == 4

    together = outcome(lambda: erase.erase_many(actor, kind, ids))

    assert together == outcome(lambda: [erase.erase(actor, kind, id) for id in ids])
    left = Record.objects.filter(id__in=[row[0] for row in together[0]])
    assert {record.subject.name for record in left} == {"eve"}


def test_the_queries_of_an_undo_do_not_grow_with_its_facts_and_subjects(acme):
    def queries(count):
        rows = ({"statement": f"Has box {n}", "subject_id": f"u{n}"} for n in range(count))
        job = imported(acme.id, facts(*rows))
        with CaptureQueriesContext(connection) as asked:
            undone(job)
        assert not Subject.with_hidden.exists()
        return len(asked)

    assert queries(2) >= queries(20) - 5


def test_an_undo_brings_back_the_value_that_a_run_of_imported_ones_replaced(acme, agent):
    agent.home("Kazan", valid_from="2020-01-01T00:00:00Z")
    moves = (
        {
            "statement": f"Lives in {city}",
            "key": "home",
            "value": city,
            "valid_from": f"{year}-01-01",
        }
        | {"evidence_kind": "user_statement", "valid_from": f"{year}-01-01"}
        for year, city in enumerate(["Oslo", "Rome", "Riga"], 2021)
    )
    job = imported(acme.id, facts(*moves))
    assert agent.profile() == {"home": "Riga"}

    undone(job)

    assert (agent.profile(), Record.with_hidden.count()) == ({"home": "Kazan"}, 1)
