from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from urllib.parse import urlsplit

import pytest
from django.db import connection, transaction
from django.urls import resolve

from agents.access.events import Event, EventType, publish
from agents.core.ids import new_id
from agents.integrations.models import Delivery
from agents.memory.models import Record
from tests.cast import run_jobs
from tests.execution import ledger
from tests.visitors import with_account
from tests.webhooks.hooks import Hook


@pytest.fixture
def dispute(agent, operator, hook):
    """Between an operator's Paris and an agent's Rome. The news of it has been sent."""
    operator.act("confirm", agent.home("Paris"))
    agent.home("Rome")
    [dispute] = agent.disputes()
    assert hook.news("dispute") == [("dispute.opened", dispute["id"])]
    return dispute


def test_a_message_holds_the_servers_ids_and_a_link_and_nothing_else(acme, agent, hook, settings):
    memory = agent.remember("Likes tea")
    [payload] = hook.payloads()
    assert datetime.fromisoformat(payload.pop("timestamp")).tzinfo
    url = f"{settings.PUBLIC_URL}/memories/{memory['id']}/?workspace={acme.id}"
    data = {"id": memory["id"], "version": 1, "workspace_id": str(acme.id), "url": url}
    assert payload == {"type": "memory.changed", "data": data}


def test_every_type_links_to_its_page(acme, admin, hook):
    publish(acme.id, *(Event(type, new_id()) for type in EventType))
    admin.post(f"{hook.path}test/")
    links = {each["type"]: urlsplit(each["data"]["url"]).path for each in hook.payloads()}
    pages = {type: type.partition(".")[0] for type in [*EventType.values, "webhook.test"]}
    pages |= {"dispute.opened": "review", "dispute.closed": "review", "memory.erased": "memories"}
    assert {type: resolve(path).url_name for type, path in links.items()} == pages


def test_an_unknown_outcome_pages_and_its_decision_wakes_the_agent(agent, operator, hook):
    operation = ledger.abandoned(agent)
    ledger.start(agent)
    assert hook.news() == [("operation.unknown", operation["id"])]
    ledger.decide(operator, operation, "succeeded", receipt={"ticket": 7})
    [payload] = hook.payloads()
    assert payload["type"] == "operation.decided"
    assert payload["data"]["version"] == ledger.read(agent, operation)["version"]


def test_a_webhook_hears_only_of_its_events_and_its_workspace(admin, agent, outsider, receiver):
    hook = Hook(admin, receiver, ["memory.erased"])
    outsider.post("erasures/", memory_id=outsider.remember("Has a cat")["id"])
    memory = agent.remember("Likes tea")
    admin.post("erasures/", memory_id=memory["id"])
    assert hook.news() == [("memory.erased", memory["id"])]


def test_each_new_version_is_told_of_and_a_repeat_is_not(agent, hook):
    paris = agent.home("Paris")
    agent.home("Paris")
    rome = agent.home("Rome")
    told = sorted((each["data"]["id"], each["data"]["version"]) for each in hook.payloads())
    assert told == [(paris["id"], 1), (paris["id"], 2), (rome["id"], 1)]


def test_the_store_extraction_and_merges_are_told_of(agent, operator, hook):
    put = {"namespace": ["users", "ann"], "key": "k", "value": {"drink": "tea"}}
    agent.post("store/write/", puts=[put])
    assert hook.news() == [("memory.changed", str(Record.objects.get().id))]
    agent.say("I live in Paris.", subject="bob", consolidate=True)
    run_jobs()
    drawn = Record.objects.get(subject__name="bob")
    assert hook.news() == [("memory.changed", str(drawn.id))]
    operator.post(f"subjects/{drawn.subject_id}/merge/", into="ann")
    assert hook.news() == [("memory.changed", str(drawn.id))]


def test_pressing_a_dispute_again_opens_nothing(agent, dispute, hook):
    agent.home("Rome")
    assert hook.news("dispute") == []


@pytest.mark.parametrize("decision", ["keep", "accept"])
def test_a_decision_closes_a_dispute(operator, dispute, hook, decision):
    operator.post(f"disputes/{dispute['id']}/resolve/", decision=decision)
    assert hook.news("dispute") == [("dispute.closed", dispute["id"])]


def test_undoing_a_decision_opens_a_new_dispute(acme, agent, dispute, hook):
    person = with_account(acme, "operator")
    person.submit(
        f"/disputes/{dispute['id']}/resolve/", decision="keep", version=dispute["version"]
    )
    assert hook.news("dispute") == [("dispute.closed", dispute["id"])]
    person.act("undo", agent.read(dispute["held"]))
    assert hook.news("dispute") == [("dispute.opened", agent.disputes()[0]["id"])]


def test_a_dispute_that_lapses_is_closed(operator, dispute, hook):
    operator.act("retract", dispute["held"])
    assert hook.news("dispute") == [("dispute.closed", dispute["id"])]


@pytest.mark.parametrize("side", ["held", "challenger"])
def test_erasing_either_side_closes_a_dispute(operator, dispute, hook, side):
    operator.post("erasures/", memory_id=dispute[side]["id"])
    news = [each for each in hook.news() if each[0] != "memory.changed"]
    assert news == [("dispute.closed", dispute["id"]), ("memory.erased", dispute[side]["id"])]


def test_erasing_a_subject_tells_of_each_record_and_its_preview_of_none(operator, dispute, hook):
    operator.post("erasures/", subject_id="ann", dry_run=True)
    assert hook.news() == []
    operator.post("erasures/", subject_id="ann")
    erased = [("memory.erased", dispute[side]["id"]) for side in ("held", "challenger")]
    assert hook.news() == [("dispute.closed", dispute["id"]), *erased]


def test_a_request_that_is_refused_half_way_sends_nothing(anns_agent, hook):
    own = {"namespace": ["users", "ann"], "key": "k", "value": {"drink": "tea"}}
    anns_agent.post("store/write/", 403, puts=[own, own | {"namespace": ["users", "bob"]}])
    assert hook.news() == []


def test_without_a_webhook_publishing_costs_one_query(acme, django_assert_num_queries):
    with django_assert_num_queries(1):
        publish(acme.id, *(Event(type, new_id()) for type in EventType))


def test_a_write_under_way_holds_up_no_other_and_survives_the_webhooks_removal(
    transactional_db, admin, agent, hook
):
    def meanwhile():
        try:
            agent.remember("Has a cat", subject_id="bob")
            admin.post(f"{hook.path}remove/")
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        agent.remember("Likes tea")
        assert Delivery.objects.exists()
        pool.submit(meanwhile).result(timeout=60)
    assert agent.statements() == ["Likes tea"]
    assert hook.news() == []
