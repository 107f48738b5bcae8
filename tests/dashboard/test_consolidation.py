"""What the screens say of a failed run, and of the values that the rules give."""

import tomllib
from pathlib import Path

import pytest
from django.utils import translation

from agents.consolidation import rules
from agents.consolidation.rules.profile import KEYS
from agents.dashboard import dates
from agents.dashboard.profile_values import LABELS, value_label
from agents.jobs import runner
from agents.jobs.models import Job
from tests.archives.shelving import archive, thread_of
from tests.cast import run_jobs
from tests.consolidation.telling import runs, send
from tests.dashboard.pages import link, words
from tests.inference.llm import completion, facts, scripted_llm
from tests.visitors import with_account

__all__ = ["scripted_llm"]

NEWS = "I live in Perm. Beekeeping helps me unwind."
PROFILES = [
    tomllib.loads(path.read_text())
    for path in Path(rules.__file__).parent.glob("languages/*/profile.toml")
]


@pytest.fixture
def fail(agent, scripted_llm, clock):
    """Gives the page of a run that failed."""

    def fail(answer=None, **where):
        scripted_llm.script = [answer or completion("Sure! blah")]
        send(agent, NEWS, **where)
        clock.advance(seconds=1)
        run_jobs()
        return f"/consolidation/{runs(agent)[0]['id']}/"

    return fail


def test_a_failed_jobs_card_names_its_thread_its_subject_and_its_run(acme, fail):
    pages = {name: fail(thread=f"{name}-chat", subject=name) for name in ("ann", "bob")}

    cards = with_account(acme, "admin").get("/", {"queue": "jobs"}).text.split("<article")[1:]

    for (name, page), card in zip(pages.items(), cards, strict=True):
        assert f"Every try has failed. {name} ·" in words(card)
        assert f"{name}-chat The LLM's reply was not JSON." in words(card)
        assert link(card, "See the run") == page


def test_a_failed_run_says_when_the_next_try_is(fail, staff, clock):
    page = fail((429, {}, {"Retry-After": "600"}))

    due = Job.objects.get(kind="consolidate").due_at
    assert f"Next try: {dates.to_the_second(due)}." in staff.read(page)
    clock.advance(minutes=11)
    assert "the next try is due now" in staff.read(page)


def test_a_run_that_failed_for_good_is_tried_again_as_it_says(fail, staff, clock, scripted_llm):
    page = fail()
    assert "tried again within 40 minutes" in staff.read(page)

    scripted_llm.script = [facts()]
    clock.advance(minutes=30, seconds=1)  # The schedule comes round every ten minutes.
    runner.tidy()
    run_jobs()

    assert "a later run read these messages" in staff.read(page)


def test_a_failed_run_links_to_the_run_that_read_its_messages(agent, fail, staff, clock):
    page = fail()
    staff.submit("/consolidation/run/", thread=thread_of(agent)["id"], rules_only="1")
    later = runs(agent)[0]["id"]
    clock.advance(seconds=1)
    agent.say("I have a cat", id="newer", consolidate=True)

    shown = staff.get(page).text

    assert link(shown, "See that run") == f"/consolidation/{later}/"
    assert "still wait" not in shown


def test_every_fixed_value_of_a_profile_key_has_a_label():
    fixed = {
        (key, value)
        for profile in PROFILES
        for key, attribute in profile["attributes"].items()
        for value in attribute.get("is", ())
        if key in KEYS
    }

    assert fixed == set(LABELS)


def test_every_language_that_the_rules_know_has_a_russian_name():
    entries = ",".join(profile["labels"]["languages"] for profile in PROFILES).split(",")

    with translation.override("ru"):
        names = [value_label(entry.split()[0], "language") for entry in entries]
        assert value_label("English", "employer") == "English"

    assert [name for name in names if name.isascii()] == []


def test_a_fixed_value_is_translated_on_screen_only(agent, ann):
    send(agent, "Отвечай по-немецки.", "Давай на ты.", wait=True)

    assert "informal (ты)" in ann.read("/me/")
    assert "Язык немецкий" in words(ann.get("/me/", headers={"Accept-Language": "ru"}).text)
    assert agent.profile() == {"language": "German", "form_of_address": "ты"}


def test_an_archived_thread_accounts_for_all_its_messages(agent, operator, staff):
    send(agent, "Hello", "I live in Perm", "I have a cat", "Thanks", wait=True)
    archive(operator)

    shown = words(staff.get(f"/threads/{thread_of(agent)['id']}/").text)

    assert "Messages in the archive 1 Messages left in place 3" in shown
    assert "Messages that a memory cites stay in place" in shown
