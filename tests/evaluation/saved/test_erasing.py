from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import transaction

from agents.access.models import Workspace
from agents.core.errors import Invalid
from agents.evaluation import directing
from agents.evaluation.models import Evaluation, SavedCase, Script
from agents.evaluation.running import job, trying
from agents.evaluation.suites.named import named_suite
from tests import canary
from tests.canary import CANARY
from tests.cast import Api, at_once, run_jobs, waiting_for_me
from tests.evaluation.runs import trials_of
from tests.evaluation.saved.saving import corrected, saved, started
from tests.running import eventually
from tests.transfer import importing

CASES = "evaluation-cases/"
CAT = (f"My cat is {CANARY}.", f"Has a cat called {CANARY}", "Has a cat called Tom")
CAR = (None, "Drives a Ford", "Drives a Fiat")


def scratches():
    return Workspace.with_hidden.exclude(host_id=None).count()


def test_each_part_of_its_original_takes_the_case_and_nothing_else_does(operator):
    case = saved(operator, *CAT)
    same_message = operator.remember("Is fond of pets", evidence_ref="t1/m1")
    unrelated = operator.remember("Likes tea", evidence_ref=operator.say("Tea!", id="m2"))
    started(operator)

    def taken(**target):
        counts = operator.post("erasures/", dry_run=True, **target)["counts"]
        return counts["saved_cases"], counts["saved_case_copies"]

    assert taken(subject_id="ann") == taken(memory_id=case["memory_id"]) == (1, 1)
    assert taken(thread_id="t1") == taken(thread_id="t1", message_id="m1") == (1, 1)
    assert taken(memory_id=same_message["id"]) == (1, 1)
    assert taken(memory_id=unrelated["id"]) == taken(thread_id="t1", message_id="m2") == (0, 0)


def test_a_run_under_way_goes_on_without_the_case_and_keeps_none_of_it(operator, monkeypatch):
    case, other = saved(operator, *CAT), saved(operator, *CAR, subject="bob")
    earlier, run = job.see_through(started(operator, first=1)), started(operator)
    try_case = trying.try_case

    def erase_and_try(*asked):
        monkeypatch.undo()
        planted = {
            "evaluation_script.body",
            "evaluation_trial.context",
            "evaluation_trial.expected",
        }
        assert (planted - canary.in_tables(), scratches()) == (set(), 1)
        receipt = operator.post("erasures/", subject_id="ann")
        assert operator.get(f"{CASES}{case['id']}/", 410)["code"] == "erased"
        assert trials_of(earlier) == []
        run_jobs()
        assert operator.get(f"erasures/{receipt['id']}/")["status"] == "done"
        assert (canary.in_tables(), scratches()) == (set(), 0)
        return try_case(*asked)

    monkeypatch.setattr(trying, "try_case", erase_and_try)
    job.see_through(run)

    assert (run.state, run.suite_digest) == ("done", "")
    assert [trial.case for trial in trials_of(run)] == [other["id"]]
    assert canary.in_tables() == set()


@pytest.mark.parametrize("target", [{"subject_id": "ann"}, {"workspace": "acme"}])
def test_a_deleted_case_leaves_nothing_out_of_reach(admin, monkeypatch, target):
    case, run = saved(admin, *CAT), started(admin)
    monkeypatch.setattr(job, "TURN_SECONDS", 0)
    job.run(run.workspace_id, run.id)
    if "subject_id" in target:
        admin.post(f"{CASES}{case['id']}/remove/")
        assert (Script.with_hidden.count(), Evaluation.objects.get().suite_digest) == (0, "")
    assert scratches() == 1

    counts = admin.post("erasures/", **target)["counts"]
    run_jobs()

    assert (canary.in_tables(), scratches()) == (set(), 0)
    assert Evaluation.objects.count() + counts["evaluations"] == 1


def test_undoing_an_import_takes_the_cases_that_quote_it(acme, operator):
    chat = importing.chat("c", CAT[0])
    done = importing.imported(acme.id, chat, subject_id="ann", consolidate=False)
    (message,) = operator.get("messages/")["results"]
    cited = [{"thread_id": message["thread_id"], "message_id": message["id"]}]
    case = saved(operator, None, {"statement": "Has a dog", "evidence": cited}, "Has a cat")
    assert case["messages"] == [CAT[0]]

    importing.undone(done)

    assert (SavedCase.with_hidden.count(), canary.in_tables()) == (0, set())


def test_what_races_with_an_erasure_leaves_nothing(transactional_db, acme):
    operator = Api(acme, "operator")
    saved(operator, *CAT)
    unsaved = corrected(operator, None, f"Drives a {CANARY}", "Drives a Fiat")
    suite = named_suite(operator.actor, "corrections")

    def start():
        with pytest.raises(Invalid, match="no questions"):
            directing.start(operator.actor, suite, {})

    def save():
        operator.post(CASES, 410, memory_id=unsaved["id"])

    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        operator.post("erasures/", subject_id="ann")
        racing = pool.submit(at_once, start, save)
        eventually(lambda: waiting_for_me() == 2)
    racing.result()
    run_jobs()

    assert canary.in_tables() == set()
