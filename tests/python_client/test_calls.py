"""Every call, against a live server."""

import asyncio
from datetime import UTC, date, datetime, timedelta, timezone
from uuid import UUID

import memoryadmin_client as ma
import pytest

from agents.access.models import Membership, User
from agents.jobs.models import Job
from tests.cast import run_jobs

KAZAN = {"id": "m1", "role": "user", "content": "I live in Kazan."}


def test_a_conversation_is_stored_read_back_and_found(client):
    said_at = datetime(2026, 3, 1, 12, tzinfo=timezone(timedelta(hours=3)))
    reply = {"id": "m2", "role": "assistant", "content": [{"type": "text", "text": "Понятно."}]}

    delivery = client.messages.add(
        "a/b c", [KAZAN | {"created_at": said_at}, reply], subject_id="%"
    )
    assert client.status().jobs.pending == 1
    run_jobs()

    assert [arrival.outcome for arrival in delivery.messages] == ["stored", "stored"]
    first, second = client.messages.list(thread_id="a/b c")
    assert (first.created_at, second.content) == (said_at, reply["content"])
    assert [*client.threads.list(subject_id="%")] == [client.threads.get(delivery.thread.id)]
    assert [entry.value for entry in client.profile(subject_id="%").values()] == ["Kazan"]
    hits = client.search("where does she live?", subject_id="%", sources=("messages",))
    assert ([hit.text for hit in hits], hits.reranked) == (["I live in Kazan."], False)


def test_a_record_goes_through_every_act(client):
    memories = client.memories
    memory = memories.create("Lives in Kazn", subject_id="ann", key="home", propose=True)
    memory = memories.confirm(memory.id, version=memory.version, review_after=date(2099, 1, 1))
    memory = memories.correct(memory.id, version=memory.version, statement="Lives in Kazan")
    for act in (memories.expire, memories.restore, memories.retract, memories.restore):
        memory = act(UUID(memory.id), version=memory.version)
    successor = memories.supersede(memory.id, version=memory.version, statement="Lives in Perm")

    acts = [version.act for version in memories.history(memory.id)]
    assert " ".join(acts) == "create confirm correct expire restore retract restore supersede"
    assert memories.get(memory.id).superseded_by == successor.id
    assert [found.statement for found in memories.list(subject_id="ann")] == ["Lives in Perm"]


def test_none_differs_from_left_out(client):
    client.messages.add("t1", [KAZAN], subject_id="ann")
    notes = {"evidence_ref": "t1/m1", "confidence": 0.5, "valid_to": "2099-01-01"}

    own = client.memories.create("Likes tea", **notes)
    shared = client.memories.create("Likes tea", subject_id=None, **notes)
    cleared = client.memories.correct(own.id, version=own.version, valid_to=None)

    assert (own.subject_id, shared.subject_id) == ("ann", None)
    assert (cleared.valid_to, cleared.confidence) == (None, 0.5)
    assert [memory.id for memory in client.memories.list(shared=True)] == [shared.id]
    assert [memory.id for memory in client.memories.list(shared=False)] == [own.id]
    with pytest.raises(ma.InvalidError, match="message_id"):
        client.erasures.create(thread_id="t1", message_id=None)


def test_dates_times_and_results_serve_as_arguments(client):
    source = client.memories.create(
        "Lived in Kazan", valid_from=date(2019, 5, 1), valid_to=datetime(2020, 1, 1, tzinfo=UTC)
    )
    derived = client.memories.create("Knows Tatarstan", derived_from=[UUID(source.id)])
    copied = client.memories.create("Knows the Volga", derived_from=derived.derived_from)

    assert source.valid_from == datetime(2019, 5, 1, tzinfo=UTC)
    assert [found.id for found in copied.derived_from] == [source.id]
    still_2019_in_utc = datetime(2020, 1, 1, 2, tzinfo=timezone(timedelta(hours=3)))
    assert [found.id for found in client.memories.list(valid_at=still_2019_in_utc)] == [source.id]
    assert [*client.memories.list(valid_at=date(2020, 1, 1))] == []


def test_a_dispute_is_read_and_decided(client, agent):
    agent.home("Kazan", evidence_kind="explicit_user_statement")
    agent.home("Perm", evidence_kind="inferred")

    (dispute,) = client.disputes.list(subject_id="ann")
    assert client.disputes.get(dispute.id).challenger.value == "Perm"
    decided = client.disputes.resolve(dispute.id, decision="accept", version=dispute.version)

    assert decided.verdict == "accepted"
    assert client.profile(subject_id="ann")["home"].value == "Perm"


def test_a_store_item_is_written_read_and_listed_as_a_record(client):
    name = {"namespace": ["users", "ann"], "key": "profile"}

    (written,) = client.store.write([name | {"value": {"city": "Perm"}}])
    answers = client.store.read(gets=[name], searches=[{"query": "perm"}], listings=[{}])

    assert (answers.gets[0].value, answers.gets[0].subject_id) == ({"city": "Perm"}, "ann")
    assert [item.memory_id for item in answers.searches[0]] == [written.memory_id]
    assert answers.listings == [[["users", "ann"]]]
    assert client.memories.get(written.memory_id).store_item.model_dump() == name


def test_a_record_goes_with_its_sources_and_then_the_workspace(client, agent):
    memory = agent.remember("Likes tea", evidence_ref=agent.say("I like tea"))

    (source,) = client.erasures.preview(memory_id=memory["id"]).sources
    taken = client.erasures.create(memory_id=memory["id"], with_sources=True)
    whole = client.erasures.create(workspace="acme")
    run_jobs()

    assert (source.thread_id, source.message_id, taken.counts["messages"]) == ("t1", "m1", 1)
    assert (whole.target_type, client.erasures.get(whole.id).status) == ("workspace", "done")


def test_an_erasure_is_previewed_and_followed_through_its_job(client):
    memory = client.memories.create("Likes tea", subject_id="ann")

    preview = client.erasures.preview(subject_id="ann")
    assert client.memories.get(memory.id).status == "active"
    erasure = client.erasures.create(subject_id="ann")
    Job.objects.update(status="failed", finished_at=datetime.now(UTC))
    (job,) = client.jobs.list(status="failed")
    assert client.jobs.retry(job.id).status == "queued"
    run_jobs()

    assert preview.counts == erasure.counts
    assert client.jobs.get(job.id).status == "succeeded"
    assert [*client.erasures.list()] == [client.erasures.get(erasure.id)]
    assert client.erasures.get(erasure.id).status == "done"
    with pytest.raises(ma.ErasedError):
        client.memories.get(memory.id)


def test_a_long_thread_has_a_summary_whose_lines_name_their_messages(client):
    said = ["Help me plan a trip to Porto.", *["Hm."] * 19]
    messages = [{"id": f"m{n}", "role": "user", "content": text} for n, text in enumerate(said)]
    thread = client.messages.add("long", messages, consolidate=False).thread
    run_jobs()

    (line,) = client.threads.summary(thread.id).lines

    assert (line.kind, line.text, line.derived_from.message_id) == ("goal", said[0], "m0")


def test_a_waiting_thread_is_set_aside_and_put_back(client):
    client.checkpoints.put("t1", {}, waiting_for="May I?")
    (thread,) = client.threads.list()

    assert client.threads.set_aside(thread.id).set_aside
    assert not client.threads.set_aside(thread.id, set_aside=False).set_aside


def test_an_anonymous_thread_is_assigned_and_its_subject_merged(client):
    client.memories.create("Likes tea", subject_id="ann")
    thread = client.messages.add("t1", [KAZAN]).thread

    assert client.threads.assign(thread.id, subject_id="visitor").subject_id == "visitor"
    (visitor,) = client.subjects.list(subject_id="visitor")
    assert client.subjects.merge(visitor.id, into="ann").subject_id == "ann"

    assert client.threads.get(thread.id).subject_id == "ann"
    assert [entry.action for entry in client.audit.list(target_id=visitor.id)] == ["subject.merge"]


def test_a_subjects_privacy_is_read_and_changed(client):
    client.memories.create("Likes tea", subject_id="ann")
    (ann,) = client.subjects.list()

    read = client.subjects.privacy(ann.id)
    changed = client.subjects.change_privacy(
        ann.id, version=read.version, paused=True, topics=["money"], words=["debts"]
    )

    assert (read.paused, changed.paused) == (False, True)
    assert (changed.topics, changed.words) == (["money"], ["debts"])
    assert client.subjects.privacy(ann.id) == changed


def test_keys_and_links_are_issued_and_revoked_and_kept_out_of_reprs(client, connect, live_server):
    created = client.keys.create(role="agent", subject_id="ann", may_issue_review_links=True)
    bound = connect(live_server.url, created.secret)
    link = bound.review_links.create(lifetime_seconds=60)

    assert created.secret not in repr(created)
    assert link.url not in repr(link)
    assert created.key.id in [key.id for key in client.keys.list()]
    assert client.review_links.revoke(link.id).id == link.id
    with pytest.raises(ma.ForbiddenError):
        bound.keys.revoke(created.key.id)
    assert client.keys.revoke(created.key.id).revoked_at
    with pytest.raises(ma.AuthenticationError, match="revoked"):
        bound.status()


def test_people_are_invited_changed_and_removed(client, acme):
    user = User.objects.create(email="bob@example.com")
    Membership.objects.create(workspace=acme, user=user, role="reader")

    assert "/link/" in client.people.invite("ann@example.com", role="member", subject_id="ann").url
    (bob,) = client.people.list()
    assert client.people.change_role(bob.id, role="operator").role == "operator"
    assert "/link/" in client.people.create_reset_link(bob.id).url
    assert client.people.remove(bob.id).id == bob.id
    assert [*client.people.list()] == []


def test_a_refusal_carries_its_code_and_names_the_field(client):
    memory = client.memories.create("Likes tea")

    with pytest.raises(ma.StaleVersionError) as stale:
        client.memories.retract(memory.id, version=memory.version + 1)
    with pytest.raises(ma.InvalidError, match="Did you mean subject_id") as typo:
        client.memories.create("Likes tea", subject="ann")

    assert (stale.value.status, stale.value.code) == (409, "stale_version")
    assert [problem.field for problem in typo.value.errors] == ["subject"]
    for unstorable in ("a\x00b", "half \ud83d", float("nan")):
        with pytest.raises(ma.InvalidError) as refused:
            client.memories.create("Likes tea", metadata={"note": unstorable})
        assert [problem.field for problem in refused.value.errors] == ["metadata.note"]


def test_pages_are_fetched_from_the_clients_own_address(connect, relay, live_server, agent):
    client = connect(relay.url, agent.secret)
    said = [{"id": f"m{number}", "role": "user"} for number in range(5)]
    client.messages.add("t1", said)
    client.messages.add("another", said)
    relay.seen.clear()

    listing = client.messages.list(thread_id="t1", page_size=2)
    assert relay.seen == []
    assert [message.id for message in listing] == ["m0", "m1", "m2", "m3", "m4"]
    assert len(relay.seen) == 3

    first = listing.page()
    assert first.next.startswith(live_server.url)
    assert [message.id for message in listing.page(first.next_cursor).results] == ["m2", "m3"]


def test_async_calls_run_side_by_side(live_server, agent):
    async def remember_all(statements):
        async with ma.AsyncClient(live_server.url, agent.secret) as client:
            await asyncio.gather(*map(client.memories.create, statements))
            return {memory.statement async for memory in client.memories.list(page_size=2)}

    statements = {f"Owns {count} cats" for count in range(5)}
    assert asyncio.run(remember_all(statements)) == statements


def test_a_setting_that_is_left_out_stays_and_none_means_never(client):
    client.workspace.update(checkpoint_days=90, archive_after_days=365)

    changed = client.workspace.update(checkpoint_days=None, needs_approval=["inferred"])

    assert (changed.checkpoint_days, changed.archive_after_days) == (None, 365)
    assert client.workspace.get() == changed


def test_a_thread_is_archived_listed_and_restored(client):
    thread = client.messages.add("t1", [KAZAN], subject_id="ann", consolidate=False).thread

    archived = client.threads.archive(thread.id)

    assert archived.archived_at
    assert [*client.threads.list(archived=True)] == [archived]
    assert client.threads.restore(thread.id) == thread


def test_an_export_is_followed_downloaded_and_removed(client, tmp_path):
    client.memories.create("Likes tea", subject_id="ann")

    export = client.exports.create(subject_id="ann", format="csv", delimiter=";")
    run_jobs()
    client.exports.download(export.id, tmp_path / "ann.csv")

    assert ";Likes tea;" in (tmp_path / "ann.csv").read_text()
    assert [*client.exports.list(subject_id="ann")] == [client.exports.get(export.id)]
    assert client.exports.remove(export.id).id == export.id
    assert [*client.exports.list()] == []
