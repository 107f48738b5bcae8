"""The person's own screens: Privacy, and My conversations."""

import json
import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.core import limits
from agents.dashboard.privacy import downloading
from agents.inference.llm_settings import LLMSettings
from tests.archives.shelving import archive, archived_names, talk
from tests.cast import run_jobs
from tests.consolidation.privacy.choosing import choose, path_of
from tests.dashboard.pages import link, typed, words
from tests.transfer.exporting import unzipped
from tests.transfer.importing import imported


def downloaded(visitor):
    response = visitor.post("/privacy/download/")
    assert response["Content-Disposition"].startswith("attachment")
    assert "no-store" in response["Cache-Control"]
    return unzipped(response.getvalue())


def lines(file):
    return [json.loads(line) for line in file.splitlines()]


def test_the_person_pauses_and_resumes_and_operators_see_it(ann, staff, agent):
    subject_page = "/" + path_of(agent).removesuffix("privacy/")

    ann.submit("/privacy/pause/", version=1, paused="true")
    assert "has been paused since" in words(ann.read("/privacy/"))
    assert "has been paused since" in words(staff.read(subject_page))
    assert ann.submit("/privacy/pause/", version=1, paused="false").status_code == 409

    ann.submit("/privacy/pause/", version=2, paused="false")
    assert "Pause remembering" in words(ann.read("/privacy/"))
    assert "paused" not in words(staff.read(subject_page))


def test_excluding_leads_to_what_is_already_stored_in_any_status(ann, agent, monkeypatch):
    agent.remember("Has debts")
    agent.act("expire", agent.remember("Взял кредиты"))
    agent.remember("Sees Dr Lee", metadata={"topic": "health"})
    agent.remember("Likes tea")
    agent.remember("Bob has debts", subject_id="bob")

    ann.submit("/privacy/topics/", version=1, topics=["health"], words="debt, кредит\r\n<b>x</b>")

    page = ann.read("/privacy/")
    assert "3 stored memories are about this" in words(page)
    assert "&lt;b&gt;x" in page
    listed = words(ann.read(link(page, "Look and erase")))
    shown = [text in listed for text in ("Has debts", "кредиты", "Dr Lee", "tea", "Bob")]
    assert shown == [True, True, True, False, False]
    monkeypatch.setattr(limits, "EXCLUSIONS_CHECKED_CHARS", 10)
    assert "Only your newest memories were checked" in words(ann.read("/privacy/"))


def test_a_refused_list_keeps_what_was_typed(ann, agent):
    refused = ann.submit("/privacy/topics/", version=1, words="debts\nthe")
    assert (refused.status_code, typed(refused.text)) == (400, "debts\nthe")
    assert "“the” is too general" in words(refused.text)

    choose(agent, words=["divorce"])
    stale = ann.submit("/privacy/topics/", version=1, words="debts")

    assert (stale.status_code, typed(stale.text)) == (409, "debts")
    assert "divorce" in words(stale.text)
    assert 'name="version" value="2"' in stale.text


def test_what_is_kept_and_who_sees_it_follow_the_real_settings(ann, admin, settings):
    admin.say("Hello")
    admin.say("Hello", thread="bobs", subject="bob")
    admin.post("contexts/", query="Hello", thread_id="t1")
    admin.post("checkpoints/", thread_id="t1", state={})
    before = words(ann.read("/privacy/"))

    admin.patch("workspace/", context_days=7, checkpoint_days=90, archive_after_days=365)
    settings.LLM = LLMSettings("http://model.test/v1", "model")
    after = words(ann.read("/privacy/"))

    assert "Conversations 1 Kept until you erase them." in before
    for news in ("1 Deleted after 7 days", "after 90 days", "365 days", "its provider sees them"):
        assert (news in before, news in after) == (False, True)


def test_the_download_has_all_that_the_member_may_read_and_no_more(ann, agent, admin, monkeypatch):
    monkeypatch.setattr(downloading, "_BATCH", 2)
    for n in range(5):
        agent.say(f"Слово {n}", id=f"m{n}")
    for role in ("system", "tool"):
        agent.say("hidden", id=role, role=role)
    agent.say("hidden", thread="bobs", subject="bob")
    cited = [
        {"thread_id": "t1", "message_id": "m1", "quote": "Слово"},
        {"thread_id": "t1", "message_id": "tool", "quote": "hidden"},
    ]
    agent.act("correct", agent.home("Kazan", evidence=cited), statement="Lives in old Kazan")
    agent.act("retract", agent.remember("Likes tea"))
    agent.remember("Likes jam <script>")
    agent.remember("hidden", subject_id="bob")
    agent.remember("hidden", subject_id=None, key="currency")
    agent.post("erasures/", memory_id=agent.remember("hidden and erased")["id"])
    choose(agent, words=["debts"])

    data = downloaded(ann)

    assert "hidden" not in json.dumps(data)
    home, _tea, _jam = lines(data["memories.jsonl"])
    assert all(said in json.dumps(home) for said in ("Lives in Kazan", "Lives in old Kazan"))
    assert len(lines(data["messages.jsonl"])) == 5
    page = words(data["my-data.html"])
    assert all(said in page for said in ("debts", "Lives in old Kazan", "Likes tea Never true"))
    assert re.findall(r"Слово \d", page) == [f"Слово {n}" for n in range(5)]
    assert "<script>" not in data["my-data.html"]
    assert len(admin.get("audit/", action="privacy.download")["results"]) == 1


def test_an_archived_conversation_is_downloaded_whole_and_stays_archived(ann, operator):
    talk(operator, "One", "Two")
    operator.say("hidden", id="prompt", role="system")
    choose(operator, paused=True)
    operator.say("Three", id="aside")
    archive(operator)

    data = downloaded(ann)

    assert [message["content"] for message in lines(data["messages.jsonl"])] == [
        "One",
        "Two",
        "Three",
    ]
    assert re.search("One .* Two .* Off the record Three", words(data["my-data.html"]))
    assert "hidden" not in json.dumps(data)
    assert archived_names(operator) == ["t1"]


def test_the_download_can_be_imported_elsewhere(ann, agent, outsider):
    agent.remember("Likes tea", evidence_ref=agent.say("I like tea"))

    imported(outsider.actor.workspace_id, ann.post("/privacy/download/").getvalue())

    assert outsider.statements() == ["Likes tea"]
    assert [message["content"] for message in outsider.get("messages/")["results"]] == [
        "I like tea"
    ]


def test_a_download_of_nothing_is_a_whole_document(ann):
    data = downloaded(ann)

    assert (json.loads(data["memoryadmin.json"])["subject_id"], data["memories.jsonl"]) == (
        "ann",
        "",
    )
    assert data["my-data.html"].rstrip().endswith("</html>")


def test_a_conversation_is_known_by_its_words_and_shows_what_came_of_them(ann, agent, operator):
    def say(text, id, **more):
        return agent.say(text, id=id, thread="thread-77", **more)

    say("How can I help?", "greeting", role="assistant")
    say("I like tea and jam", "liking")
    cited = {"thread_id": "thread-77", "message_id": "liking"}
    agent.remember("Likes tea", evidence=[{**cited, "quote": q} for q in ("tea", "like tea")])
    agent.act("expire", agent.remember("Likes jam", evidence=[{**cited, "quote": "jam"}]))
    agent.remember("Bob's", subject_id="bob", evidence=[cited])
    choose(operator, paused=True)
    say("Between us", "aside")

    listed = ann.read("/threads/")
    page = ann.read(link(listed, "I like tea and jam"))

    assert "2 facts" in words(listed)
    assert "<mark>jam</mark>" in page
    assert "Likes tea In use Likes jam No longer used" in words(page)
    assert "Off the record Between us" in words(page)
    assert not any(name in listed + page for name in ("thread-77", "liking", "Bob"))
    assert "No match" in ann.read("/threads/", q="thread-77")


def test_more_conversations_take_no_more_queries(ann, agent):
    counts = []
    for thread in ("t1", "t2", "t3"):
        agent.remember(thread, evidence_ref=agent.say("Hello", thread=thread))
        with CaptureQueriesContext(connection) as queries:
            ann.read("/threads/")
        counts.append(len(queries))

    assert counts[1] == counts[2]


def test_erasing_everything_ends_on_a_receipt_that_says_what_remains(ann, agent):
    agent.say("Hello")
    erase = link(ann.read("/privacy/"), "See what would go")

    assert "Conversations 1 Messages 1 Everything in detail" in words(ann.read(erase))

    receipt = ann.post(erase).url
    run_jobs()

    told = words(ann.read(receipt))
    assert all(part in told for part in ("It is gone", "your access has ended", "Backups"))
    assert not ann.is_signed_in
