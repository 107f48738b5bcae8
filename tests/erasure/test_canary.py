"""A word goes in by every way in. After an erasure it is nowhere."""

import json
from itertools import count

import httpx
import pytest
from django.db import connection

from agents.access.links import find_unused
from agents.access.people import accept_invitation
from agents.access.workspaces import ensure_workspace
from agents.recall.models import NO_SPACE, Passage
from tests import canary
from tests.archives import shelving
from tests.canary import CANARY
from tests.cast import Api, run_jobs
from tests.contexts import chats
from tests.erasure import planting
from tests.execution.conftest import receiver  # noqa: F401
from tests.execution.files import own_folder  # noqa: F401
from tests.inference.models import scripted_endpoint  # noqa: F401
from tests.running import Instance, eventually
from tests.visitors import with_account

# Where the word must be before the erasure, or its absence afterwards would prove nothing.
OF_RECORDS = {
    "memory_record.statement",
    "memory_record.keywords",
    "memory_version.value",
    "memory_evidence.quote",
    "contexts_context.messages",
    "replay",
}
OF_MESSAGES = OF_RECORDS | {"threads_message.text", "threads_message.keywords"}
OF_CHECKPOINTS = {
    "checkpoints_checkpoint.metadata",
    "checkpoints_piece.body",
    "checkpoints_write.packed_value",
}
OF_OPERATIONS = {"execution_operation.arguments", "execution_receipt.body", "replay"}
OF_WORK = OF_OPERATIONS | {"execution_task.goal", "execution_artifact.name"}
OF_CASES = {"evaluation_savedcase.body"}
OF_ACCESS = {"access_subject.name", "access_key.name"}
OF_A_SUBJECT = OF_MESSAGES | OF_CHECKPOINTS | OF_WORK | OF_CASES | OF_ACCESS
PLANTS = {
    planting.plant_in_a_record: OF_RECORDS | OF_CASES,
    planting.plant_in_a_message: OF_MESSAGES | OF_CASES,
    planting.plant_in_a_thread: OF_MESSAGES | OF_WORK | OF_CASES | {"file"},
    planting.plant_in_a_task: OF_OPERATIONS | {"execution_task.goal", "memory_record.statement"},
    planting.plant_in_an_operation: OF_OPERATIONS | {"execution_decision.reason"},
    planting.plant_in_an_artifact: {"execution_artifact.name", "file", "memory_record.statement"},
    planting.plant_in_a_context: {"contexts_context.given", "file"},
}
# These hold no words, and point into a message: its embedding, a summary, and a run's log.
POINTERS = {
    "recall_passage.message_id",
    "consolidation_summaryline.message_id",
    "consolidation_decision.message_id",
}
RECEIPTS = {"erasure_tombstone.id", "erasure_erasure.target_id", "access_auditentry.target_id"}


class Recorded(Api):
    """Sends each write with an `Idempotency-Key`. Stored answers are sealed, so it replays them."""

    numbers = count()

    def __init__(self, send, wait_for_jobs):
        self.transport, self.wait_for_jobs, self.sent = send, wait_for_jobs, []

    def send(self, method, path, body=None, *, query=None, headers=None):
        headers = {"Idempotency-Key": f"{CANARY}-{next(self.numbers)}"}
        response = self.transport(method, path, body, query=query, headers=headers)
        if (
            method != "GET"
            and path not in ("search/", "store/read/", "operations/")
            and response.status_code < 300
        ):
            self.sent.append((method, path, body, headers))
        return response

    def replays(self):
        answers = {
            path + sent["Idempotency-Key"]: self.transport(method, path, body, headers=sent)
            for method, path, body, sent in self.sent
        }
        return {
            f"replay {name}" for name, answer in answers.items() if canary.holds(answer.content)
        }


@pytest.fixture
def callers(agent, admin):
    return [Recorded(api.send, run_jobs) for api in (agent, admin)]


@pytest.fixture
def look(folder, caplog):
    """The places that hold the word: columns, the artifacts' storage and the log."""

    def places():
        outside = {"file": canary.in_files(folder), "log": canary.holds(caplog.text)}
        return canary.in_tables() | {place for place, holds in outside.items() if holds}

    return places


def erase_and_look(target, agent, admin, look, planted):
    planting.ask_and_be_refused(agent, target.get("subject_id", "ann"))
    admin.wait_for_jobs()
    admin.post("erasures/", 200, dry_run=True, **target)
    assert planted - look() - {"replay" for _ in agent.replays()} == set()

    receipt = admin.post("erasures/", 202, **target)
    admin.wait_for_jobs()

    assert admin.get(f"erasures/{receipt['id']}/")["status"] == "done"
    assert agent.replays() | admin.replays() | look() == set()


def tables_with_rows():
    with connection.cursor() as cursor:
        return {
            table: rows
            for table in connection.introspection.table_names(cursor)
            if (rows := cursor.execute(f"SELECT count(*) FROM {table}").fetchone()[0])
        }


@pytest.mark.parametrize("plant", PLANTS)
def test_an_erased_word_is_in_no_table_and_no_stored_answer(callers, look, plant):
    erase_and_look(plant(*callers), *callers, look, PLANTS[plant])


@pytest.mark.usefixtures("scripted_endpoint")
@pytest.mark.parametrize(
    ("kind", "is_archived"),
    [("record", False), ("record", True), ("message", False), ("thread", False), ("subject", True)],
)
def test_all_that_was_derived_from_a_message_goes_with_it(callers, look, kind, is_archived):
    agent, admin = callers
    echo = chats.assistant(f"I've booked the hotel for {CANARY.title()}.", "echo")
    planting.an_agents_run(agent, "ann", "t1", *([] if kind == "message" else [echo]))
    told, thread = agent.get("messages/")["results"][0]["uid"], shelving.thread_of(agent)["id"]
    (name,) = agent.get("memories/", subject_id="ann", key="name")["results"]
    (run,) = agent.get("consolidations/")["results"]
    shown = [f"threads/{thread}/summary/", f"consolidations/{run['id']}/decisions/"]
    assert all(canary.holds(agent.send("GET", path).content) for path in shown)
    assert canary.in_tables(told) >= POINTERS
    assert Passage.objects.filter(message=told).exclude(space=NO_SPACE).exists()
    planted = (OF_MESSAGES | OF_CHECKPOINTS) - {"replay"}
    if is_archived:
        assert planted - look() == set()
        shelving.archive(admin)
        planted = {"archives_chunk.body"}
    target = {
        "record": {"memory_id": name["id"], "with_sources": True},
        "message": {"thread_id": "t1", "message_id": "told"},
        "thread": {"thread_id": "t1"},
        "subject": {"subject_id": "ann"},
    }[kind]

    erase_and_look(target, agent, admin, look, planted)

    assert not any(canary.holds(agent.send("GET", path).content) for path in shown)
    assert canary.in_tables(told) - RECEIPTS == set()
    assert not Passage.objects.filter(record=name["id"]).exists()


@pytest.mark.usefixtures("scripted_endpoint")
@pytest.mark.long
def test_an_erased_workspace_leaves_only_its_receipt(outsider, look, receiver):  # noqa: F811
    outsider.home("Omsk", evidence_ref=outsider.say("I live in Omsk"))
    run_jobs()
    others, workspace = tables_with_rows(), ensure_workspace(CANARY)
    agent, admin = (Recorded(Api(workspace, role).send, run_jobs) for role in ("agent", "admin"))
    planting.plant_in_settings(admin, receiver.url)
    planting.plant_in_a_subject(agent, admin)
    planting.an_agents_run(agent, "ann", "old")
    shelving.archive(admin, "old")
    with_account(workspace, "reader").logout()
    admin.post("erasures/", thread_id="nobodys")
    of_its_own = {"access_workspace.name", "access_user.email", "integrations_webhook.url"}
    assert (OF_A_SUBJECT | of_its_own | {"archives_chunk.body", "file"}) - look() == {"replay"}
    assert (
        "access_replay" in tables_with_rows()
    )  # Those are sealed, and the search can't read them.

    admin.post("erasures/", workspace=CANARY)
    run_jobs()

    assert (look(), tables_with_rows()) == (set(), others | {"erasure_erasure": 1})
    assert outsider.profile() == {"home": "Omsk"}


@pytest.mark.parametrize("subject", ["ann", None])
def test_an_erased_store_item_takes_its_name_and_its_past(agent, admin, subject):
    agent, admin = (Recorded(api.send, run_jobs) for api in (agent, admin))
    item = planting.a_store_items_life(agent, admin, subject)
    named = {f"integrations_item.{column}" for column in ("namespace", "key", "indexed_fields")}
    assert named | {"integrations_entry.keywords"} <= canary.in_tables()

    admin.post("erasures/", memory_id=item["id"])
    run_jobs()

    assert agent.replays() | admin.replays() | canary.in_tables() == set()


def test_a_members_account_goes_with_their_subject(admin):
    email = f"{CANARY}@example.com"
    url = admin.post("invitations/", role="member", email=email, subject_id="ann")["url"]
    link = find_unused(url.split("/")[-2])
    accept_invitation(link, user=None, name=CANARY, password="a long enough one")
    assert {"access_user.email", "access_user.name"} <= canary.in_tables()

    admin.post("erasures/", subject_id="ann")
    run_jobs()

    assert canary.in_tables() == set()


@pytest.mark.long
def test_an_erased_word_is_nowhere_in_a_running_instance():
    with (
        Instance() as instance,
        httpx.Client(base_url=f"{instance.url}/api/v1/", timeout=60) as http,
    ):

        def caller(secret):
            def send(method, path, body=None, *, query=None, headers):
                content = body if body is None or isinstance(body, str) else json.dumps(body)
                own = {"Authorization": f"Bearer {secret}", "Content-Type": "application/json"}
                return http.request(
                    method, path, content=content, params=query, headers=own | headers
                )

            def wait_for_jobs():
                idle = {"pending": 0, "failed": 0}
                eventually(lambda: api.get("status/")["jobs"] == idle, explain=lambda: instance.log)

            api = Recorded(send, wait_for_jobs)
            return api

        admin = caller(instance.command("createkey", "--workspace", "acme", "--role", "admin"))
        agent = caller(admin.post("keys/", role="agent")["secret"])

        def look():
            return canary.in_instance(instance)

        target = planting.plant_in_a_subject(agent, admin)
        erase_and_look(target, agent, admin, look, OF_A_SUBJECT)

        planting.an_agents_run(agent, "ann", "later")
        planting.plant_in_an_artifact(agent, admin)
        assert any(place.startswith("file ") for place in look())
        receipt = f"erasures/{admin.post('erasures/', workspace='acme')['id']}/"
        eventually(lambda: admin.get(receipt)["status"] == "done", explain=lambda: instance.log)
        assert look() == set()
