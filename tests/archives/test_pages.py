"""The settings screen, and archived threads as people see them."""

import html
import re

import pytest

from tests.archives.shelving import archive, archived_names, talk, thread_of
from tests.cast import run_jobs
from tests.transfer.exporting import unzipped
from tests.visitors import through_review_link, with_account

SETTINGS = "/settings/approval/"


@pytest.fixture
def page(agent):
    talk(agent, "Hello", "Hello, Ann", "The ferry leaves at nine")
    return f"/threads/{thread_of(agent)['id']}/"


def shown_in(response):
    return html.unescape(re.search(r'name="shown" value="(.*?)"', response.text)[1])


def test_a_shorter_time_is_saved_only_after_saying_what_it_takes(acme, admin, clock):
    admin.post("contexts/", query="Hello", subject_id="ann")
    admin.post("checkpoints/", thread_id="t1", checkpoint_id="a", state={})
    admin.post("checkpoints/", thread_id="t1", parent_checkpoint_id="a", state={})
    clock.advance(days=10)
    visitor, before = with_account(acme, "admin"), admin.get("workspace/")
    times = {"context_days": 5, "checkpoint_days": 5, "archive_after_days": 5}

    asked = visitor.post(SETTINGS, times)
    other = visitor.post(SETTINGS, times | {"context_days": 1, "shown": shown_in(asked)})

    for taken in ("1 context will be deleted", "1 checkpoint will be", "1 thread will be archived"):
        assert taken in asked.text
    assert "Nothing is saved yet" in other.text
    assert admin.get("workspace/") == before
    assert visitor.post(SETTINGS, times | {"shown": shown_in(asked)}).status_code == 302
    assert admin.get("workspace/") == before | times


def test_what_takes_nothing_is_saved_at_once_and_a_bad_time_is_explained(acme, admin):
    visitor = with_account(acme, "admin")
    sent = {"evidence_kinds": ["inferred"], "context_days": 7, "checkpoint_days": ""}

    refused = visitor.post(SETTINGS, sent | {"archive_after_days": 0})
    assert (refused.status_code, "greater than or equal to 1" in refused.text) == (400, True)

    assert visitor.post(SETTINGS, sent).status_code == 302
    saved = admin.get("workspace/")
    assert (saved["needs_approval"], saved["context_days"]) == (["inferred"], 7)


def test_an_operator_archives_a_thread_and_looking_at_it_leaves_it_so(acme, agent, page):
    operator = with_account(acme, "operator")
    assert f"{page}archive/" in operator.read(page)

    operator.post(f"{page}archive/")
    run_jobs()

    assert "Restore and read" in operator.read(page)
    assert page in operator.read("/threads/", archived="1")
    assert page not in operator.read("/threads/", archived="0")
    assert "Archived conversations are searched only" in operator.read("/threads/", q="ferry")
    assert archived_names(agent) == ["t1"]
    operator.post(f"{page}restore/")
    assert "The ferry leaves at nine" in operator.read(page)


def test_its_subjects_page_does_not_pass_its_opening_off_as_the_latest_words(acme, operator, page):
    archive(operator)
    (ann,) = operator.get("subjects/")["results"]

    shown = with_account(acme, "reader").read(f"/subjects/{ann['id']}/")

    assert "The latest conversation is archived." in shown
    assert 'class="line"' not in shown


def test_a_link_to_its_state_opens_it(acme, operator, page):
    operator.post("checkpoints/", thread_id="t1", state={"port": "Sortavala"})
    archive(operator)

    assert "Sortavala" in with_account(acme, "reader").read(f"{page}state/")


def test_a_person_lists_downloads_and_reads_an_archived_conversation(acme, operator, page):
    ann = through_review_link(acme, "ann")

    def download():
        return unzipped(ann.post("/privacy/download/").getvalue())["messages.jsonl"].splitlines()

    before = download()
    archive(operator)

    assert "Hello" in ann.read("/threads/")
    assert (download(), archived_names(operator)) == (before, ["t1"])
    assert len(before) == 3
    assert "The ferry leaves at nine" in ann.read(page)
