from agents.access.models import AuditEntry, Workspace
from agents.access.workspaces import ensure_workspace
from agents.dashboard.demo.loading import load_demo
from agents.dashboard.words import ACTIONS
from tests.cast import Api, run_jobs


def test_the_demo_has_something_of_each_kind_in_both_languages(db):
    load_demo()
    run_jobs()
    reader = Api(Workspace.objects.get(name="demo"), "reader")
    records = reader.get("memories/", status="all")["results"]

    assert {m["kind"] for m in records} == {"semantic", "episodic", "procedural"}
    assert {m["status"] for m in records} >= {"disputed", "proposed", "superseded", "expired"}
    assert all(e["verified"] for m in records for e in m["evidence"] if e["message_id"])
    assert reader.profile(subject_id="alice.sample")["home"] == "Lisbon"
    assert reader.profile(subject_id="boris.primerov")["home"] == "Казань"
    operations, tasks = reader.get("operations/")["results"], reader.get("tasks/")["results"]
    assert {o["outcome"] for o in operations} >= {"succeeded", "failed", "conflict"}
    assert {task["verified"] for task in tasks} == {True, False, None}
    proposed = {m["statement"].split("\n")[0] for m in records if m["derived_from"]}
    assert "Предпочитает ответы простым языком" in proposed
    assert "How to: Pay invoice {invoice} for the guest house" in proposed
    assert "Сборы на Байкал" in {thread["title"] for thread in reader.get("threads/")["results"]}
    assert len(reader.get("artifacts/")["results"]) == 1
    listed = reader.get("contexts/")["results"]
    items = [item for c in listed for item in reader.get(f"contexts/{c['id']}/")["included"]]
    assert {mark for item in items for mark in item["marks"]} >= {"unknown", "cleared"}
    assert {c["subject_id"] for c in listed} == {"alice.sample", "boris.primerov", "playground"}
    assert sum(context["outdated"] for context in listed) == 1
    assert "reported_wrong" in {dispute["ground"] for dispute in reader.disputes()}
    assert [run["status"] for run in reader.get("evaluations/")["results"]] == ["done"]
    overview = reader.get("overview/")
    assert sum(day["writes"] > 0 for day in overview["days"]) >= 20
    assert overview["storage"]["file_bytes"] > 0
    assert set(AuditEntry.objects.values_list("action", flat=True)) <= set(ACTIONS)


def test_loading_it_again_does_not_bring_back_what_was_erased(db):
    operator = Api(ensure_workspace("demo"), "operator")
    own = operator.remember("Was here before the demo")
    load_demo()
    assert operator.read(own)["created_at"] == own["created_at"]
    operator.post("erasures/", subject_id="alice.sample")

    assert load_demo() is False
    assert operator.get("subjects/", subject_id="alice.sample")["results"] == []
