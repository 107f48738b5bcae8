"""Leases, receipts and decisions: the ways from one outcome to another."""

import pytest

from agents.core import limits
from agents.execution.models import Operation
from agents.jobs import runner
from tests.execution.ledger import abandoned, age, decide, permit, read, report, start


def beat(api, started, expect=None, **body):
    body = {"attempt_token": started["attempt_token"], **body}
    return api.post(f"operations/{started['id']}/heartbeat/", expect, **body)


def finding(api, operation, outcome, expect=None, **body):
    path = f"operations/{operation['id']}/receipts/"
    return api.post(path, expect, outcome=outcome, source="check", **body)


def inbox(api):
    return [op["operation_id"] for op in api.get("operations/", needs_person=True)["results"]]


def test_an_ended_lease_is_noticed_on_read_with_no_worker(agent, reader, published):
    by_id, by_list = abandoned(agent), abandoned(agent, "op-2")

    assert read(reader, by_id)["outcome"] == "unknown"
    assert reader.get("operations/", outcome="pending")["results"] == []
    assert read(reader, by_list)["attempts"][0]["lapsed"] is True
    assert published == ["operation.unknown"] * 2


def test_the_sweep_ends_leases_that_nobody_reads(agent, redis_url, published):
    abandoned(agent)
    start(agent, "alive")

    runner.sweep()
    runner.sweep()

    assert dict(Operation.objects.values_list("name", "outcome")) == {
        "op-1": "unknown",
        "alive": "pending",
    }
    assert published == ["operation.unknown"]


def test_a_lease_follows_the_databases_clock(agent, clock):
    started = start(agent)

    clock.advance(days=3650)

    assert read(agent, started)["outcome"] == "pending"


def test_a_heartbeat_lengthens_the_lease_and_never_shortens_it(agent):
    started = start(agent)
    age(started, 50)
    beat(agent, started)
    beat(agent, started, lease_seconds=1)
    age(started, 50)

    now = read(agent, started)

    assert (now["outcome"], now["version"], now["attempts"][0]["heartbeats"]) == ("pending", 1, 2)


def test_a_late_heartbeat_changes_nothing(agent):
    started = abandoned(agent)

    first = beat(agent, started)

    assert first["outcome"] == "unknown"
    assert beat(agent, started) == first == read(agent, started)


def test_heartbeats_and_receipts_need_the_attempts_token(agent):
    started, other = start(agent), start(agent, "op-2")
    borrowed = {**started, "attempt_token": other["attempt_token"]}

    assert beat(agent, borrowed, 403)["code"] == "wrong_token"
    report(agent, borrowed, "succeeded", expect=403)
    report(agent, borrowed, "succeeded", expect=403, source="check")
    report(agent, {**started, "attempt_token": None}, "succeeded", expect=400)
    assert finding(agent, started, "failed", 409)["code"] == "still_pending"
    assert read(agent, started)["receipts"] == []


@pytest.mark.parametrize("outcome", ["succeeded", "failed"])
def test_a_late_receipt_settles_an_unknown_outcome(agent, published, outcome):
    started = abandoned(agent)
    assert inbox(agent) == ["op-1"]

    settled = report(agent, started, outcome, {"n": 1})

    assert (settled["outcome"], settled["settled_by"]) == (outcome, "receipt")
    assert (settled["receipt"], settled["receipts"][0]["late"]) == ({"n": 1}, True)
    assert inbox(agent) == []
    assert published == ["operation.unknown", "operation.settled"]


def test_nobody_is_paged_for_a_receipt_that_arrives_before_anyone_noticed(agent, published):
    assert report(agent, abandoned(agent), "succeeded")["outcome"] == "succeeded"
    assert published == []


def test_an_agent_can_say_that_it_does_not_know(agent):
    started = start(agent)

    unknown = report(agent, started, "unknown", {"error": "ReadTimeout"})

    assert (unknown["outcome"], unknown["receipt"]) == ("unknown", None)
    assert report(agent, started, "succeeded", 7)["receipt"] == 7
    assert report(agent, started, "unknown", "again")["outcome"] == "succeeded"


def test_all_receipts_are_kept_and_the_same_one_counts_once(agent):
    started = start(agent)
    first = report(agent, started, "succeeded", {"id": 7})

    assert report(agent, started, "succeeded", {"id": 7}) == first
    later = finding(agent, started, "succeeded", receipt={"id": 7, "state": "open"})

    assert (later["outcome"], later["receipt"]) == ("succeeded", {"id": 7})
    assert [receipt["source"] for receipt in later["receipts"]] == ["agent", "check"]


@pytest.mark.parametrize(("first", "then"), [("succeeded", "failed"), ("failed", "succeeded")])
def test_a_receipt_that_disagrees_makes_a_conflict(agent, operator, published, first, then):
    started = abandoned(agent)
    decide(operator, started, first, allow_retry=first == "failed")

    conflict = report(agent, started, then)

    assert (conflict["outcome"], conflict["retry_allowed"]) == ("conflict", False)
    assert conflict["receipts"][0]["disagreed"] is True
    assert start(agent)["execute"] is False
    assert inbox(operator) == ["op-1"]
    assert published == ["operation.unknown", "operation.decided", "operation.conflict"]


def test_only_a_decision_ends_a_conflict_and_a_resent_receipt_does_not_reopen_it(agent, operator):
    started = start(agent)
    report(agent, started, "succeeded", "T-1")
    report(agent, started, "failed")
    assert finding(agent, started, "succeeded")["outcome"] == "conflict"

    decided = decide(operator, started, "succeeded")

    assert (decided["outcome"], decided["receipt"]) == ("succeeded", "T-1")
    assert report(agent, started, "failed") == decided


def test_a_first_attempt_that_turns_out_to_have_worked_conflicts_with_the_retry(agent, operator):
    first = abandoned(agent)
    decide(operator, first, "failed", allow_retry=True)
    second = start(agent, expect=201)

    assert report(agent, first, "succeeded", "T-1")["outcome"] == "conflict"
    assert decide(operator, first, "failed", 409)["code"] == "still_pending"
    assert decide(operator, first, "succeeded")["receipt"] == "T-1"
    twice = report(agent, second, "succeeded", "T-2")

    assert twice["outcome"] == "conflict"
    assert [receipt["receipt"] for receipt in twice["receipts"]] == ["T-1", "T-2"]


@pytest.mark.parametrize("settler", ["operator", "check"])
def test_an_agent_that_wakes_and_cannot_tell_reopens_a_failure(agent, operator, settler):
    started = abandoned(agent)
    if settler == "check":
        finding(agent, started, "failed")
    else:
        decide(operator, started, "failed")
    permit(operator, started)
    assert finding(agent, started, "unknown")["outcome"] == "failed"

    assert report(agent, started, "unknown", {"error": "Timeout"})["outcome"] == "conflict"
    assert start(agent)["execute"] is False


@pytest.mark.parametrize("end", ["lapse", "unknown", "failed"])
def test_a_retry_that_may_have_doubled_a_decided_success_is_shown(agent, operator, end):
    first = abandoned(agent)
    decide(operator, first, "failed", allow_retry=True)
    second = start(agent)
    report(agent, first, "succeeded")
    decide(operator, first, "succeeded")

    age(second, 61) if end == "lapse" else report(agent, second, end)

    assert read(agent, first)["outcome"] == ("succeeded" if end == "failed" else "conflict")


def overruled_success(agent, operator):
    first = start(agent)
    finding(agent, report(agent, first, "succeeded", "T-1"), "succeeded", receipt="T-1")
    finding(agent, first, "failed")
    decide(operator, first, "failed", allow_retry=True)
    return first


def test_a_receipt_that_was_overruled_does_not_come_back_with_a_later_decision(agent, operator):
    overruled_success(agent, operator)
    second = abandoned(agent)

    assert decide(operator, second, "succeeded")["receipt"] is None
    assert report(agent, second, "succeeded", "T-2")["receipt"] == "T-2"


def test_a_check_that_finds_the_same_again_counts_against_the_decision_since(agent, operator):
    first = overruled_success(agent, operator)

    assert finding(agent, first, "succeeded", receipt="T-1")["outcome"] == "conflict"


def test_a_late_failure_of_the_first_attempt_says_nothing_of_the_second(agent, operator):
    first = abandoned(agent)
    decide(operator, first, "failed", allow_retry=True)
    second = start(agent)

    assert report(agent, first, "failed")["outcome"] == "pending"
    assert beat(agent, first)["attempts"][1]["heartbeats"] == 0
    assert report(agent, second, "succeeded")["outcome"] == "succeeded"


def test_a_decision_records_who_why_and_what_they_saw(agent, operator):
    started = abandoned(agent)

    decided = decide(operator, started, "succeeded", reason="It is T-7", receipt={"id": "T-7"})

    [decision] = decided["decisions"]
    assert (decision["reason"], decision["version"]) == ("It is T-7", 2)
    assert decision["actor"] == {"type": "key", "id": str(operator.key.id)}
    assert start(agent)["receipt"] == {"id": "T-7"}
    entries = operator.get("audit/", action="operation")["results"]
    assert [(entry["action"], entry["actor"]["type"]) for entry in entries] == [
        ("operation.succeeded", "key"),
        ("operation.lapse", "system"),
        ("operation.start", "key"),
    ]


def test_a_decision_is_refused_if_it_overlooks_anything(agent, operator):
    started = abandoned(agent)
    seen = read(operator, started)["version"]
    report(agent, started, "unknown", "The connection was reset")

    assert decide(operator, started, "failed", 409, version=seen)["code"] == "stale_version"
    decide(operator, started, "failed", 400, reason="  ")
    decide(operator, started, "succeeded", 400, allow_retry=True)
    decide(agent, started, "failed", 403)
    assert decide(operator, start(agent, "op-2"), "failed", 409)["code"] == "still_pending"
    decide(operator, started, "failed")
    assert decide(operator, started, "succeeded", 409)["code"] == "already_settled"


def test_deciding_that_it_failed_does_not_allow_a_retry(agent, operator):
    started = abandoned(agent)
    assert permit(operator, started, 409)["code"] == "not_failed"

    decide(operator, started, "failed")

    assert start(agent)["execute"] is False
    assert permit(agent, started, 403)["code"] == "needs_operator"
    report(agent, started, "failed")
    permit(agent, started, 403)
    permit(operator, started)
    assert start(agent)["execute"] is True


def test_an_agent_cannot_clear_its_own_way_with_a_check(agent, operator):
    started = abandoned(agent)

    assert finding(agent, started, "failed")["settled_by"] == "check"

    permit(agent, started, 403)
    assert inbox(operator) == ["op-1"]
    permit(operator, started, allow=False)
    assert inbox(operator) == []


def test_an_operator_can_withdraw_a_permit_for_good(agent, operator):
    started = start(agent)
    report(agent, started, "failed")
    permit(agent, started)
    permit(agent, started, 403, allow=False)

    permit(operator, started, allow=False)

    permit(agent, started, 403)
    assert start(agent)["execute"] is False


def test_nobody_is_asked_for_a_permit_once_the_agent_has_replanned(agent):
    finding(agent, abandoned(agent, thread_id="t1"), "failed")
    finding(agent, abandoned(agent, "anns", subject_id="ann"), "failed")

    start(agent, "op-2", thread_id="t1")
    start(agent, "bobs", subject_id="bob")

    assert inbox(agent) == ["anns"]
    assert len(agent.get("operations/", needs_person=False)["results"]) == 3


def test_attempts_and_receipts_have_limits(agent, monkeypatch):
    monkeypatch.setattr(limits, "ATTEMPTS_PER_OPERATION", 1)
    monkeypatch.setattr(limits, "RECEIPTS_PER_OPERATION", 1)
    started = start(agent)
    report(agent, started, "failed")

    assert permit(agent, started, 409)["code"] == "limit_reached"
    assert report(agent, started, "failed", "more", 409)["code"] == "limit_reached"
    report(agent, started, "failed", expect=200)


def not_found(api, operation, expect=None, **body):
    body = {"looked_at": start(api)["as_of"], "in_flight_seconds": 300, **body}
    return api.post(f"operations/{operation['id']}/not-found/", expect, **body)


def test_not_found_settles_nothing_while_the_request_may_be_in_flight(agent):
    started = abandoned(agent)
    version = read(agent, started)["version"]
    age(started, 290)

    early = not_found(agent, started)
    from_the_future = not_found(agent, started, looked_at="2999-01-01")
    age(started, 20)
    unbounded = not_found(agent, started, in_flight_seconds=None)

    for answer in (early, from_the_future, unbounded):
        assert (answer["outcome"], answer["version"]) == ("unknown", version)
    late = not_found(agent, started)
    assert (late["outcome"], late["settled_by"], late["retry_allowed"]) == (
        "failed",
        "check",
        False,
    )
    assert [found["settled"] for found in late["findings"]] == [False, False, False, True]


def test_it_is_the_time_of_looking_that_counts_and_not_of_reporting(agent):
    started = abandoned(agent)
    looked_at = read(agent, started)["created_at"]

    assert (
        not_found(agent, started, looked_at=looked_at, in_flight_seconds=0)["outcome"] == "unknown"
    )


def test_a_sign_of_life_after_the_lease_means_that_the_request_may_still_come(agent):
    started = abandoned(agent)
    age(started, 1_000)

    beat(agent, started)

    assert not_found(agent, started)["outcome"] == "unknown"


def test_not_found_does_not_undo_a_success(agent):
    started = start(agent)
    not_found(agent, started, 409)
    report(agent, started, "succeeded")
    age(started, 1_000)

    assert not_found(agent, started)["outcome"] == "succeeded"
