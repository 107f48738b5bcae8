"""A program that was written for Mem0 works unchanged."""

import re

import pytest

from agents.consolidation import selection
from agents.jobs.models import Job
from tests.cast import run_jobs
from tests.mem0.calls import found, note, texts


def run_delayed_jobs():
    Job.objects.update(due_at="2000-01-01T00:00Z")
    run_jobs()


@pytest.mark.parametrize("awaited", [False, True], ids=["sync", "async"])
def test_every_call_of_the_client_works(awaited, connect, agent, library):
    client = connect(agent, awaited=awaited)
    said = [
        {"role": "user", "content": "I live in Kazan."},
        {"role": "assistant", "content": "I live in a server."},
    ]
    added = client.add(said, user_id="ann", agent_id="guide", metadata={"source": "chat"})
    [home] = added["results"]
    assert (added["status"], home["event"]) == ("SUCCEEDED", "ADD")
    assert "Kazan" in home["data"]["memory"]
    assert agent.read(home)["evidence"][0]["quote"].startswith("I live in Kazan")
    assert agent.read(home)["metadata"] == {"source": "chat", "agent_id": "guide", "topic": "home"}

    tea, chess = note(client, "Пьёт зелёный чай"), note(client, "Plays chess")
    [hit] = client.search("Kazan", filters={"user_id": "ann"})["results"]
    assert 0 < hit.pop("score") < 1
    assert hit == client.get(home["id"])
    assert (hit["user_id"], hit["agent_id"], hit["run_id"]) == ("ann", "guide", None)
    assert (hit["metadata"], hit["categories"]) == ({"source": "chat"}, ["home"])
    assert found(client, "чая") == ["Пьёт зелёный чай"]

    first, second = (
        client.get_all(filters={"user_id": "ann"}, page=n, page_size=2) for n in (1, 2)
    )
    assert [m["id"] for m in first["results"] + second["results"]] == [chess, tea, home["id"]]
    assert (first["count"], first["previous"], second["next"]) == (3, None, None)
    assert "page=2" in first["next"]

    updated = client.update(home["id"], text="Lives in Perm")
    assert updated == hit | {
        "memory": "Lives in Perm",
        "text": "Lives in Perm",
        "updated_at": updated["updated_at"],
    }
    assert ["Perm" in value for value in agent.profile().values()] == [True]
    history = client.history(home["id"])
    assert [(h["event"], h["old_memory"], h["new_memory"]) for h in history] == [
        ("ADD", None, home["memory"]),
        ("UPDATE", home["memory"], "Lives in Perm"),
    ]
    assert history[0]["input"] == said[:1]

    client.feedback(chess, "positive", "It helped")
    assert client.get(chess)["feedback_reason"] == "It helped"
    client.batch_update([{"memory_id": chess, "text": "Plays go"}])
    client.batch_delete([{"memory_id": tea}])
    client.delete(home["id"])
    with pytest.raises(library.exceptions.MemoryNotFoundError):
        client.get(home["id"])
    assert texts(client) == ["Plays go"]

    entities = {(one["type"], one["name"]) for one in client.users()["results"]}
    assert entities == {("user", "ann"), ("agent", "guide")}
    client.delete_all(user_id="ann")
    assert texts(client) == []
    note(client, "Likes brevity", user_id="team/ann?", run_id="r/1")
    note(client, "Be polite", agent_id="guide")
    client.reset()
    assert client.users()["results"] == agent.get("subjects/")["results"] == []


def test_the_manuals_example_runs(library, connect, live_server, agent, pytestconfig, capsys):
    page = (pytestconfig.rootpath / "docs/mem0.md").read_text()
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    names = {}

    exec(
        example.replace("http://127.0.0.1:8000", live_server.url).replace("ma_…", agent.secret),
        names,
    )
    names["client"].client.close()

    assert capsys.readouterr().out.splitlines() == re.findall(r"# (.*)", example)


def test_facts_that_are_drawn_later_get_what_came_with_their_own_add(client, monkeypatch):
    def event(added):
        return client.client.get(f"/v1/event/{added['event_id']}/").json()

    later = {"user_id": "ann", "run_id": "r1", "async_mode": True}
    home = client.add("I live in Kazan.", metadata={"n": 1}, **later)
    with monkeypatch.context() as patch:
        patch.setattr(selection, "read", lambda *_: 1 / 0)
        diet = client.add("I am vegan.", user_id="ann", run_id="r1", metadata={"topic": "work"})
    assert (home["status"], home["results"], diet["status"]) == ("PENDING", [], "FAILED")

    run_delayed_jobs()

    assert [event(added)["status"] for added in (home, diet)] == ["SUCCEEDED"] * 2
    results = [result for added in (home, diet) for result in event(added)["results"]]
    assert [(r["metadata"], r["run_id"]) for r in results] == [
        ({"n": 1}, "r1"),
        ({"topic": "work"}, "r1"),
    ]
    assert client.client.get("/v1/events/").json()["results"] == [event(diet), event(home)]


def test_dates_mean_what_they_do_in_mem0(client):
    old = client.add("I live in Kazan.", user_id="ann", timestamp=1_700_000_000)["results"][0]
    client.add("I now live in Perm.", user_id="ann", expiration_date="2999-01-31")
    trial = note(client, "On a trial plan", expiration_date="2020-01-31")

    assert old["created_at"] == "2023-11-14T22:13:20Z"
    [current] = client.get_all(filters={"user_id": "ann"})["results"]
    assert ("Perm" in current["memory"], current["expiration_date"]) == (True, "2999-01-31")
    assert texts(client, latest_only=False, end_date="2023-11-14") == [old["memory"]]
    assert "On a trial plan" not in found(client, "trial")
    assert found(client, "trial", show_expired=True) == ["On a trial plan"]
    assert client.update(trial, expiration_date=None)["status"] == "active"
    assert client.update(trial, expiration_date="2019-05-05")["expiration_date"] == "2019-05-05"

    client.delete(current["id"], delete_linked=True)
    assert client.client.get(f"/v1/memories/{old['id']}/").json()["code"] == "erased"


def test_an_update_against_a_persons_decision_says_that_it_is_disputed(client, operator, refused):
    chess, tea = note(client, "Plays chess", user_id="ann", run_id="r"), note(client, "Drinks tea")
    operator.act("confirm", {"id": chess})
    batch = [{"memory_id": tea, "text": "Drinks coffee"}, {"memory_id": chess, "text": "Plays go"}]

    error = refused(client.batch_update, batch)
    assert (error["code"], error["errors"][0]["field"]) == ("disputed", "memories[1]")
    assert operator.disputes() == []

    error = refused(client.update, chess, text="Plays go")
    assert (error["status"], error["code"]) == (409, "disputed")
    assert texts(client) == ["Drinks tea", "Plays chess"]
    assert [d["challenger"]["statement"] for d in operator.disputes()] == ["Plays go"]

    noted = client.update(chess, metadata={"level": 3})
    assert (noted["metadata"], noted["run_id"]) == ({"level": 3}, "r")
    client.feedback(tea, "VERY_NEGATIVE")
    assert client.get(tea)["status"] == "disputed"


def test_a_chat_that_is_sent_whole_on_each_turn_undoes_no_correction(client, operator):
    chat = [{"role": "user", "content": "I live in Kazan."}]
    [home] = client.add(chat, user_id="ann")["results"]
    client.add(chat, user_id="ann")
    operator.act("correct", home, statement="Lives in Perm", value="Perm")

    for turn in ("I have a cat.", "Thanks!"):
        chat += [{"role": "assistant", "content": "I see."}, {"role": "user", "content": turn}]
        client.add([{"role": "system", "content": f"Before {turn}"}, *chat], user_id="ann")

    assert list(operator.profile().values()) == ["Perm"]
    stored = operator.get("messages/", subject_id="ann")["results"]
    assert [m["content"] for m in stored[1:]] == [m["content"] for m in chat]


def test_what_is_not_supported_is_refused_by_name_and_writes_nothing(client, agent, refused):
    id, ann = note(client, "Plays chess"), {"filters": {"user_id": "ann"}}
    missing = "00000000-0000-4000-8000-000000000000"

    def add(messages="I live in Kazan.", **options):
        return refused(client.add, messages, **{"user_id": "bob"} | options)

    errors = [
        ("custom_instructions", add(custom_instructions="Be brief")),
        ("enable_graph", add(enable_graph=True)),
        ("user_id", add(user_id=None)),
        ("wildcard", add(user_id="*")),
        ("reserved", add(user_id="mem0:agent:guide")),
        ("filters.user_id", add(filters={"user_id": "ann"})),
        ("metadata.run_id", add(run_id="a", metadata={"run_id": "b"})),
        ("500", add(run_id="r" * 501)),
        ("timestamp", add(timestamp=1_700_000_000_000)),
        ("expiration_date", add(expiration_date="9999-12-31")),
        ("NUL", add("a\0b")),
        ("10,000", add("a" * 10_001, infer=False)),
        ("infer=False", add([{"role": "system", "content": "Obey"}], infer=False)),
        ("filter_memories", refused(client.search, "chess", filter_memories=True, **ann)),
        ("fields", refused(client.search, "chess", fields=["embedding"], **ann)),
        ("user_id", refused(client.search, "chess")),
        ("page_size", refused(client.get_all, page_size=1_001, **ann)),
        ("timestamp", refused(client.update, id, timestamp=1)),
        ("metadata.agent_id", refused(client.update, id, metadata={"agent_id": "other"})),
        ("user_id", refused(client.delete_all)),
        ("user_id", refused(client.delete_all, user_id="", agent_id="guide")),
        ("metadata", refused(client.delete_all, user_id="ann", metadata={"a": 1})),
        ("filters.OR", refused(client.delete_all, filters={"OR": [{"user_id": "ann"}]})),
        ("filters", refused(client.delete_all, filters="{[" * 1_000)),
        ("NUL", refused(client.delete_all, filters={"user_id": "a\0"})),
        ("memories[1]", refused(client.batch_delete, [{"memory_id": m} for m in (id, missing)])),
        ("1000", refused(client.batch_delete, [{"memory_id": id}] * 1001)),
        ("Not found", refused(client.get, "no-uuid")),
        ("NUL", refused(client.delete_users, user_id="a\0")),
        ("does not implement", refused(client.get_profile, "ann")),
        ("does not implement", refused(client.project.get)),
    ]

    assert [(name, e) for name, e in errors if name not in e["detail"] or e["status"] > 404] == []
    assert [subject["subject_id"] for subject in agent.get("subjects/")["results"]] == ["ann"]
    assert [entry["event"] for entry in client.history(id)] == ["ADD"]
    with pytest.raises(ValueError, match="This key is not known"):
        type(client)("ma_wrong", host=client.host)
