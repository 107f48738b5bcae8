import pytest

from agents.threads.models import Thread
from tests import canary
from tests.canary import CANARY
from tests.cast import run_jobs
from tests.visitors import through_review_link, with_account

TITLE = f"Moving to <{CANARY}>"


@pytest.fixture
def source(agent):
    """The `evidence_ref` of the first message of a thread that has a title."""
    ref = agent.say("I live in Kazan")
    agent.say("Noted", id="m2", role="assistant")
    Thread.objects.update(title=TITLE)
    agent.say("Hello", thread="untitled")
    return ref


def titles(api):
    return {thread["thread_id"]: thread["title"] for thread in api.get("threads/")["results"]}


def test_a_title_stays_with_its_thread_in_a_copy_and_in_an_archive(agent, admin, source):
    copy = agent.post("checkpoints/copy/", thread_id="t1", to_thread_id="copy")
    admin.post(f"threads/{copy['id']}/archive/")
    run_jobs()

    assert titles(agent) == {"t1": TITLE, "copy": TITLE, "untitled": None}


@pytest.mark.parametrize("target", ["message", "record"])
def test_a_title_goes_with_anything_that_was_said_under_it(agent, admin, source, target):
    record = agent.home("Kazan", evidence_ref=source)
    copy = agent.post("checkpoints/copy/", thread_id="t1", to_thread_id="copy")
    admin.post(f"threads/{copy['id']}/archive/")
    run_jobs()
    named = {
        "message": {"thread_id": "t1", "message_id": "m2"},
        "record": {"memory_id": record["id"]},
    }[target]

    agent.post("erasures/", dry_run=True, **named)
    assert canary.in_tables() == {"threads_thread.title"}
    agent.post("erasures/", **named)

    assert canary.in_tables() == set()


def test_people_see_a_thread_by_its_title_and_find_it_by_that(acme, source):
    page = f"/threads/{Thread.objects.get(name='t1').id}/"
    for visitor in (with_account(acme, "reader"), through_review_link(acme, "ann")):
        found = visitor.read("/threads/", q="moving")
        assert f"Moving to &lt;{CANARY}&gt;" in found
        assert "Hello" not in found
        assert f"Moving to &lt;{CANARY}&gt;" in visitor.read(page)
