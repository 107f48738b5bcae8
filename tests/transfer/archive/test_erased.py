"""What was erased in a workspace, and an archive that still has it."""

import pytest

from agents.threads.models import Message, Thread
from tests.cast import Api, run_jobs
from tests.transfer.archive.packing import codes_of, exported, moved, rows_of


@pytest.fixture
def there(other):
    return Api(other, "operator")


def titles_in(workspace):
    return dict(Thread.objects.filter(workspace=workspace).values_list("name", "title"))


def test_the_sources_of_an_erased_fact_arrive_withheld_and_untitled(acme, other, agent, there):
    there.post("erasures/", memory_id=there.remember("Has asthma")["id"])
    agent.remember("Has asthma", evidence_ref=agent.say("My asthma is worse"))
    agent.remember("Likes tea", evidence_ref=agent.say("I like tea", thread="t2"))
    Thread.objects.update(title="A title")

    assert codes_of(moved(exported(acme), other)) == {"erased"}

    assert Api(other, "agent").search("asthma") == []
    assert titles_in(other) == {"t1": "", "t2": "A title"}


def test_a_copy_of_a_withheld_message_arrives_withheld_and_untitled(acme, other, agent, there):
    state = {"messages": [{"id": "m1", "role": "user", "content": "My asthma is worse"}]}
    agent.post("checkpoints/", thread_id="t1", state=state, consolidate=False)
    moved(exported(acme), other)
    there.post("erasures/", memory_id=there.remember("Has asthma", evidence_ref="t1/m1")["id"])
    agent.post("checkpoints/copy/", thread_id="t1", to_thread_id="t2")
    Thread.objects.filter(workspace=acme).update(title="On asthma")

    moved(exported(acme), other)

    assert [row.withheld for row in Message.objects.filter(workspace=other)] == [True, True]
    assert titles_in(other) == {"t1": "", "t2": ""}


@pytest.mark.parametrize("erased", ["ann", "anna"])
def test_a_subject_that_was_joined_by_name_and_erased_stays_away(
    acme, other, agent, operator, there, erased
):
    agent.remember("Likes tea")
    (ann,) = agent.get("subjects/")["results"]
    operator.patch(f"subjects/{ann['id']}/privacy/", version=1, words=["divorce"])
    there.remember("Is new here")
    moved(exported(acme), other)
    if erased != "ann":
        (ours,) = there.get("subjects/")["results"]
        there.remember("Has another name", subject_id=erased)
        there.post(f"subjects/{ours['id']}/merge/", into=erased)
    there.post("erasures/", subject_id=erased)
    run_jobs()
    agent.remember("Likes coffee")

    assert codes_of(moved(exported(acme), other)) == {"erased"}

    assert not any(rows_of(exported(other)).values())


def test_a_fact_that_was_erased_under_an_earlier_name_stays_away(acme, other, agent, there):
    agent.remember("Likes tea")
    there.post("erasures/", memory_id=there.remember("Has asthma")["id"])
    moved(exported(acme), other)
    (ann,) = there.get("subjects/")["results"]
    there.remember("Has another name", subject_id="anna")
    there.post(f"subjects/{ann['id']}/merge/", into="anna")
    agent.remember("Has asthma")

    assert codes_of(moved(exported(acme), other)) == {"erased"}
