"""The pages of tasks and artifacts."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.core import limits
from agents.execution.tasks import transitions
from tests.cast import run_jobs
from tests.dashboard.pages import link, typed, words
from tests.execution.files import own_folder, stored_files, upload  # noqa: F401
from tests.execution.ledger import abandoned, move, new_task, read_task, report, start
from tests.visitors import with_account

pytestmark = pytest.mark.usefixtures("folder")
MARKUP = "<img src=x onerror=alert(1)>"


def url(task, part=""):
    return f"/tasks/{task['id']}/{part}"


def change(agent, task, **body):
    version = read_task(agent, task)["state_version"]
    return agent.patch(f"tasks/{task['id']}/", state_version=version, **body)


def fields(html):
    return dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', html))


@pytest.fixture
def asking(agent):
    return move(agent, new_task(agent, goal="Refund order 7"), "waiting", question="Card or cash?")


def test_the_list_tells_nothing_yet_from_no_match_and_filters_by_its_url(staff, agent):
    assert "No tasks yet" in staff.read("/tasks/")
    new_task(agent, "a", goal="Вернуть заказ", subject_id="ann", owner="billing")
    move(agent, new_task(agent, "b", goal="Book a room"), "waiting", question="Which?")
    for query, shown, hidden in (
        ({"q": "ВЕРНУТЬ"}, "Вернуть заказ", "Book a room"),
        ({"subject": "ann", "owner": "billing"}, "Вернуть заказ", "Book a room"),
        ({"status": "needs_person"}, "Book a room", "Вернуть заказ"),
        ({"status": "failed"}, "No match", "No tasks yet"),
    ):
        page = words(staff.read("/tasks/", **query))
        assert shown in page
        assert hidden not in page
    assert staff.get("/tasks/?status=done").status_code == 400


def test_a_longer_list_is_paged_and_takes_no_more_queries(staff, agent):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            return staff.read("/tasks/"), len(captured)

    def add(numbers):
        for n in numbers:
            task = new_task(agent, f"task-{n}.", subject_id=f"s{n}")
            move(agent, task, "completed") if n % 2 else start(
                agent, f"op-{n}", task_id=f"task-{n}."
            )

    add(range(2))
    few = queries()[1]
    add(range(2, 52))
    html, many = queries()
    assert many <= few
    assert re.findall(r"task-\d+\.", staff.read(link(html, "Next page"))) == ["task-1.", "task-0."]


def test_a_claim_of_done_is_shown_as_unverified_until_something_backs_it(staff, agent):
    bare, backed = new_task(agent, "bare"), new_task(agent, "backed")
    report(agent, start(agent, task_id="backed"), "succeeded")
    for task in (bare, backed):
        move(agent, task, "completed")
    for page in (staff.read(url(bare)), staff.read("/tasks/", q="bare")):
        assert "Completed, unverified" in page
        assert "No receipt or artifact backs" in page
    for page in (staff.read(url(backed)), staff.read("/tasks/", q="backed")):
        assert "unverified" not in page


def test_a_task_is_told_in_words(staff, agent):
    refs = [{"kind": "order", "id": "1042", "version": "3"}]
    task = new_task(agent, goal="Refund", status="queued", owner="billing", external_refs=refs)
    move(agent, task, "running")
    change(agent, task, phase="paying", scratchpad={"total_cost": 12})
    change(agent, task, merge={"scratchpad.step_count": 2, "scratchpad.results": [{"found": 1}]})
    upload(agent, b"one\n", task_id="task-1")
    operation = abandoned(agent, task_id="task-1")

    html = staff.read(url(task))
    page = words(html)
    assert re.findall(r'<li><span class="badge status task-(\w+)', html) == [
        "queued",
        "running",
        "waiting",
    ]
    for expected in (
        "Owner billing",
        "Steps taken 2 Results so far found: 1 Total cost 12",
        "order 1042 version 3",
        "An operation's outcome is unknown. The task waits until an operation is settled.",
        "An artifact was added.",
        "Steps taken: + 2",
        "Phase: paying",
    ):
        assert expected in page
    assert link(html, "Open the operation") == f"/operations/{operation['id']}/"
    assert "one" in words(staff.read(link(html, "build.log")))


def test_the_whole_journal_is_paged(staff, agent):
    task = new_task(agent)
    for _ in range(50):
        agent.patch(f"tasks/{task['id']}/", state_version=1, merge={"scratchpad.step_count": 1})
    first = staff.read(link(staff.read(url(task)), "The whole journal"))
    assert first.count("The task was updated.") == 50
    assert "The task was created." in staff.read(link(first, "Next page"))


def test_an_answer_from_the_inbox_reaches_the_agent(staff, agent, asking):
    inbox = staff.read("/review/")
    assert "Card or cash?" in inbox
    sent = staff.submit(url(asking, "answer/"), into="toasts", answer="Card", **fields(inbox))
    task = read_task(agent, asking)
    assert (sent.status_code, task["status"], task["answer"]) == (200, "running", "Card")
    assert "Card or cash?" not in staff.read("/review/")


def test_an_answer_to_an_older_question_is_kept_and_not_sent(staff, agent, asking):
    form = {"answer": "Cash", **fields(staff.read("/"))}
    move(agent, asking, "running")
    move(agent, asking, "waiting", question="Which card?")
    refused = staff.submit(url(asking, "answer/"), into="toasts", **form)
    html = refused.content.decode()
    assert (refused.status_code, typed(html)) == (409, "Cash")
    assert "This is what changed: The task waits for a person." in words(html)
    assert "Question: Which card?" in words(html)
    assert read_task(agent, asking)["answer"] is None
    assert staff.post(url(asking, "answer/"), {**fields(html), "answer": "Visa"}).status_code == 302


def test_the_second_of_two_answers_is_shown_the_first(staff, operator, asking):
    version = asking["state_version"]
    operator.post(f"tasks/{asking['id']}/answer/", state_version=version, answer="Card")
    html = staff.post(url(asking, "answer/"), {"state_version": version, "answer": "Cash"}).text
    assert "Answer: Card" in words(html)
    assert typed(html) == "Cash"
    assert "Send the answer</button>" not in html


def test_cancelling_needs_a_reason_and_leaves_operations_in_doubt(staff, agent):
    task = new_task(agent)
    operation = abandoned(agent, task_id="task-1")
    html = staff.read(url(task, "cancel/"))
    assert "does not stop or settle these operations" in html
    assert link(html, "op-1") == f"/operations/{operation['id']}/"
    assert staff.submit(url(task, "cancel/"), reason=" ", **fields(html)).status_code == 400
    assert staff.submit(url(task, "cancel/"), reason="Withdrawn", **fields(html)).status_code == 200

    assert "The task was cancelled. You" in words(staff.read(url(task)))
    assert len(agent.get("operations/", outcome="unknown", needs_person=True)["results"]) == 1
    assert start(agent, "op-2", 409, task_id="task-1")["code"] == "task_finished"


def test_a_busy_task_can_be_cancelled_once_its_changes_were_shown(staff, agent):
    task = new_task(agent)
    form = fields(staff.read(url(task, "cancel/")))
    change(agent, task, phase="shipping")
    refused = staff.submit(url(task, "cancel/"), reason="Withdrawn", **form)
    assert (refused.status_code, typed(refused.text)) == (409, "Withdrawn")
    assert "Phase: shipping" in words(refused.text)
    change(agent, task, phase="billing")
    staff.submit(url(task, "cancel/"), reason="Withdrawn", **fields(refused.text))
    assert read_task(agent, task)["status"] == "cancelled"


def test_the_resume_check_runs_only_on_request(staff, agent, folder):
    task = new_task(agent, external_refs=[{"kind": "order", "id": "7"}])
    upload(agent, b"one\n", task_id="task-1")
    checked = words(staff.submit(url(task, "resume-check/"), into="toasts").text)
    assert "Nothing that was checked stands in the way." in checked
    assert "order 7 No check is set up for objects of this kind. Not checked" in checked
    stored_files(folder)[0].write_bytes(b"two\n")
    assert "has changed" not in staff.read(url(task))
    checked = words(staff.post(url(task, "resume-check/")).text)
    assert "An artifact has changed. build.log Changed" in checked


def test_a_reader_sees_a_question_and_no_way_to_act(acme, asking):
    html = with_account(acme, "reader").read(url(asking))
    assert "Card or cash?" in html
    assert not re.search("<textarea|/cancel/|/erase/", html)


def test_a_log_is_read_by_range_and_a_match_leads_to_its_place(staff, agent):
    rows = [f"Платёж {n}" if n == 450 else f"step {n}." for n in range(1, 701)]
    path = f"/tasks/artifacts/{upload(agent, chr(10).join(rows).encode())['id']}/"

    def numbers(html):
        found = re.findall(r'<li id="L(\d+)"', html)
        return int(found[0]), int(found[-1])

    first = staff.read(path)
    assert numbers(first) == (1, 200)
    assert numbers(staff.read(link(first, "Later lines"))) == (201, 400)
    assert numbers(staff.read(link(first, "To the end"))) == (501, 700)
    found = staff.read(path, q="ПЛАТЕЖ")
    assert "<mark>Платёж</mark> 450" in found
    assert numbers(staff.read(link(found, "450"))) == (445, 644)
    assert numbers(staff.read(link(staff.read(path, q="step"), "Search further"))) == (51, 100)
    assert "The file ends before that line." in staff.read(path, start=701)

    download = staff.get(link(first, "Download"))
    assert download["Content-Disposition"] == 'attachment; filename="build.log"'
    assert b"".join(download.streaming_content).decode().splitlines() == rows


def test_an_artifact_whose_file_is_missing_can_still_be_erased(staff, agent, folder):
    path = f"/tasks/artifacts/{upload(agent, b'one')['id']}/"
    stored_files(folder)[0].unlink()
    html = staff.read(path)
    assert "file is missing from the storage" in words(html)
    staff.submit(link(html, "Erase"))
    run_jobs()
    assert staff.get(path).status_code == 410
    assert "No artifacts yet" in staff.read("/tasks/artifacts/")


def test_what_an_agent_wrote_stays_text(staff, agent):
    texts = dict.fromkeys(["goal", "phase", "owner", "run_id", "next_action", "thread_id"], MARKUP)
    refs = [{"kind": MARKUP, "id": MARKUP, "version": "<img>"}]
    pad = {MARKUP: MARKUP, "results": [MARKUP]}
    task = new_task(
        agent, MARKUP, scratchpad=pad, external_refs=refs, artifact_refs=[MARKUP], **texts
    )
    file = upload(agent, MARKUP.encode(), name=MARKUP, task_id=MARKUP)
    start(agent, MARKUP, action=MARKUP, task_id=MARKUP)
    move(agent, task, "waiting", question=MARKUP, reason=MARKUP)
    paths = [url(task), url(task, "cancel/"), url(task, "journal/"), "/tasks/", "/review/"]
    paths += [f"/tasks/artifacts/{rest}" for rest in ("", f"{file['id']}/", f"{file['id']}/?q=src")]
    for html in [*map(staff.read, paths), staff.post(url(task, "resume-check/")).text]:
        assert "&lt;img" in html
        assert "<img>" not in html
        assert "<img src=x" not in html


def test_a_busy_task_takes_an_answer_for_as_long_as_it_asks_the_same(staff, agent):
    task = new_task(agent, scratchpad={"needs_person": True})
    assert "It needs a person. Running" in words(staff.read("/tasks/"))
    earlier = fields(staff.read("/"))
    for flag in (False, True):
        change(agent, task, scratchpad={"needs_person": flag})
    seen = fields(staff.read("/"))
    change(agent, task, merge={"scratchpad.step_count": 1})

    assert staff.submit(url(task, "answer/"), answer="Stop", **earlier).status_code == 409
    assert staff.submit(url(task, "answer/"), answer="Go on", **seen).status_code == 200
    assert staff.submit(url(task, "answer/"), answer="Again", **seen).status_code == 409
    assert read_task(agent, task)["answer"] == "Go on"


@pytest.fixture
def busy(agent, asking, monkeypatch):
    """A task that its agent changes again just before each act gets the lock."""
    lock = transitions.lock_task

    def lock_after_a_step(actor, id):
        version = read_task(agent, asking)["state_version"]
        change(agent, asking, phase=f"step {version}")
        return lock(actor, id)

    monkeypatch.setattr(transitions, "lock_task", lock_after_a_step)
    return asking


def test_an_answer_reaches_a_task_however_often_its_agent_changes_it(staff, agent, busy):
    form = fields(staff.read(url(busy)))

    staff.submit(url(busy, "answer/"), **form, answer="Card")

    assert read_task(agent, busy)["answer"] == "Card"


def test_cancelling_anyway_does_not_lose_a_race_with_the_agent(staff, agent, busy):
    staff.submit(url(busy, "cancel/"), state_version=1, reason="It loops", anyway=1)

    assert read_task(agent, busy)["status"] == "cancelled"


def test_a_line_break_in_an_answer_is_one_character_as_in_the_box(staff, agent, asking):
    lines = ["Card"] * (limits.TASK_TEXT_CHARS // 5)
    form = {"state_version": asking["state_version"], "answer": "\r\n".join(lines)}

    staff.post(url(asking, "answer/"), form)

    assert read_task(agent, asking)["answer"] == "\n".join(lines)
