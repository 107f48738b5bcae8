"""Every kind of writer at once. A deadlock between their locks would answer 503 or fail a job."""

from functools import partial

from agents.jobs.models import Job
from tests.cast import at_once, run_jobs


def test_writes_erasures_merges_and_jobs_never_deadlock(transactional_db, agent, operator):
    for n in range(5):
        shared = agent.remember(f"Rule {n}", subject_id=None)
        derived = agent.remember(f"Follows rule {n}", derived_from=[shared["id"]])
        agent.say("I live in Perm", thread=f"v{n}", subject=f"v{n}", consolidate=True)
        ref = agent.say("I live in Kazan", thread=f"t{n}", consolidate=True)
        (visitor,) = agent.get("subjects/", subject_id=f"v{n}")["results"]
        said = {"thread_id": f"t{n}", "messages": [{"role": "user", "content": "My name is Ann"}]}
        requests = [
            ("PATCH", f"memories/{shared['id']}/", {"version": 1, "statement": f"New rule {n}"}),
            ("POST", f"memories/{derived['id']}/confirm/", {"version": 1}),
            ("POST", "memories/", {"statement": f"Fact {n}", "evidence_ref": ref}),
            ("POST", "messages/", said),
            ("POST", "messages/", said | {"thread_id": f"new{n}", "subject_id": f"new{n}"}),
            ("POST", "memories/", {"statement": "Is new", "subject_id": f"new{n}"}),
            ("POST", f"subjects/{visitor['id']}/merge/", {"into": "ann"}),
            ("POST", "erasures/", {"thread_id": f"t{n}", "message_id": "m1"}),
            ("POST", "erasures/", {"subject_id": f"new{n - 1}"}),
        ]
        calls = [
            partial(operator.send, *request, headers={"Idempotency-Key": f"{n}-{index}"})
            for index, request in enumerate(requests)
        ]

        answers = at_once(*calls, run_jobs, run_jobs)[: len(calls)]

        assert [answer.json() for answer in answers if answer.status_code >= 500] == []
    run_jobs()
    assert set(Job.objects.values_list("status", "error")) == {("succeeded", "")}
