"""The pages of threads whose checkpoints are plain JSON, and who may do what on them."""

import json
import math
import re
from datetime import timedelta
from uuid import uuid4

import pytest
from django.urls import reverse
from django.utils import timezone

from agents.checkpoints.models import Checkpoint
from agents.dashboard.checkpoints import tree
from agents.dashboard.checkpoints.lanes import Lanes
from agents.dashboard.dates import day_and_time
from agents.dashboard.rewording import changed_words
from agents.dashboard.templatetags.dashboard import breakable
from agents.threads.models import Message, Thread
from tests.dashboard.pages import expected_latest, link, typed, words
from tests.visitors import with_account

HELLO = {"id": "m1", "role": "user", "content": "Pay the bill"}
PAY = {"id": "c1", "type": "function", "function": {"name": "pay", "arguments": '{"sum": 5}'}}
CALLS = {"id": "m2", "role": "assistant", "content": None, "tool_calls": [PAY]}
PAID = {"id": "m3", "role": "tool", "content": "Paid", "tool_call_id": "c1"}


@pytest.fixture
def put(agent):
    def put(parent=None, *, thread="t1", options=None, **state):
        body = {"thread_id": thread, "subject_id": "ann", "state": state, **(options or {})}
        body["parent_checkpoint_id"] = parent and parent["checkpoint_id"]
        stored = agent.post("checkpoints/", fork=True, **body)
        home = f"/threads/{Thread.objects.get(name=thread).id}/"
        return stored | {"url": f"/checkpoints/{stored['id']}/", "home": home}

    return put


def latest(agent):
    return agent.get("checkpoints/latest/", thread_id="t1")


def save(visitor, url, text, seen=None):
    seen = seen or expected_latest(visitor.read(url))
    return visitor.submit(url, text=text, expected_latest=seen)


def test_a_thread_with_no_messages_shows_its_values_and_what_changed(put, staff):
    second = put(put(stage="draft", pages=[1]), stage="sent", pages=[1, 2])

    assert "holds no messages" in words(staff.read(second["home"]))
    assert "Latest just now Changed: stage, pages" in words(
        staff.read(f"{second['home']}checkpoints/")
    )
    assert "stage sent" in words(staff.read(f"{second['home']}state/"))
    diff = staff.read(f"{second['url']}diff/")
    assert "<del>draft</del><ins>sent</ins>" in diff
    assert "pages › #2 Added 2" in words(diff)


def test_any_two_checkpoints_compare_from_the_earlier_to_the_later(put, staff):
    root = put(colour="red")
    left, right = put(root, colour="green"), put(root, colour="blue")
    elsewhere = put(thread="t2", colour="red")

    choosing = staff.read(f"{root['home']}checkpoints/", against=right["id"])
    assert f"{left['url']}diff/?against={right['id']}" in choosing
    diff = staff.read(f"{left['url']}diff/", against=right["id"])
    assert "<del>green</del><ins>blue</ins>" in diff
    assert staff.get(f"{left['url']}diff/", {"against": elsewhere["id"]}).status_code == 400


def test_an_edit_adds_a_checkpoint_and_leaves_the_old_one_as_it_was(put, staff, agent):
    first = put(plan={"days": 2})

    assert save(staff, f"{first['url']}edit/?value=plan", '{"days": 3}').status_code == 200

    assert latest(agent)["state"] == {"plan": {"days": 3}}
    assert agent.get(f"checkpoints/{first['id']}/")["state"] == {"plan": {"days": 2}}
    assert f"Edited by {staff.email} Latest" in words(staff.read(f"{first['home']}checkpoints/"))
    assert "Edited a checkpoint" in staff.read("/audit/")


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('{"sum": ', "line 1, column 9"),
        ("[5]", "must be a JSON object"),
        ('{"a":' + "[" * 100 + "]" * 100 + "}", "64 levels"),
        ("[" * 100_000, "64 levels"),
        ('{"sum": ' + "9" * 5_000 + "}", "too long"),
        ('{\r\n  "sum": 5\r\n}', "Nothing was changed"),
    ],
    ids=["broken", "a list", "deep", "very deep", "a huge number", "the same"],
)
def test_refused_arguments_stay_in_the_form(put, staff, text, error):
    first = put(messages=[HELLO, CALLS])

    response = save(staff, f"{first['url']}edit/?call=c1", text)

    assert (response.status_code, typed(response.text)) == (400, text)
    assert error in words(response.text)
    assert Checkpoint.objects.count() == 1


def test_a_conflict_keeps_the_text_and_warns_of_the_call_that_has_run_since(put, staff, agent):
    first = put(messages=[HELLO, CALLS])
    url = f"{first['url']}edit/?call=c1"
    form = staff.read(url)
    assert "would run again:" not in form
    put(first, messages=[HELLO, CALLS, PAID])

    mistyped = save(staff, url, "{", expected_latest(form))
    refused = save(staff, url, '{"sum": 6}', expected_latest(mistyped.text))

    assert (refused.status_code, typed(refused.text)) == (409, '{"sum": 6}')
    assert "have already run, and would run again: pay" in words(refused.text)
    assert "This is not the latest checkpoint" in refused.text
    assert save(staff, url, '{"sum": 6}', expected_latest(refused.text)).status_code == 200
    (call,) = latest(agent)["state"]["messages"][-1]["tool_calls"]
    assert json.loads(call["function"]["arguments"]) == {"sum": 6}


def test_a_fork_names_the_calls_made_since_and_admits_when_it_cannot_tell(put, staff):
    first = put(messages=[HELLO])
    put(first, messages=[HELLO, CALLS, PAID])
    silent = put(thread="t2", stage="paying")

    assert "may ask for them again: pay sum: 5" in words(staff.read(f"{first['url']}fork/"))
    assert "no telling which tool calls" in staff.read(f"{silent['url']}fork/")


def test_a_message_with_no_id_is_edited_in_its_own_place(put, staff, agent):
    yes = {"role": "user", "content": "Yes"}
    put(messages=[yes, {"role": "assistant", "content": "Sure?"}, yes])
    first = Message.objects.earliest("position")

    save(staff, f"/threads/messages/{first.id}/edit/", "No\r\nthanks")

    texts = [message["content"] for message in latest(agent)["state"]["messages"]]
    assert texts == ["No\nthanks", "Sure?", "Yes"]


def test_a_rewording_does_not_pass_for_the_persons_own_words(put, staff, ann):
    home = put(messages=[HELLO])["home"]
    Message.objects.update(created_at=timezone.now() - timedelta(days=3))
    save(staff, f"/threads/messages/{Message.objects.get().id}/edit/", "Pay nothing")

    when = day_and_time(Message.objects.get(revises="m1").received_at)
    for visitor in (staff, ann):
        assert f"User (reworded afterwards, on {when})" in words(visitor.read(home))
    assert ann.read(home).count("<b>You") == 1


@pytest.mark.parametrize("said", [HELLO, {**HELLO, "id": None}], ids=["an id", "no id"])
def test_an_edit_and_a_fork_say_that_facts_stay(put, staff, agent, said):
    first = put(messages=[said])
    message = Message.objects.get()
    cited = [{"thread_id": "t1", "message_id": message.name, "quote": "the bill"}]
    fact = agent.remember("Has a bill", subject_id="ann", evidence=cited)
    save(staff, f"/threads/messages/{message.id}/edit/", "Pay nothing")
    url = f"/threads/messages/{Message.objects.latest('position').id}/edit/"

    for form in map(staff.read, [url, f"{first['url']}edit/?message=0"]):
        assert "drawn from the old words stay in memory" in form
        assert fact["id"] in link(form, "Has a bill")
    assert "branch that is left stay in memory" in staff.read(f"{first['url']}fork/")


def test_erasing_a_message_says_what_else_goes_and_leaves_no_call_to_edit(put, staff):
    home = put(messages=[HELLO, CALLS], options={"waiting_for": "May I pay?"})["home"]
    url = reverse("erase", args=["message", Message.objects.get(name="m2").id])

    assert re.search("rewordings .* copied threads.* with a placeholder", words(staff.read(url)))
    assert "Edit the arguments" in staff.read(home)
    staff.submit(url)
    assert "Queued tool calls erased" in words(staff.read(home))
    assert "Edit the arguments" not in staff.read(home)


def test_a_nodes_name_wraps_between_its_words_and_stays_escaped():
    assert breakable("<AskHuman.after_model") == "&lt;Ask<wbr>Human.<wbr>after_<wbr>model"


def test_a_message_that_the_agent_has_dropped_says_so(put, staff):
    first = put(messages=[HELLO])
    url = f"/threads/messages/{Message.objects.get().id}/edit/"
    seen = expected_latest(staff.read(url))
    put(first, messages=[])

    assert "The agent does not hold this message" in staff.read(url)
    refused = save(staff, url, "Pay nothing", seen)
    assert (refused.status_code, typed(refused.text)) == (400, "Pay nothing")


def test_awkward_values_are_shown_cut_and_survive_an_edit(put, staff, agent):
    odd = {"nul\x00": "a\x00b", "half": "\ud83d", "nan": math.nan, "markup": "<b-x>"}
    huge = {"text": "word " * 400_000, "list": list(map(str, range(20_000))), "number": 10**3000}
    said = [{"role": "user", "content": "a\x00\ud83d<b-x>"}]
    second = put(put(odd=1, huge=1), odd=odd, huge=huge, messages=said, **{"\ud83d\x00": 1})

    pages = [second["url"], f"{second['url']}diff/", f"{second['home']}checkpoints/"]
    for html in map(staff.read, pages):
        assert len(html) < 100_000
        assert not re.search("\x00|<b-x>", html)
    assert "too large to edit" in staff.get(f"{second['url']}edit/?value=huge").text

    url = f"{second['url']}edit/?value=odd"
    save(staff, url, typed(staff.read(url)).replace("<b-x>", "plain"))
    assert json.dumps(latest(agent)["state"]["odd"]) == json.dumps(odd | {"markup": "plain"})


def test_waiting_threads_are_in_the_inbox_oldest_first_and_in_the_lists_filter(put, staff):
    first = put(messages=[HELLO, CALLS], options={"waiting_for": "May I pay?"})
    put(thread="t2", options={"waiting_for": {"colour": "which?"}})
    put(thread="t3")

    inbox = words(staff.read("/"))
    assert re.search(r"Waiting threads 2 .*May I pay\?.* pay .*sum 5.*colour which\?", inbox)
    assert re.findall(r"\bt\d\b", words(staff.read("/threads/", waiting=1))) == ["t2", "t1"]

    save(staff, f"{first['url']}edit/?call=c1", '{"sum": 6}')
    assert re.search(r"May I pay\? The thread was edited .*sum 6", words(staff.read("/")))
    assert re.search("run the thread again.* applies to the edited call", words(staff.read("/")))

    put(first, messages=[HELLO, CALLS, PAID])
    assert "May I pay?" not in staff.read("/")


def test_a_member_sees_no_checkpoints_and_a_reader_no_way_to_change_them(put, ann, acme):
    first = put(messages=[HELLO, CALLS], note="x", options={"waiting_for": "May I pay?"})
    reader = with_account(acme, "reader")

    for html in map(ann.read, ["/review/", "/threads/", first["home"]]):
        assert not re.search(r"Waiting|May I pay|checkpoints/|sum\b|/edit/", html)
    assert ann.get("/threads/", {"waiting": 1}).status_code == 403
    for html in map(reader.read, ["/", first["home"], f"{first['home']}state/", first["url"]]):
        assert "May I pay?" in html
        assert not re.search(r"/(edit|fork|copy|prune)/", html)


def test_a_copy_needs_a_new_name_and_a_prune_keeps_the_transcript(put, staff):
    home = put(put(put(n=1), n=2), messages=[HELLO])["home"]

    taken = staff.submit(f"{home}copy/", to_thread_id="t1")
    assert (taken.status_code, "A copy needs a new name" in taken.text) == (409, True)
    copy = staff.post(f"{home}copy/", {"to_thread_id": "t2"}).url
    pruned = staff.post(f"{home}prune/", {"keep": 1}, follow=True).text

    assert "Checkpoints deleted: 2." in pruned
    assert "Earlier checkpoints were pruned." in pruned
    assert "Pay the bill" in staff.read(home)
    assert staff.read(f"{copy}checkpoints/").count("Saved the state") == 3


def test_the_tree_keeps_its_lanes_from_page_to_page(put, staff, monkeypatch):
    monkeypatch.setattr(tree, "SHOWN", 2)
    root = put(root=1)
    put(put(put(root, a=1), b=1), c=1)
    path = f"{put(root, live=1)['home']}checkpoints/"

    pages = [staff.read(path)]
    for _ in range(2):
        pages.append(staff.read(path + link(pages[-1], "Older")))

    dots = [re.findall(r'<circle cx="(\d+)" cy="20"[^>]*?(live)?"?/>', html) for html in pages]
    live, aside = ("8", "live"), ("24", "")
    assert dots == [[live, aside], [aside, aside], [live]]
    assert "Older" not in words(staff.read(path, oldest=1))
    assert staff.get(path, {"lanes": "x"}).status_code == 400


def test_many_retries_of_one_step_take_three_lanes():
    parent, newest = uuid4(), uuid4()
    lanes = Lanes([newest], has_live=True)

    for id in [newest, *(uuid4() for _ in range(20))]:
        lanes.draw(id, parent)

    assert lanes.draw(parent, None).is_live
    assert (lanes.used, lanes.awaited) == (3, [None] * 3)


def test_a_word_diff_holds_both_texts_and_is_short_for_long_ones():
    old, new = "Take the early train to Porto.", "Take a late bus to Porto!"
    changes = changed_words(old, new)

    assert "".join(text for change, text in changes if change != "added") == old
    assert "".join(text for change, text in changes if change != "removed") == new
    long = changed_words(f"{old * 9_000} cat {old * 9_000}", f"{old * 9_000} dog {old * 9_000}")
    assert long[1:3] == [("removed", "cat"), ("added", "dog")]
    assert sum(len(text) for _, text in long) < 2_000
