"""The playground's pages, with and without an LLM."""

import json
import re
from datetime import timedelta
from html import unescape

import pytest
from django.db import connection
from django.utils import timezone

from agents.access.models import AuditEntry
from agents.consolidation.model.budget import spent_today
from agents.contexts.models import Context
from agents.core import limits
from agents.dashboard.playground import replying
from agents.execution.models import Artifact, Attempt, Operation, Task
from agents.jobs import runner
from agents.jobs.models import Job, Status
from agents.memory.models import Record
from agents.threads.models import Message, Thread
from tests.cast import at_once, run_jobs
from tests.dashboard.pages import link, words
from tests.inference.llm import completion, scripted_llm
from tests.visitors import Visitor, through_review_link

__all__ = ["scripted_llm"]


class Chat:
    def __init__(self, visitor, **setup):
        self.visitor, self.setup, self.url, self.presses = visitor, setup, "/playground/", 0

    def press(self, act="", **form):
        self.presses += 1
        form = {"token": f"{id(self)}-{self.presses}", **self.setup, **form}
        response = self.visitor.submit(self.url.partition("?")[0] + act, into="toasts", **form)
        if "HX-Trigger" in response:
            self.url = json.loads(response["HX-Trigger"])["played"]["url"]
        return response

    def say(self, *texts, **form):
        for text in texts:
            assert self.press(text=text, **form).status_code == 204

    @property
    def html(self):
        return self.visitor.get(self.url).content.decode()

    def quadrant(self, name):
        return words(self.html.partition(f'id="{name}">')[2].partition("</section>")[0])

    @property
    def poll(self):
        found = re.search(r'hx-get="(/playground/[^"]*)"', self.html)
        return found and unescape(found[1])


@pytest.fixture
def chat(staff):
    return Chat(staff)


def said():
    return list(Message.objects.order_by("created_at").values_list("role", "text"))


def run_replies():
    for job in Job.objects.filter(kind=replying.JOB, status=Status.QUEUED):
        runner.run(job.id)


def test_with_no_llm_it_shows_the_context_and_fakes_no_reply(chat):
    chat.say("Меня зовут Вера")
    run_jobs()
    chat.say("Как меня зовут?")
    run_jobs()
    html = chat.html

    assert said() == [("user", "Меня зовут Вера"), ("user", "Как меня зовут?")]
    assert "No LLM is set, so nothing answers" in html
    assert all(m["content"] in unescape(html) for m in Context.objects.latest("id").messages)
    assert re.findall(r'href="/contexts/([-\w]{36})/"', html) == [
        str(context.id) for context in Context.objects.order_by("id")
    ]
    assert "Name: Вера New In the context Меня зовут Вера" in chat.quadrant("knowledge")
    assert "Steps taken 2" in chat.quadrant("scratchpad")


def test_it_polls_only_while_something_is_pending_and_redraws_only_on_a_change(chat, staff):
    chat.say("I live in Perm")
    poll = chat.poll

    assert staff.get(poll).status_code == 204
    run_jobs()
    redrawn = staff.get(poll, headers={"HX-Target": "playground"}).content.decode()
    assert "Home: Perm" in words(redrawn)
    assert "<textarea" not in redrawn
    assert chat.poll is None


def test_the_window_is_the_contexts_own_and_the_thread_keeps_its_settings(staff):
    chat = Chat(staff, window=1, budget=900, scope="/acme//trips")
    chat.say("first", "second")
    chat.setup = {}
    chat.say("third")

    assert "first Pushed out second third Request" in chat.quadrant("working")
    assert link(chat.html, "New thread") == (
        "/playground/?subject=playground&scope=acme%2Ftrips&window=1&budget=900"
    )


def test_a_message_sent_twice_is_stored_once_and_the_same_words_said_anew_twice(chat):
    for url in ["/playground/"] * 2:
        chat.url = url
        chat.say("Yes", token="first")
    chat.say("Yes", "Yes", token="second")

    assert said() == [("user", "Yes")] * 2
    assert (Thread.objects.count(), Context.objects.count()) == (1, 2)
    assert Task.objects.get().scratchpad["step_count"] == 2


def test_bad_input_names_its_cause_and_stores_nothing(chat):
    for form, cause in [
        ({"text": " \n"}, "Message: This field is required"),
        ({"text": "x" * (limits.PLAYGROUND_MESSAGE_CHARS + 1)}, "at most 10000 characters"),
        ({"text": "Hi", "window": limits.PLAYGROUND_TURNS + 1}, "Window in turns"),
    ]:
        refused = chat.press(**form)

        assert (refused.status_code, said(), Task.objects.count()) == (400, [], 0)
        assert cause in refused.content.decode()


def test_a_budget_that_is_too_small_keeps_the_message_for_another_try(chat):
    assert "The budget less the reserve is 5" in chat.press(text="Hi", budget=5).content.decode()
    assert "Try again" in chat.html

    chat.press("answer/", budget=500)

    assert said() == [("user", "Hi")]
    assert Context.objects.get().settings["budget_tokens"] == 500


def test_a_real_subject_is_written_to_only_on_purpose_and_can_tell(acme, agent, staff):
    agent.home("Kazan")
    chat = Chat(staff, subject="ann")

    assert "can replace their facts" in staff.read("/playground/", subject="ann")
    assert (chat.press(text="I live in Perm").status_code, said()) == (409, [])
    chat.say("I live in Perm", confirmed="on")
    run_jobs()

    thread, ann = Thread.objects.get(), through_review_link(acme, "ann")
    assert agent.profile() == {"home": "Perm"}
    assert "Erase the subject" not in chat.html
    assert "Playground: I live in Perm" in ann.read("/threads/")
    assert "An operator, in the playground" in ann.read(f"/threads/{thread.id}/")
    assert "An operator typed this in the playground" in ann.read("/me/")
    assert AuditEntry.objects.get(action="thread.playground").target_id == thread.id


def test_changing_a_fact_by_hand_does_not_make_the_subject_real(chat, staff):
    chat.say("I live in Perm")
    run_jobs()
    form = {"version": 1, "statement": "Lives in Omsk", "value": "Omsk"}
    staff.submit(f"{link(chat.html, 'Home: Perm')}supersede/", **form)

    assert "Omsk" in chat.quadrant("knowledge")
    assert "real memory" not in chat.html


def test_an_agents_own_thread_can_not_be_continued(agent, chat):
    agent.say("Hello")
    chat.url = f"/playground/{Thread.objects.get().id}/"

    assert [chat.press(act, text="Hi").status_code for act in ("", "operation/")] == [404, 404]
    assert said() == [("user", "Hello")]


def test_a_pause_is_respected_and_a_cancelled_task_does_not_end_the_chat(acme, chat, staff):
    chat.say("Hello")
    task = Task.objects.get()
    staff.submit(f"/tasks/{task.id}/cancel/", state_version=task.state_version, reason="Done")
    through_review_link(acme, "playground").submit("/privacy/pause/", version=1, paused="true")
    chat.say("I live in Perm")
    run_jobs()

    assert "Off the record" in chat.html
    assert "Perm" not in chat.quadrant("knowledge")
    assert "Cancelled Steps taken 1" in chat.quadrant("scratchpad")


def test_erasing_the_subject_takes_everything_and_a_late_request_brings_nothing_back(chat, staff):
    chat.say("My name is Vera", token="first")
    run_jobs()
    chat.press("operation/")

    staff.submit(link(chat.html, "Erase the subject"))
    late = chat.press(text="Hello")
    chat.url = "/playground/"
    resent = chat.press(text="My name is Vera", token="first")
    run_jobs()

    assert (late.status_code, resent.status_code) == (410, 410)
    for model in (Thread, Message, Context, Task, Operation, Artifact):
        assert not model.with_hidden.exists(), model


def test_the_llm_answers_from_exactly_the_stored_context_and_is_paid_for(acme, chat, scripted_llm):
    scripted_llm.script = [completion("Hello, <b>Vera</b>")]
    chat.say("My name is Vera")
    assert "scripted is answering" in chat.html
    run_replies()

    assert scripted_llm.requests[0]["messages"] == Context.objects.get().messages
    assert said() == [("user", "My name is Vera"), ("assistant", "Hello, <b>Vera</b>")]
    assert "Hello, &lt;b&gt;Vera" in chat.html
    assert "Replies 1" in chat.quadrant("scratchpad")
    assert spent_today(acme.id).tokens == 450


def test_a_failed_reply_says_why_and_trying_again_gives_one(chat, scripted_llm):
    failures = {
        "endpoint answered with an error": (500, {}),
        "reply was cut off": completion("Hel", "length"),
        "reply was empty": completion("<think>Hm</think>"),
    }
    scripted_llm.script = [*failures.values(), completion("Hello")]
    chat.say("Hi")

    for cause in failures:
        run_replies()
        assert cause in chat.html
        assert said() == [("user", "Hi")]
        chat.press("answer/")
    for _time in range(2):
        chat.press("answer/")
        run_replies()

    assert said() == [("user", "Hi"), ("assistant", "Hello")]
    assert scripted_llm.requests == scripted_llm.requests[:1] * 4


def test_the_daily_cap_stops_the_call_and_going_on_clears_the_inbox(chat, scripted_llm):
    scripted_llm.configure(daily_tokens=100)
    chat.say("Hi")
    run_replies()

    assert "daily cap" in chat.html
    assert scripted_llm.requests == []
    chat.say("Hello?")
    assert not Job.objects.filter(status=Status.FAILED).exists()


def test_a_message_that_overtakes_a_reply_gets_the_only_one(chat, scripted_llm):
    scripted_llm.script = [completion("To both")]
    chat.say("One", "Two")
    run_replies()

    assert said() == [("user", "One"), ("user", "Two"), ("assistant", "To both")]
    assert len(scripted_llm.requests) == 1


def test_a_reply_is_dropped_if_what_it_was_told_is_erased_meanwhile(
    agent, staff, scripted_llm, monkeypatch
):
    home, complete = agent.home("Kazan"), replying._complete
    scripted_llm.script = [completion("In Kazan")]
    Chat(staff, subject="ann", confirmed="on").say("Where do I live?")

    def complete_and_erase(context):
        agent.post("erasures/", memory_id=home["id"])
        return complete(context)

    monkeypatch.setattr(replying, "_complete", complete_and_erase)
    run_replies()

    assert "Kazan" in scripted_llm.requests[0]["messages"][0]["content"]
    assert said() == [("user", "Where do I live?")]


def test_a_double_submit_and_a_job_run_twice_give_one_reply(
    transactional_db, acme, staff, scripted_llm, monkeypatch
):
    scripted_llm.script = [completion("Hello")]
    twin, complete = Visitor(), replying._complete
    twin.cookies = staff.cookies
    at_once(*(lambda v=v: Chat(v).say("Hi", token="same") for v in (staff, twin)))
    job = Job.objects.get(kind=replying.JOB)

    def complete_outside_a_transaction(context):
        assert not connection.in_atomic_block
        return complete(context)

    monkeypatch.setattr(replying, "_complete", complete_outside_a_transaction)
    at_once(*[lambda: replying.reply(acme.id, job.target_id)] * 2)

    assert said() == [("user", "Hi"), ("assistant", "Hello")]
    assert Context.objects.count() == 1


def test_an_idle_chats_task_is_paused_until_the_next_message(chat, agent):
    def statuses():
        return list(Task.objects.order_by("id").values_list("status", flat=True))

    def rest():
        Task.objects.update(updated_at=timezone.now() - limits.PLAYGROUND_IDLE)
        runner.tidy()

    agent.post("tasks/", task_id="real", goal="Work", status="running")
    chat.say("Hello")
    runner.tidy()
    assert statuses() == ["running", "running"]
    rest()
    assert statuses() == ["running", "waiting"]
    chat.say("Again")
    assert statuses() == ["running", "running"]
    rest()
    Chat(chat.visitor).say("A new thread")
    assert statuses() == ["running", "cancelled", "running"]


def lapsed_demo(chat):
    chat.say("Hello")
    run_jobs()
    for _time in range(2):
        assert chat.press("operation/", token="once").status_code == 204
    assert chat.poll
    assert "Under way" in chat.quadrant("scratchpad")
    Attempt.objects.update(lease_ends_at=Attempt.objects.get().started_at - timedelta(seconds=1))
    assert re.search("Waiting .* Unknown", chat.quadrant("scratchpad"))
    return Operation.objects.get()


def decide(staff, operation, choice):
    form = {"version": operation.version, "choice": choice, "reason": "Looked"}
    assert staff.submit(f"/operations/{operation.id}/decide/", **form).status_code == 200


def test_the_demo_operation_has_its_effect_once_and_is_settled_in_the_inbox(chat, staff):
    operation = lapsed_demo(chat)
    assert (chat.poll, operation.receipts.count()) == (None, 0)
    assert chat.press("operation/").status_code == 409

    path, _hash, card = link(chat.html, "Settle it in the Inbox").partition("#")
    inbox = staff.read(path).partition(f'id="{card}"')[2]
    found = staff.get(link(inbox, "Look for the file")).content.decode()
    assert operation.name in staff.read(link(found, Artifact.objects.get().name))
    decide(staff, operation, "happened")

    assert re.search("Running .* Happened Run a demo", chat.quadrant("scratchpad"))


def test_a_retry_that_was_wrongly_allowed_files_the_ticket_twice_and_no_more(chat, staff):
    decide(staff, lapsed_demo(chat), "retry")
    assert "Run it again" in chat.html

    for _time in range(2):
        chat.press("operation/", again="1")

    assert (Operation.objects.get().outcome, Artifact.objects.count()) == ("succeeded", 2)


def test_a_new_thread_ends_the_subjects_earlier_tasks_and_no_procedure_comes_of_it(chat, staff):
    operation = lapsed_demo(chat)
    second, others = Chat(staff), Chat(staff, subject="other")
    others.say("Hello")
    second.say("Hello")
    assert "Waiting" in chat.quadrant("scratchpad")
    decide(staff, operation, "retry")
    chat.press("operation/", again="1")

    third = Chat(staff)
    third.say("Hello")
    run_jobs()

    statuses = Task.objects.order_by("created_at").values_list("status", flat=True)
    assert list(statuses) == ["cancelled", "running", "cancelled", "running"]
    assert not Record.objects.exists()
