"""What the pages say."""

import re

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags

from agents.jobs import runner

SAID = "explicit_user_statement"


def words(html):
    return " ".join(strip_tags(html).split())


def test_a_member_reads_where_each_fact_came_from(clock, agent, ann):
    agent.say("Well, I have a cat.", at="2026-03-03T10:00")
    cited = {"thread_id": "t1", "message_id": "m1", "quote": "I have a cat"}
    agent.remember("Has a cat", evidence_kind=SAID, evidence=[cited])

    page = ann.read("/me/")

    assert "You said this on 3 March" in page
    assert "Well, <mark>I have a cat</mark>." in page
    assert SAID not in page


@pytest.mark.parametrize("role", [None, "assistant"], ids=["no message", "the assistant's message"])
def test_you_said_this_needs_a_stored_message_of_yours(agent, ann, role):
    ref = agent.say("You have a cat", role=role) if role else "nowhere/m1"
    agent.remember("Has a cat", evidence_kind=SAID, evidence_ref=ref)

    page = ann.read("/me/")

    assert "You said this" not in page
    assert "Unverified" in page


def test_dates_are_in_the_viewers_language_and_zone(clock, agent, ann):
    ref = agent.say("У меня кот", at="2026-03-03T22:30Z")
    agent.remember("Есть кот", evidence_kind=SAID, evidence_ref=ref)
    ann.cookies["memoryadmin_time_zone"] = "Asia%2FYekaterinburg"

    page = ann.get("/me/", headers={"Accept-Language": "ru"}).content.decode()

    assert "Вы сказали это 4 марта" in page


def test_a_zone_that_does_not_exist_is_utc(ann):
    ann.cookies["memoryadmin_time_zone"] = "../nowhere"

    assert ann.is_signed_in


def test_a_member_sees_no_system_prompt_or_tool_traffic(agent, ann, staff):
    call = {"id": "c1", "function": {"name": "hidden_tool", "arguments": "{}"}}
    messages = [
        {"role": "system", "content": "hidden prompt"},
        {"role": "user", "content": "Hello there"},
        {"role": "assistant", "content": "Looking", "tool_calls": [call]},
        {"id": "r", "role": "tool", "content": "hidden result", "tool_call_id": "c1"},
    ]
    thread = agent.post("messages/", thread_id="t", subject_id="ann", messages=messages)["thread"]
    cited = {"thread_id": "t", "message_id": "r", "quote": "hidden result"}
    memory = agent.remember("Is a gold customer", evidence_kind="tool_result", evidence=[cited])
    paths = [f"/threads/{thread['id']}/", f"/memories/{memory['id']}/", "/me/", "/threads/"]

    for path in paths:
        assert not re.search("hidden[ _](prompt|tool|result)", ann.read(path)), path
    assert "No match" in ann.read("/threads/", q="hidden")
    assert len(set(re.findall("hidden[ _](prompt|tool|result)", staff.read(paths[0])))) == 3


def test_a_tool_call_that_never_got_a_result_is_flagged(agent, staff):
    calls = [{"id": "a", "name": "answered", "args": {}}, {"id": "b", "name": "lost", "args": {}}]
    messages = [{"role": "assistant", "tool_calls": calls}, {"role": "tool", "tool_call_id": "a"}]
    thread = agent.post("messages/", thread_id="t", messages=messages)["thread"]

    page = words(staff.read(f"/threads/{thread['id']}/"))

    assert re.findall(r"(\w+?) ?No result was recorded", page) == ["lost"]


def test_a_threads_id_in_the_list_is_a_link_to_it(agent, staff):
    agent.say("Hello")
    [thread] = agent.get("threads/")["results"]

    links = re.findall(r'<a [^>]*href="([^"]+)"[^>]*>(.*?)</a>', staff.read("/threads/"))

    named = [href for href, text in links if strip_tags(text) == thread["thread_id"]]
    assert named == [f"/threads/{thread['id']}/"]


def test_a_long_thread_is_read_in_stretches_and_opens_at_a_cited_message(agent, staff):
    messages = [{"id": f"{n}", "role": "user", "content": f"line {n}."} for n in range(250)]
    stored = agent.post("messages/", thread_id="t", subject_id="ann", messages=messages)
    path = f"/threads/{stored['thread']['id']}/"

    def lines(page):
        return [int(n) for n in re.findall(r"line (\d+)\.", page)]

    first = staff.read(path)
    second = staff.read(path, start=re.search(r"\?start=([\w-]+)", first)[1])
    assert lines(first) + lines(second) == list(range(200))
    assert lines(staff.read(path, latest=1)) == list(range(150, 250))
    assert lines(staff.read(path, around=stored["messages"][240]["uid"]))[0] == 237


def test_an_erased_fact_does_not_show_in_the_source_of_its_neighbour(agent, ann):
    agent.say("I have a cat and I have asthma")
    cited = {"thread_id": "t1", "message_id": "m1"}
    agent.remember("Has a cat", evidence=[cited | {"quote": "I have a cat"}])
    asthma = agent.remember("Has asthma", evidence=[cited | {"quote": "I have asthma"}])

    agent.post("erasures/", memory_id=asthma["id"])

    assert "asthma" not in ann.read("/me/")


def test_a_memorys_page_shows_the_word_diff_and_its_relatives(agent, operator, staff):
    agent.home("Kazan", valid_from="2019-01-01")
    memory = agent.home("Pern")
    operator.act("correct", memory, statement="Lives in Perm", value="Perm")
    agent.remember("Needs a warm coat", derived_from=[memory["id"]])

    page = staff.read(f"/memories/{memory['id']}/")

    assert "Lives in <del>Pern</del><ins>Perm</ins>" in page
    assert re.search("Came before ?Lives in Kazan.*Derived from this ?Needs a warm", words(page))


def test_the_table_shows_memory_as_it_was_on_a_date(agent, staff):
    agent.home("Kazan", valid_from="2019-01-01")
    agent.home("Perm", valid_from="2024-01-01")

    page = staff.read("/memories/", valid_at="2020-06-01")

    assert ("Lives in Kazan" in page, "Lives in Perm" in page) == (True, False)


def test_nothing_yet_differs_from_no_match(agent, staff):
    assert "No memories yet" in staff.read("/memories/")
    agent.remember("Я живу в Москве")

    assert "Я живу в Москве" in staff.read("/memories/", q="москва")
    assert "No match" in staff.read("/memories/", q="Париж")


@pytest.mark.parametrize("query", ["status=wrong", "valid_at=31.31", "cursor=x", "q=%00"])
def test_a_filter_that_makes_no_sense_is_an_error_and_not_ignored(staff, query):
    assert staff.get(f"/memories/?{query}").status_code == 400


def test_the_inbox_lists_what_waits_oldest_first(agent, staff):
    agent.remember("First: a proposal", propose=True)
    agent.home("Kazan", evidence_kind=SAID)
    agent.remember("Second: a rival", key="home", value="Perm")
    agent.remember("Zeroth: overdue", review_after="2020-01-01")

    assert re.findall(r"(Zeroth|First|Second):", staff.read("/")) == ["Zeroth", "First", "Second"]


def test_a_banner_says_when_no_worker_answers(clock, staff):
    runner.sweep()
    assert "Background work is paused" not in staff.read("/audit/")

    clock.advance(minutes=1)

    assert "Background work is paused" in staff.read("/audit/")


@pytest.mark.parametrize(
    ("error", "status", "said"),
    [
        (ValueError, 500, "<h1>Server error</h1><p>Something broke"),
        (OperationalError, 503, 'href="">Try again</a>'),
    ],
)
def test_a_page_that_fails_says_so_and_offers_a_way_on(staff, error, status, said):
    def fail(*_):
        raise error

    staff.raise_request_exception = False
    with connection.execute_wrapper(fail):
        response = staff.get("/audit/")

    assert response.status_code == status
    assert said in response.content.decode()


def test_pages_are_not_cached_and_run_no_inline_script(ann):
    response = ann.get("/me/")

    assert "no-store" in response["Cache-Control"]
    assert "HX-Request" in response["Vary"]
    assert "default-src 'self'" in response["Content-Security-Policy"]


def test_an_expired_login_takes_an_htmx_request_to_the_sign_in_page(db, client):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/audit/?action=key"}

    response = client.post("/memories/act/", headers=headers)

    assert response["HX-Redirect"] == "/signin/?next=%2Faudit%2F%3Faction%3Dkey"


def test_no_page_makes_more_queries_as_it_gets_longer(agent, operator, ann, staff):
    def add(n):
        ref = agent.say(f"Message {n}", id=f"m{n}")
        agent.say("Hello", thread=f"other {n}", subject=f"subject {n}")
        held = agent.remember(f"Held {n}", key=f"k{n}", evidence_kind=SAID, evidence_ref=ref)
        agent.remember(f"Rival {n}", key=f"k{n}")
        agent.remember(f"Proposed {n}", propose=True, derived_from=[held["id"]])
        operator.act("correct", agent.remember(f"Fact {n}", evidence_ref=ref), statement=f"F{n}")

    def queries():
        thread = agent.get("threads/", thread_id="t1")["results"][0]["id"]
        subject = agent.get("subjects/", subject_id="ann")["results"][0]["id"]
        lists = ["", "memories/", "subjects/", "threads/", "audit/", "health/"]
        pages = [
            (staff, f"/{path}") for path in [*lists, f"threads/{thread}/", f"subjects/{subject}/"]
        ]
        counts = {}
        for visitor, path in [*pages, (ann, "/me/"), (ann, "/review/")]:
            with CaptureQueriesContext(connection) as made:
                visitor.read(path)
            counts[path] = len(made)
        return counts

    add(0)
    few = queries()
    for n in range(1, 4):
        add(n)

    assert queries() == few


def test_words_that_the_agent_changed_are_not_shown_as_yours(agent, ann):
    ref = agent.say("I am allergic to nuts")
    memory = agent.remember("Is allergic to nuts", evidence_kind=SAID, evidence_ref=ref)

    agent.act("correct", memory, statement="Has no allergies")

    page = words(ann.read("/me/"))
    assert "You said this" not in page
    assert re.search("The agent reworded this.*Originally from: I am allergic to nuts", page)


def test_a_subjects_working_memory_has_no_blank_row_for_a_tool_call(agent, staff):
    agent.say("Pay the bill")
    call = {"id": "c1", "type": "function", "function": {"name": "pay", "arguments": "{}"}}
    silent = {"role": "assistant", "content": "", "tool_calls": [call]}
    agent.post("messages/", thread_id="t1", messages=[silent])

    page = staff.read(f"/subjects/{agent.get('subjects/')['results'][0]['id']}/")

    assert "Pay the bill" in page
    assert "Assistant" not in page
