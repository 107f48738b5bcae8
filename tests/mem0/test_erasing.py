"""Mem0's deletes are erasures, and a person's choices hold on its routes too."""

from agents.access.models import Subject
from tests.canary import CANARY, in_tables
from tests.cast import run_jobs
from tests.mem0.calls import note, texts

TOLD = f"My name is {CANARY.title()}."
NOTES = {"metadata": {CANARY: CANARY}}


def test_each_delete_leaves_nothing_of_what_it_erased(client, agent):
    def plant(**ids):
        client.add(TOLD, **ids, **NOTES)
        id = note(client, f"Keeps {CANARY}", **ids, **NOTES)
        client.update(id, text=f"Has {CANARY}")
        client.feedback(id, "NEGATIVE", CANARY)

    def left():
        run_jobs()
        return in_tables()

    id = note(client, f"Keeps {CANARY}", **NOTES)
    client.feedback(id, "NEGATIVE", CANARY)
    assert {"integrations_mem0addition.metadata", "integrations_mem0feedback.reason"} < left()
    client.delete(id)
    [drawn] = client.add("I live in Kazan.", user_id="ann", **NOTES)["results"]
    client.delete(drawn["id"])
    assert (left(), agent.search("Kazan")) == (set(), [])

    kept = note(client, "Plays chess")
    plant(user_id="ann", agent_id=CANARY)
    agent.remember(f"Imported {CANARY}", metadata={"agent_id": CANARY})
    client.delete_all(filters={"AND": [{"user_id": "ann"}, {"agent_id": CANARY}]})
    plant(run_id=CANARY)
    client.delete_users(run_id=CANARY)
    plant(user_id=CANARY, app_id=CANARY)
    client.delete_users(user_id=CANARY)

    assert left() == set()
    assert client.get(kept)["memory"] == "Plays chess"


def test_after_delete_all_nothing_comes_back_and_the_user_starts_afresh(
    connect, anns_agent, operator, refused
):
    client = connect(anns_agent)
    [home] = client.add("I live in Kazan.", user_id="ann")["results"]
    client.add("I have a cat.", async_mode=True)
    operator.say("I work as a nurse.", consolidate=True)
    operator.act("correct", home, statement="Lives in old Kazan")
    operator.remember("Plays chess")
    operator.remember("Plays go", subject_id="bob")
    privacy = f"subjects/{Subject.objects.get(name='ann').id}/privacy/"
    operator.patch(privacy, version=operator.get(privacy)["version"], topics=["health"])

    client.delete_all(user_id="ann")
    operator.post("consolidations/", wait=True)

    assert operator.statements(status="all") == []
    [other] = operator.get("threads/")["results"]
    assert not other["thread_id"].startswith("mem0-")
    assert operator.statements(subject_id="bob") == ["Plays go"]
    client.add("I live in Kazan. I have asthma.", user_id="ann")
    assert refused(note, client, "Has asthma")["code"] == "topic_excluded"
    assert texts(client) == [home["memory"]]

    note(client, "Is brief", agent_id="guide")
    client.reset()
    assert operator.get("threads/")["results"] == []


def test_adds_follow_a_merge_and_a_reassigned_thread(client, operator):
    note(client, "Plays chess", user_id="visitor", agent_id="guide")
    note(client, "Drinks tea")
    operator.post(f"subjects/{Subject.objects.get(name='visitor').id}/merge/", into="ann")
    note(client, "Plays go", user_id="visitor", agent_id="guide")
    assert texts(client, {"user_id": "ann", "agent_id": "guide"}) == ["Plays chess"]

    [thread] = operator.get("threads/", subject_id="visitor")["results"]
    operator.post(f"threads/{thread['id']}/assign/", subject_id="bob")
    note(client, "Rides a bike", user_id="visitor", agent_id="guide")
    assert texts(client, {"user_id": "visitor"}) == ["Plays go", "Rides a bike"]
