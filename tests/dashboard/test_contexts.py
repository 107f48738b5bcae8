"""The Context inspector, and where a memory was used."""

import json
import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.dashboard.pages import link, words
from tests.visitors import with_account


def ask(agent, query="What about my cat?", **body):
    return agent.post("contexts/", query=query, **{"subject_id": "ann"} | body)


def path_of(context):
    return f"/contexts/{context['id']}/"


def section(html, id):
    return words(html.partition(f'id="{id}"')[2].partition("</section>")[0])


def listed(html):
    return re.findall(r"data-open>(.*?)</a>", html)


def correct(visitor, memory, statement):
    path = f"/memories/{memory['id']}/correct/"
    return visitor.submit(path, version=memory["version"], statement=statement).text


@pytest.mark.parametrize("joined", [False, True], ids=["apart", "in one system message"])
def test_it_shows_exactly_what_the_model_was_given_and_why(agent, staff, joined):
    agent.home("Bath")
    agent.remember("Has a cat called <b>Biscuit</b>")
    agent.say("word " * 900 + "My cat purrs.", thread="old")
    body = {
        "instructions": "Be <i>brief</i>.\n\nHelp.",
        "budget_tokens": 3000,
        "reserve_tokens": 500,
    }
    apart = ask(agent, **body)
    context = ask(agent, **body, single_system_message=True) if joined else apart

    page = staff.read(path_of(context))

    whole = re.search(r'<pre tabindex="0"><code>(.*?)</code>', page, re.DOTALL)[1]
    exact = re.findall(r'<pre class="exact">(.*?)</pre>', page, re.DOTALL)
    assert json.loads(unescape(whole)) == context["messages"]
    assert list(map(unescape, exact)) == [m["content"] for m in apart["messages"][1:3]]
    assert section(page, "part-instructions").endswith(". Help.")
    assert f"Tokens: {context['tokens']:,} of 3,000" in page
    assert f"Unused {2500 - context['tokens']:,} Reserved 500" in words(page)
    assert "Lives in Bath" in section(page, "part-profile")
    assert "Same words +" in section(page, "part-recalled")
    assert any("My cat purrs." in text for text in listed(page))
    assert "<b>Biscuit" not in page
    assert "<i>" not in page


def test_turns_carry_their_marks_and_dropped_ones_their_reason(agent, staff):
    calls = [{"id": id, "function": {"name": "look", "arguments": "{}"}} for id in "ab"]
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
    messages = [
        {"id": "first", "role": "user", "content": "Long ago"},
        {"role": "user", "content": [{"type": "text", "text": "See this"}, picture]},
        {"role": "assistant", "tool_calls": calls},
        {"role": "tool", "tool_call_id": "a", "content": "result " * 50},
    ]
    context = ask(agent, messages=messages, max_turns=1, keep_tool_results=0)

    page = staff.read(path_of(context))

    turns = section(page, "part-turns")
    assert re.search(r"User \d[\d,]* tokens See this Attachment", turns)
    assert re.search(r"Tool Cleared \d+ tokens \[This tool result was cleared", turns)
    assert "Tool [No result was recorded" in turns
    assert re.search("Latest turns .* first Older than the turns asked", section(page, "dropped"))


def test_an_unknown_operation_is_shown_as_unknown_even_in_one_system_message(agent, staff):
    agent.post("tasks/", task_id="job", goal="Send it", subject_id="ann", status="running")
    started = agent.post("operations/", operation_id="o", action="send", task_id="job")
    token = started["attempt_token"]
    agent.post(f"operations/{started['id']}/receipts/", attempt_token=token, outcome="unknown")
    context = ask(agent, task_id="job", instructions="Help.", single_system_message=True)

    page = staff.read(path_of(context))

    assert "Operation Outcome unknown" in section(page, "part-task")
    assert "The exact text The task's state" in section(page, "part-task")
    assert link(page, "send · o") == f"/operations/{started['id']}/"


def test_a_correction_shows_which_contexts_had_the_old_value(agent, staff):
    cat = agent.remember("Has a cat called Biscuit")
    first = ask(agent, "First cat question")
    ask(agent, "Second cat question")

    toast = correct(staff, cat, "Has a cat called Toast")
    ask(agent, "Third cat question")

    assert "2 earlier contexts had the old value." in toast
    given = section(staff.read(path_of(first)), "part-recalled")
    assert "Biscuit Since corrected. Remembered now: Has a cat called Toast" in given
    page = staff.read(f"/memories/{cat['id']}/")
    assert "Version 2 Third cat question" in words(page)
    assert "Version 1 Had a wrong value First cat question The model was told" in words(page)
    wrong = staff.read(link(toast, "2 earlier contexts"))
    assert listed(wrong) == ["Second cat question", "First cat question"]
    assert "1 earlier context had the old value." in staff.act("retract", agent.read(cat)).text


def test_a_context_that_had_only_the_source_message_is_shown_as_wrong_too(agent, staff):
    cat = agent.remember("Has Biscuit", evidence_ref=agent.say("I got Biscuit"))
    context = ask(agent, "Hello", thread_id="t1")

    assert "1 earlier context had" in correct(staff, cat, "Has Toast")
    page = words(staff.read(f"/memories/{cat['id']}/"))
    assert "Through its source message Had a wrong value Hello" in page
    assert "Biscuit → Has Toast" in words(staff.read(path_of(context)))


def test_a_correction_of_the_value_alone_is_seen(agent, staff):
    size = agent.remember("Has a shoe size", key="shoes", value=38)
    context = ask(agent)
    agent.act("correct", size, value=39)

    page = staff.read(path_of(context))

    assert "shoe size Value: 38 → Has a shoe size Value: 39" in words(page)
    assert listed(page) == ["Has a shoe size"]


def test_a_member_is_told_nothing_of_contexts(agent, ann):
    cat = agent.remember("Has a cat")
    ask(agent)

    assert "context" not in correct(ann, cat, "Has a big cat")
    assert "context" not in words(ann.read(f"/memories/{cat['id']}/"))


def test_another_query_or_budget_is_a_preview_that_is_not_stored(acme, agent):
    agent.remember("Has a cat")
    agent.remember("Drinks tea")
    again, reader = path_of(ask(agent)) + "try/", with_account(acme, "reader")

    same, other = reader.read(again), reader.read(again, q="tea", budget_tokens=900)

    assert "Has a cat" in section(same, "part-recalled")
    assert "Not in the original" not in same
    assert re.search("Not in the original .* Drinks tea", section(other, "part-recalled"))
    assert "of 900" in other
    assert "The budget less the reserve is 2." in reader.read(again, budget_tokens=2)
    assert "Drinks tea" in reader.read("/contexts/try/", q="tea", subject="ann")
    assert len(agent.get("contexts/")["results"]) == 1


@pytest.mark.parametrize("name", ["subject", "thread", "task"])
def test_a_preview_names_what_does_not_exist(staff, name):
    page = staff.read("/contexts/try/", q="tea", **{name: "nothing"})

    assert f"No {name} has this name." in page


def test_a_thread_and_a_subject_lead_to_their_contexts(agent, staff):
    assert "No contexts yet" in staff.read("/contexts/")
    agent.say("Hello")
    agent.say("In the thread", id="m2")
    ask(agent, query=None, thread_id="t1")
    ask(agent, "Outside it")
    ask(agent, "About another", subject_id="bob")

    def behind(path):
        content = staff.read(path).partition("<main")[2]
        return listed(staff.read(link(content, "Contexts")))

    assert behind(link(staff.read("/threads/"), "Hello")) == ["In the thread"]
    assert behind(link(staff.read("/subjects/"), "ann")) == ["Outside it", "In the thread"]


def test_a_memory_reported_as_wrong_waits_for_a_person(agent, staff, ann):
    cat = agent.remember("Has a cat")
    context = ask(agent)
    agent.post(f"contexts/{context['id']}/feedback/", memory_id=cat["id"], verdict="wrong")

    for visitor in staff, ann:
        assert "Reported as wrong The agent used this" in words(visitor.read("/review/"))
    assert "Disputes 1" in words(staff.read("/review/"))
    assert "reported it as wrong" in ann.read("/me/")
    assert "The agent reported it as wrong" in staff.read(path_of(context))
    assert "Reported a memory as wrong" in staff.read("/audit/", action="context")
    [dispute] = agent.disputes()
    decided = staff.submit(
        f"/disputes/{dispute['id']}/resolve/", decision="accept", version=dispute["version"]
    )
    assert "Marked as never true. 1 earlier context had the old value." in words(decided.text)
    assert "since been marked as never true" in staff.read(path_of(context))


def test_a_dropped_message_does_not_bring_back_an_erased_fact(agent, staff):
    code = agent.remember("Knows the code", evidence_ref=agent.say("The code is 4711x"))
    agent.say("Hello", id="m2")
    agent.post("erasures/", memory_id=code["id"])

    page = staff.read("/contexts/try/", q="Well?", thread="t1", max_turns=1)

    assert "Older than the turns asked for" in page
    assert "4711x" not in page


def test_a_larger_context_takes_no_more_queries(agent, staff):
    def queries(numbers):
        for number in numbers:
            said = agent.say(f"My cat {number} purrs loudly", id=f"m{number}")
            agent.remember(f"Has cat {number}", evidence_ref=said)
        path = path_of(ask(agent))
        with CaptureQueriesContext(connection) as made:
            staff.read(path)
        return len(made)

    assert queries([1]) == queries([2, 3, 4])


def test_a_recalled_turn_that_is_not_stored_shows_its_words(agent, staff):
    turns = [("user", "My cat is called Biscuit"), ("assistant", "Noted")]
    messages = [{"role": role, "content": text} for role, text in turns]

    context = ask(agent, messages=messages, max_turns=0, instructions='{"type": "message" oops')

    html = staff.read(path_of(context))
    assert '<p class="spoken">My cat is called Biscuit</p>' in html


def test_a_long_list_of_what_was_left_out_opens_on_request(agent, staff):
    for number in range(12):
        agent.say(f"Remark {number}", id=f"m{number}")
    context = ask(agent, "Well?", thread_id="t1", max_turns=0, limit=0)

    first = staff.read(path_of(context))
    whole = staff.read(link(first, "Show all that was left out").partition("#")[0])

    assert "Left out: 12" in first
    assert "The first 10 of 12." in section(first, "dropped")
    assert section(first, "dropped").count("Remark") == 10
    assert section(whole, "dropped").count("Remark") == 12
    assert "Show all that was left out" not in whole


@pytest.mark.parametrize("misled", [2, 7])
def test_a_record_counts_its_contexts_beyond_those_that_it_lists(agent, staff, misled):
    cat = agent.remember("Has a cat called Biscuit")
    for _ in range(misled):
        ask(agent)
    correct(staff, cat, "Has a cat called Toast")
    ask(agent)

    page = words(staff.read(f"/memories/{cat['id']}/"))

    assert f"Contexts that had a wrong value: {misled} " in page
    assert f"All contexts {misled + 1}" in page
