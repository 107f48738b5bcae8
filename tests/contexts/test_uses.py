"""Whose a context is, where a record was used, and what an agent reports of it."""

import pytest

from agents.access.actor import Actor, Party
from agents.access.models import Subject
from agents.contexts import making, reading
from agents.contexts.models import Context, Use
from agents.core.errors import Forbidden
from agents.jobs import runner
from tests.cast import Api
from tests.contexts.chats import ask, assistant, contents, small_talk, store, texts, user
from tests.execution import ledger
from tests.visitors import through_review_link, with_account


def listed(api, **query):
    return [context["id"] for context in api.get("contexts/", **query)["results"]]


def report(api, context, memory, verdict="wrong", expect=200):
    path = f"contexts/{context['id']}/feedback/"
    return api.post(path, expect, memory_id=memory["id"], verdict=verdict)


def test_the_subject_and_the_scope_come_from_the_key_the_thread_or_the_task(agent, anns_agent):
    agent.home("Kazan")
    agent.home("Omsk", scope="work")
    agent.remember("Open at nine", key="hours", subject_id=None)
    store(agent, small_talk(1), scope="work/reports")
    ledger.new_task(agent, thread_id="t1")

    def profile(api, **body):
        return texts(ask(api, "Hi", subject_id=None, **body), "profile")

    assert profile(agent) == ["Open at nine"]
    assert profile(anns_agent) == profile(agent, thread_id="t1", scope="")
    assert profile(anns_agent) == ["Lives in Kazan", "Open at nine"]
    assert profile(agent, thread_id="t1") == profile(agent, task_id="task-1")
    assert profile(agent, thread_id="t1") == ["Lives in Omsk", "Open at nine"]


def test_another_subjects_things_are_refused_or_look_missing(acme, agent):
    store(agent, small_talk(1))
    ledger.new_task(agent, subject_id="ann")
    bobs = Api(acme, "agent", subject="bob")

    for named in ({"thread_id": "t1"}, {"task_id": "task-1"}):
        refusal = agent.post("contexts/", 409, query="Hi", subject_id="bob", **named)
        assert refusal["code"] == "subject_differs"
    for named in ({"task_id": "task-1"}, {"task_id": "none"}, {"subject_id": "ann"}):
        bobs.post("contexts/", 404, query="Hi", **named)
    for thread in ("t1", "none"):
        assert contents(ask(bobs, "Hi", subject_id=None, thread_id=thread)) == ["Hi"]


def test_a_reader_gets_the_same_messages_and_stores_nothing(agent, reader):
    agent.home("Kazan")

    seen = ask(reader, "Hi")

    assert (seen["id"], ask(reader, "Hi", subject_id="new")["subject_id"]) == (None, "new")
    assert (Context.objects.count(), Subject.objects.count()) == (0, 1)
    assert seen["messages"] == ask(agent, "Hi")["messages"]


def test_a_stored_request_can_be_run_again_with_changes_but_not_by_a_member(acme, agent, reader):
    agent.remember("Owns a parrot")
    context = ask(agent, messages=[*small_talk(3), user("Hi")], instructions="Be kind.")
    ann = Subject.objects.get().id
    member = Actor(workspace_id=acme.id, role="member", party=Party("link"), subject_id=ann)

    same = making.rerun(reader.actor, context["id"])
    other = making.rerun(reader.actor, context["id"], query="My parrot?", budget_tokens=150)

    assert same.messages == context["messages"]
    assert "Owns a parrot" in other.messages[1]["content"]
    assert other.tokens <= 150
    assert listed(agent) == [context["id"]]
    with pytest.raises(Forbidden):
        reading.get_context(member, context["id"])


def test_a_request_that_is_run_again_sees_the_thread_as_it_was_and_todays_memory(agent, operator):
    home = agent.home("Kazn")
    store(agent, [*small_talk(1), user("Where is my parrot?")])
    context = ask(agent, thread_id="t1")
    store(agent, [assistant("Where your parrot is: here"), user("Thanks")])
    operator.act("correct", home, statement="Lives in Kazan", value="Kazan")

    again = making.rerun(agent.actor, context["id"])

    assert again.query == context["query"] == "Where is my parrot?"
    assert again.messages[1:] == context["messages"][1:]
    assert "Lives in Kazan" in again.messages[0]["content"]


def test_a_record_shows_where_it_was_used_and_which_contexts_had_the_wrong_value(agent, operator):
    home, job = agent.home("Kazn"), agent.remember("A cook", key="job")
    wrong = ask(agent, "Hi")
    operator.act("correct", home, statement="Lives in Kazan", value="Kazan")
    right = ask(agent, "Hi", thread_id="t2")
    operator.act("supersede", home, statement="Lives in Perm", value="Perm")
    later = ask(agent, "Hi")

    uses = agent.get("contexts/", memory_id=home["id"])["results"]
    assert [(c["id"], c["used_version"], c["outdated"]) for c in uses] == [
        (right["id"], 2, False),
        (wrong["id"], 1, True),
    ]
    assert "messages" not in uses[0]
    assert listed(agent, outdated=True) == [wrong["id"]]
    assert listed(agent, outdated=True, memory_id=job["id"]) == []
    assert listed(agent, thread_id="t2", subject_id="ann") == [right["id"]]
    operator.act("retract", job)
    assert listed(agent, outdated=True) == [later["id"], right["id"], wrong["id"]]
    used = reading.records_used_by(agent.actor, wrong["id"])
    assert {use.record.key: use.since for use in used} == {"home": "corrected", "job": "retracted"}


@pytest.mark.parametrize("act", ["correct", "retract"])
def test_a_context_that_had_the_wrong_value_in_its_source_message_counts(agent, operator, act):
    said = agent.say("My parrot is called Gosha")
    in_window, recalled = ask(agent, "Hi", thread_id="t1"), ask(agent, "My parrot?")
    ask(agent, "Hi")
    parrot = agent.remember("Owns Gosha", evidence_ref=said)
    assert listed(agent, outdated=True) == []

    operator.act(act, parrot, **{"statement": "Owns Kesha"} if act == "correct" else {})
    marked = ask(agent, "Hi", thread_id="t1")

    wrong = agent.get("contexts/", memory_id=parrot["id"], outdated=True)["results"]
    assert [c["id"] for c in wrong] == [recalled["id"], in_window["id"]]
    assert [c["used_version"] for c in wrong] == [None, None]
    assert listed(agent, outdated=True) == [recalled["id"], in_window["id"]]
    assert agent.get(f"contexts/{marked['id']}/")["outdated"] is False


def test_feedback_is_for_included_records_and_can_be_given_again(agent, operator):
    home, other = agent.home("Kazan"), agent.remember("Owns a parrot")
    context = ask(agent, "Hi")

    answers = [report(agent, context, home, v) for v in ("irrelevant", "helpful", "helpful")]

    ids = {"context_id": context["id"], "memory_id": home["id"]}
    assert answers[-1] == {**ids, "version": 1, "verdict": "helpful"}
    assert agent.get("contexts/", memory_id=home["id"])["results"][0]["verdict"] == "helpful"
    assert len(operator.get("audit/", action="context")["results"]) == 2
    assert report(agent, context, other, expect=400)["code"] == "not_included"
    assert agent.disputes() == []


def test_wrong_sends_a_record_to_review_and_leaves_a_persons_decision_in_force(acme, agent, admin):
    home = admin.home("Kazan")

    for _ in range(2):
        report(agent, ask(agent, "Hi"), home)

    (dispute,) = agent.disputes()
    assert (dispute["ground"], agent.profile()) == ("reported_wrong", {"home": "Kazan"})
    assert "reported as untrue" in contents(ask(agent, "Hi"), "profile")[0]
    assert "reported it as wrong" in through_review_link(acme, "ann").read("/review/")
    assert "reported it as wrong" in with_account(acme, "operator").read("/")
    admin.post(f"disputes/{dispute['id']}/resolve/", decision="accept")
    assert agent.read(home)["status"] == "retracted"


@pytest.mark.parametrize("by", ["confirming", "a person's correction", "the agent's correction"])
def test_a_report_is_cleared_and_an_earlier_context_cannot_renew_it(agent, operator, by):
    home = agent.home("Kazn")
    first, second = ask(agent, "Hi"), ask(agent, "Hi")
    report(agent, first, home)

    if by == "confirming":
        operator.act("confirm", home)
    else:
        (operator if "person" in by else agent).act("correct", home, value="Kazan")
    report(agent, second, home)

    assert (agent.disputes(), agent.read(home)["status"]) == ([], "active")


def test_one_subjects_key_cannot_put_a_shared_record_in_dispute(agent, anns_agent):
    hours = agent.remember("Open at nine", key="hours", subject_id=None)

    assert report(anns_agent, ask(anns_agent, "Hi"), hours)["verdict"] == "wrong"

    assert agent.read(hours)["status"] == "active"


def test_contexts_follow_a_merge_and_an_assignment(agent, operator):
    agent.home("Kazan")
    visitors = ask(agent, "Hi", subject_id="visitor")
    thread = store(agent, small_talk(1), subject=None)["thread"]
    nobodys = ask(agent, "Hi", subject_id=None, thread_id="t1")

    operator.post(f"subjects/{Subject.objects.get(name='visitor').id}/merge/", into="ann")
    operator.post(f"threads/{thread['id']}/assign/", subject_id="ann")
    assert listed(agent, subject_id="ann") == [nobodys["id"], visitors["id"]]

    ask(agent, "Hi", thread_id="t1")
    operator.post(f"threads/{thread['id']}/assign/", subject_id="bob")
    assert listed(agent) == [visitors["id"]]


def test_contexts_are_kept_for_thirty_days(agent, clock):
    agent.home("Kazan")
    ask(agent, "Hi")
    clock.advance(days=2)
    recent = ask(agent, "Hi")
    clock.advance(days=29)

    runner.tidy()

    assert (listed(agent), Use.objects.count()) == ([recent["id"]], 1)
