"""Someone imports what Mem0 exported, and keeps their program."""

import json
from datetime import UTC, datetime
from uuid import uuid4

from tests.mem0.calls import note, texts
from tests.transfer.importing import imported


def memory(text, **fields):
    return {"id": str(uuid4()), "memory": text, "created_at": "2025-07-01T12:00:00-07:00", **fields}


def test_an_imported_memory_answers_to_its_original_id_as_it_did_in_mem0(acme, client, refused):
    notes = {"source": "chat", "topic": "food"}
    diet = memory("Is vegetarian", user_id="ann", run_id="r", metadata=notes, categories=["food"])
    others = [memory(text, user_id="ann") for text in ("Plays go", "Plays go", "Has a cat")]
    imported(acme.id, json.dumps([diet, *others]))
    id, (go, twin, cat) = diet["id"], (other["id"] for other in others)

    shown = client.get(id)
    assert datetime.fromisoformat(shown["created_at"]) == datetime(2025, 7, 1, 19, tzinfo=UTC)
    assert {name: shown[name] for name in diet} == diet | {"created_at": shown["created_at"]}
    assert client.search("vegetarian", filters={"run_id": "r"})["results"][0]["id"] == id
    assert texts(client, {"memory_ids": [id, twin]}) == ["Is vegetarian", "Plays go"]

    client.update(id, text="Is vegan", metadata={"source": "form"})
    client.feedback(id, "POSITIVE")
    client.batch_update([{"memory_id": cat, "text": "Has two cats"}])
    changed = client.get(id)
    assert (changed["metadata"], changed["categories"]) == ({"source": "form"}, ["food"])
    assert changed["created_at"] == shown["created_at"]
    assert [(entry["memory_id"], entry["new_memory"]) for entry in client.history(id)] == [
        (id, "Is vegetarian"),
        (id, "Is vegan"),
    ]

    client.delete(id)
    client.batch_delete([{"memory_id": go}, {"memory_id": twin}])
    assert (texts(client), refused(client.get, id)["status"]) == (["Has two cats"], 404)


def test_a_delete_takes_what_an_earlier_export_said_under_that_id(acme, client, refused):
    old = memory("Plays go", user_id="ann")
    new = old | {"memory": "Plays chess", "updated_at": "2025-08-01T00:00:00Z"}
    for each in (old, new):
        imported(acme.id, json.dumps([each]))
    assert client.get(old["id"])["memory"] == "Plays chess"

    client.delete(old["id"])

    assert refused(client.get, old["id"])["status"] == 404


def test_an_imported_memory_with_no_user_joins_what_add_stores(acme, client, agent):
    labels = [{"agent_id": "chef"}, {"agent_id": "chef", "run_id": "r"}, {"app_id": "shop"}]
    imported(acme.id, json.dumps([memory("Is brief", **each) for each in labels]))
    for each in labels:
        note(client, "Is polite", **each)

    for subject in ("mem0:agent:chef", "mem0:run:r", "mem0:app:shop"):
        assert sorted(agent.statements(subject_id=subject)) == ["Is brief", "Is polite"]


def test_an_original_id_reaches_no_other_users_memory(acme, connect, client, anns_agent, refused):
    bobs = memory("Plays go", user_id="bob")
    imported(acme.id, json.dumps([bobs]))
    anns = connect(anns_agent)
    assert refused(anns.delete, bobs["id"])["status"] == 404

    imported(acme.id, json.dumps([bobs | {"user_id": "ann", "memory": "Plays chess"}]))
    assert anns.get(bobs["id"])["memory"] == "Plays chess"
    assert refused(client.delete, bobs["id"])["status"] == 409
    [listed] = client.get_all(filters={"user_id": "bob"})["results"]
    assert client.get(listed["id"])["memory"] == "Plays go"
