"""Operations on the operator's pages: what is shown, and what each decision does."""

import json
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.access.models import AuditEntry
from agents.core import limits
from agents.dashboard.words import ACTIONS
from tests.cast import run_jobs
from tests.dashboard.pages import link, typed, words
from tests.execution import ledger
from tests.execution.ledger import abandoned, read, report, start
from tests.loopback import Loopback
from tests.visitors import with_account


def page_of(operation):
    return f"/operations/{operation['id']}/"


def version_on(html):
    return re.search(r'name="version" value="(\d+)"', html)[1]


def offered(html):
    return re.findall(r'name="choice" value="(\w+)"(?![^>]*disabled)', html)


def decide(visitor, operation, choice, *, seen=None, **form):
    seen = seen or visitor.read(page_of(operation))
    form = {"version": version_on(seen), "choice": choice, "reason": "Looked it up", **form}
    return visitor.submit(f"{page_of(operation)}decide/", into="toasts", **form)


def in_conflict(agent, operator, name="op-1", **body):
    started = abandoned(agent, name, **body)
    ledger.decide(operator, started, "failed", reason="Not in the queue")
    report(agent, started, "succeeded", {"ticket": "T-7"})
    return started


def found_failed(agent, name="op-1", **body):
    started = abandoned(agent, name, **body)
    agent.post(f"operations/{started['id']}/receipts/", outcome="failed", source="check")
    return started


@pytest.fixture
def tickets(admin, settings):
    """A ticket service that has no tickets, and a check that asks it."""
    with Loopback(lambda received: (404, {})) as service:
        settings.OUTBOUND_HOSTS = [service.host]
        url = f"{service.url}/tickets/{{operation_id}}"
        admin.post("checks/", action="create_ticket", url=url, in_flight_seconds=600)
        yield service


def test_the_list_says_how_operations_get_here_and_filters_by_its_url(agent, staff):
    assert "the client's guard" in words(staff.read("/operations/"))
    abandoned(agent, "op-lost", task_id="job", subject_id="ann", thread_id="t1")
    report(agent, start(agent, "op-done", action="send_email"), "succeeded")

    def shown(**query):
        return re.findall(r"op-\w+", words(staff.read("/operations/", **query)))

    assert shown() == ["op-done", "op-lost"]
    lost = {
        "outcome": "unknown",
        "task": "job",
        "subject": "ann",
        "thread": "t1",
        "needs_person": 1,
    }
    for name, value in lost.items():
        assert shown(**{name: value}) == ["op-lost"], name
    assert shown(action="send_email") == shown(operation_id="op-done") == ["op-done"]
    assert "No match" in staff.read("/operations/", task="another")
    assert staff.get("/operations/", {"outcome": "maybe"}).status_code == 400


def test_the_list_is_paged_and_keeps_its_filters(agent, staff, monkeypatch):
    monkeypatch.setattr("agents.dashboard.operations.views._ROWS", 1)
    for name, action in [("op-a", "mail"), ("op-b", "other"), ("op-c", "mail")]:
        start(agent, name, action=action)

    following = link(staff.read("/operations/", action="mail"), "Next page")

    assert re.findall(r"op-\w", words(staff.get(following).content.decode())) == ["op-a"]


def test_an_unknown_outcome_shows_the_attempt_the_evidence_and_each_risk(agent, staff):
    abandoned(agent, subject_id="ann")

    inbox = staff.read("/")

    assert offered(inbox) == ["happened", "retry", "failed"]
    for expected in [
        "Create ticket title Printer on fire",
        "The lease of attempt 1 ended with no receipt.",
        "The agent was last heard from at",
        "It happened If that is wrong, the effect is lost",
        "It did not happen; allow a retry If that is wrong, it is done twice.",
        "This action has no check.",
    ]:
        assert expected in words(inbox)
    assert "after its lease had ended" not in inbox


def test_an_agent_that_outlives_its_lease_or_reports_an_error_is_told_of(agent, staff):
    slow, thrown = abandoned(agent, "slow"), start(agent, "thrown", action="mail")
    agent.post(f"operations/{slow['id']}/heartbeat/", attempt_token=slow["attempt_token"])
    report(agent, thrown, "unknown", {"error": "<b>ReadTimeout</b>"})

    assert "after its lease had ended. It may still be working" in staff.read(page_of(slow))
    html = staff.read(page_of(thrown))
    assert "Attempt 1 ended in an error." in html
    assert "&lt;b&gt;ReadTimeout" in html
    assert "lease" not in words(html)


@pytest.mark.parametrize(
    ("choice", "outcome", "runs_again"),
    [("happened", "succeeded", False), ("retry", "failed", True), ("failed", "failed", False)],
)
def test_each_choice_settles_it_and_only_one_lets_the_agent_run_again(
    agent, staff, choice, outcome, runs_again
):
    lost = abandoned(agent)

    assert decide(staff, lost, choice, result="T-1").status_code == 200

    settled = read(agent, lost)
    assert (settled["outcome"], settled["decisions"][0]["reason"]) == (outcome, "Looked it up")
    assert settled["receipt"] == ("T-1" if choice == "happened" else None)
    assert "Nothing to review" in staff.read("/")
    assert start(agent)["execute"] is runs_again


@pytest.mark.parametrize(
    ("result", "receipt"),
    [("", None), ("1.10", "1.10"), ('{"id": 7}', {"id": 7}), ('"[x]"', "[x]"), ("a\r\nb", "a\nb")],
)
def test_the_result_reaches_the_agent_as_text_or_as_json(agent, staff, result, receipt):
    decide(staff, abandoned(agent), "happened", result=result)

    assert start(agent)["receipt"] == receipt


def test_a_bad_decision_changes_nothing_and_keeps_what_was_typed(agent, staff):
    lost = abandoned(agent)
    for choice, form, complaint in [
        ("happened", {"reason": "  "}, "Say why."),
        ("happened", {"reason": "x" * (limits.REASON_CHARS + 1)}, "at most 2000 characters"),
        ("", {}, "Choose one of the answers."),
        ("allow", {}, "Only an operation that is known to have had no effect"),
        ("happened", {"result": "{id: 7}"}, "This is not JSON"),
        ("happened", {"result": "[NaN]"}, "must be finite"),
        ("happened", {"result": '"\\u0000"'}, "NUL"),
        ("happened", {"result": "x" * (limits.RECEIPT_BYTES + 1)}, "bytes at most"),
    ]:
        form = {"result": "T-1", **form}
        response = decide(staff, lost, choice, **form)
        html = response.content.decode()
        assert response.status_code in (400, 409)
        assert complaint in words(html)
        assert typed(html) == form["result"]

    assert read(agent, lost)["decisions"] == []


def test_the_second_operator_is_told_who_decided_what_and_keeps_their_words(acme, agent, staff):
    lost = abandoned(agent)
    seen = staff.read("/")
    olga = with_account(acme, "operator", email="olga@acme.example")
    decide(olga, lost, "happened", reason="It is T-9")

    response = decide(staff, lost, "retry", seen=seen, reason="Saw none")

    html = response.content.decode()
    assert response.status_code == 409
    assert re.search(
        r"olga@acme.example, .*: It was decided that it happened. It is T-9", words(html)
    )
    assert 'value="Saw none"' in html
    assert offered(html) == []
    assert len(read(agent, lost)["decisions"]) == 1


def test_new_evidence_stops_a_decision_until_it_is_chosen_again(agent, staff):
    lost = abandoned(agent)
    seen = staff.read("/")
    report(agent, lost, "unknown", {"error": "ReadTimeout"})

    html = decide(staff, lost, "retry", seen=seen, reason="Saw none").content.decode()

    assert "New evidence arrived" in html
    assert "ReadTimeout" in html
    assert 'value="Saw none"' in html
    assert " checked" not in html
    assert read(agent, lost)["outcome"] == "unknown"
    assert decide(staff, lost, "retry", seen=html).status_code == 200


def test_a_decision_works_without_scripts(agent, staff):
    lost = abandoned(agent)
    form = {"version": version_on(staff.read("/")), "choice": "happened"}

    assert "Timeline" in staff.post(f"{page_of(lost)}decide/", form).content.decode()
    assert staff.post(f"{page_of(lost)}decide/", form | {"reason": "Seen"}).url == page_of(lost)


def test_a_conflict_shows_both_sides_and_a_timeline_of_who_said_what(agent, operator, staff):
    disputed = in_conflict(agent, operator)

    for_it, against = words(staff.read("/")).split("Says that it happened")[1].split("Says that")
    assert "T-7" in for_it
    assert "Not in the queue" in against

    decide(staff, disputed, "happened")
    story = words(staff.read(page_of(disputed))).partition("Timeline")[2]
    steps = ["1 began", "lease of attempt 1", "did not happen", "contradicts", "happened. You"]
    assert re.search(".*".join(steps), story)


def test_a_doubt_that_reopens_a_failure_is_shown_against_the_decision(agent, operator, staff):
    started = abandoned(agent)
    ledger.decide(operator, started, "failed")
    report(agent, started, "unknown", {"error": "ReadTimeout"})

    doubt, _against = words(staff.read("/")).split("may have happened")[1].split("Says that")

    assert "ReadTimeout" in doubt


def test_a_retry_that_is_under_way_cannot_be_declared_failed(agent, operator, staff):
    first = abandoned(agent)
    ledger.decide(operator, first, "failed", allow_retry=True)
    start(agent)
    report(agent, first, "succeeded")

    assert offered(staff.read("/")) == ["happened"]


def test_what_a_check_found_failed_asks_only_about_a_retry(agent, staff):
    failed = found_failed(agent)
    assert offered(staff.read("/")) == ["allow", "refuse"]

    decide(staff, failed, "refuse")
    assert "Nothing to review" in staff.read("/")
    assert offered(staff.read(page_of(failed))) == ["allow"]

    decide(staff, failed, "allow")
    assert offered(staff.read(page_of(failed))) == ["refuse"]
    assert start(agent)["execute"] is True


def test_operations_with_the_same_intent_are_pointed_out(agent, staff):
    lost, twin = abandoned(agent, subject_id="ann"), start(agent, "op-2", subject_id="ann")
    report(agent, start(agent, "op-bob", subject_id="bob"), "succeeded")
    assert "Another unresolved operation" in staff.read("/")
    assert link(staff.read(page_of(lost)), "op-2") == page_of(twin)

    report(agent, twin, "succeeded")

    assert "a retry would repeat it" in staff.read("/")
    assert link(staff.read("/"), "Open it") == page_of(twin)
    html = staff.read(page_of(lost))
    assert link(html, "op-2") == page_of(twin)
    assert "op-bob" not in html


def test_check_now_shows_that_it_runs_and_then_what_it_found(agent, staff, tickets):
    lost = abandoned(agent)
    path = page_of(lost)
    assert "Asking the other system" in staff.read(path)
    assert "HX-Trigger" not in staff.get(f"{path}checking/")

    run_jobs()
    assert "outdated" in json.loads(staff.get(f"{path}checking/")["HX-Trigger"])
    assert "A check found nothing. That proves nothing: the request may be in flight" in words(
        staff.read("/")
    )

    for answer, told in [
        ((503, {}), "neither 200 nor 404. (HTTP 503)"),
        ((503, {}), "× 2"),
        ((200, {"id": "T-3"}), "A check found the effect of attempt 1."),
    ]:
        tickets.answer = lambda received, answer=answer: answer
        staff.submit(f"{path}check/", into="toasts")
        run_jobs()
        assert words(staff.read(path)).partition("Timeline")[2].count(told) == 1


def test_a_reader_sees_everything_and_cannot_act_and_a_member_sees_nothing(acme, agent, ann):
    lost, looker = abandoned(agent, subject_id="ann"), with_account(acme, "reader")

    html = looker.read("/")
    assert "it is done twice" in html
    assert "<fieldset disabled>" in html
    assert 'name="reason"' not in html
    assert decide(looker, lost, "happened").status_code == 403
    assert looker.submit(f"{page_of(lost)}check/").status_code == 403

    assert "/operations/" not in ann.read("/review/")
    assert {ann.get(path).status_code for path in ("/operations/", page_of(lost))} == {403}
    assert read(agent, lost)["outcome"] == "unknown"


def test_the_inbox_holds_operations_and_tasks_oldest_first(agent, staff):
    abandoned(agent, "op-newer")
    ledger.age(abandoned(agent, "op-older"), 100)
    ledger.move(agent, ledger.new_task(agent), "waiting", question="Which printer?")

    assert re.search("op-older.*op-newer.*Which printer", words(staff.read("/")))
    assert "Which printer" not in staff.read("/", queue="operations")
    assert "op-older" not in staff.read("/", queue="tasks")


def test_subjects_threads_and_the_audit_log_lead_to_their_work(agent, staff):
    agent.say("The printer is on fire")
    task = ledger.new_task(agent, goal="Put the fire out", thread_id="t1")
    lost = abandoned(agent, task_id="task-1")
    decide(staff, lost, "retry")
    html = staff.read(page_of(lost))

    assert link(html, "Put the fire out") == f"/tasks/{task['id']}/"
    assert link(staff.read(link(html, "ann")), "Put the fire out") == f"/tasks/{task['id']}/"
    thread = staff.read(link(html, "t1")).partition("<main")[2]
    assert link(thread, "Operations") == "/operations/?thread=t1"
    assert link(thread, "Tasks") == "/tasks/?thread=t1"
    assert link(staff.read("/audit/", action="operation"), "Allowed a retry") == page_of(lost)
    assert set(AuditEntry.objects.values_list("action", flat=True)) <= set(ACTIONS)


def test_a_task_alone_ends_the_wait_for_the_first_write(agent, staff):
    assert "Waiting for the first write" in staff.read("/")
    ledger.new_task(agent)

    assert "Nothing to review" in staff.read("/")
    assert link(staff.read("/connect/first-write/"), "Open the tasks") == "/tasks/"


def test_an_operation_is_erased_only_once_settled_and_the_pages_say_what_stays(agent, staff):
    task, lost = ledger.new_task(agent), abandoned(agent, task_id="task-1")
    path = f"/erase/operation/{lost['id']}/"
    assert path not in staff.read(page_of(lost))
    decide(staff, lost, "happened")

    assert "Erase this task?" in staff.read(f"/erase/task/{task['id']}/")
    preview = words(staff.read(link(staff.read(page_of(lost)), "Erase")))
    assert re.search(r"Erase this operation\?.* op-1 .*undoes nothing in the other system", preview)
    assert "never run it again" in staff.read(staff.post(path).url)
    assert staff.get(page_of(lost)).status_code == 410
    assert "Erased an operation" in staff.read("/health/")


def test_more_operations_take_no_more_queries(agent, operator, staff):
    def add(n):
        body = {"task_id": f"task-{n}", "subject_id": "ann"}
        abandoned(agent, f"lost-{n}", **body)
        in_conflict(agent, operator, f"disputed-{n}", **body)
        found_failed(agent, f"failed-{n}", action=f"mail-{n}", **body)
        asking = ledger.new_task(agent, f"asking-{n}", subject_id="ann")
        ledger.move(agent, asking, "waiting", question="Why?")
        agent.get("operations/")  # This ends the leases that are overdue.

    def queries():
        subject = agent.get("subjects/")["results"][0]["id"]
        with CaptureQueriesContext(connection) as made:
            for path in ("/", "/operations/", f"/subjects/{subject}/"):
                staff.read(path)
        return len(made)

    add(0)
    few = queries()
    add(1)

    assert queries() == few


def test_an_admin_is_led_to_a_new_check_and_known_actions_are_suggested(acme, agent, staff):
    abandoned(agent, action="send mail&more")
    boss, option = with_account(acme, "admin"), '<option value="send mail&amp;more">'

    form = boss.get(link(boss.read("/"), "Add a check")).text

    assert 'name="action" value="send mail&amp;more"' in form
    assert option in form
    assert option in staff.read("/operations/")
    assert "Add a check" not in staff.read("/")


def test_a_retry_of_what_was_reported_twice_says_so(agent, operator, staff):
    first = abandoned(agent)
    ledger.decide(operator, first, "failed", allow_retry=True)
    report(agent, start(agent), "succeeded")
    report(agent, first, "succeeded")

    assert "allow a retry It has been reported as done twice already" in words(staff.read("/"))


def test_no_arguments_and_very_many_are_told_in_words(agent, staff):
    for n, arguments in enumerate([[], {}, None, 0, {f"k{n:03}": n for n in range(300)}]):
        abandoned(agent, f"op-{n}", arguments=arguments)

    inbox = words(staff.read("/"))

    assert inbox.count("No arguments") == 3
    assert "k004 4 … and 295 more" in inbox


def test_the_inbox_leaves_a_long_receipt_to_the_operations_page(agent, staff):
    started = start(agent)
    report(agent, started, "unknown", {"error": "Timeout"})
    report(agent, started, "unknown", {"trace": "frame " * 1_000})

    inbox = words(staff.read("/"))

    assert re.search("error Timeout .* too long to show here", inbox)
    assert "frame" not in inbox
    assert "frame" in staff.read(page_of(started))


def test_threads_paused_only_on_operations_stay_out_of_the_inbox_at_no_cost_each(agent, staff):
    def pause(thread, **question):
        lost = abandoned(agent, f"op-{thread}", thread_id=thread)
        question = question or {"type": "unresolved_operation", "id": lost["id"], "note": "x" * 99}
        agent.post("checkpoints/", thread_id=thread, state={}, waiting_for=question)
        agent.get("operations/")  # This ends the leases that are overdue.
        with CaptureQueriesContext(connection) as made:
            staff.read("/")
        return len(made)

    pause("asking", question="May I pay?")
    assert pause("held-1") == pause("held-2")

    html = staff.read("/")
    assert "All 4 Operations 3 Waiting threads 1" in words(html)
    assert '<span class="count urgent">4</span>' in staff.read("/audit/")
    assert "May I pay?" in html
    assert "held-1" in staff.read("/threads/", waiting=1)
