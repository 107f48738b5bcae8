"""The format keeps up with the tables, and with the archives that people already have."""

import json
from pathlib import Path

import msgspec
from django.apps import apps

from agents.transfer.archive import rows
from agents.transfer.archive.manifest import VERSION
from tests.cast import Api
from tests.transfer.archive.packing import (
    codes_of,
    exported,
    files_of,
    kept_archive,
    moved,
    outcomes_of,
    rows_of,
    stems,
)

# Each table's row in an archive, and the columns that have no field of their own name in it:
# those that are held in another form or follow from the rest, and those that are left out.
EXPORTED = {
    "access.Subject": (rows.Subject, ""),
    "consolidation.Privacy": (rows.Privacy, "subject_id"),
    "threads.Thread": (rows.Thread, "paused | archived_at restored_at claim is_set_aside"),
    "threads.Message": (rows.Message, "text parts keywords"),
    "consolidation.Summary": (rows.Summary, "thread_id"),
    "consolidation.SummaryLine": (rows.SummaryLine, "summary_id | id"),
    "checkpoints.Checkpoint": (rows.Checkpoint, "id packed_frame"),
    "checkpoints.Write": (rows.Write, "checkpoint_id"),
    "checkpoints.Piece": (rows.Piece, "digest depth size items"),
    "execution.Task": (rows.Task, "last_event"),
    "execution.TaskEvent": (rows.TaskEvent, "task_id"),
    "consolidation.Lesson": (rows.Lesson, "task_id"),
    "execution.Operation": (
        rows.Operation,
        "fingerprint attempt_count | next_check_at check_count",
    ),
    "execution.Attempt": (rows.Attempt, "operation_id lease | token_hash"),
    "execution.Receipt": (rows.Receipt, "operation_id fingerprint"),
    "execution.Finding": (rows.Finding, "operation_id"),
    "execution.Decision": (rows.Decision, "operation_id"),
    "execution.Artifact": (rows.Artifact, "newline lines line_index"),
    "memory.Record": (
        rows.Memory,
        "source_ids source_versions is_document fingerprint wording keywords",
    ),
    "memory.Version": (rows.Version, "record_id source_ids source_versions fingerprint wording"),
    "memory.Evidence": (rows.Evidence, "record_id"),
    "memory.Dispute": (rows.Dispute, ""),
    "integrations.Item": (rows.StoreItem, "address ttl | id"),
    "integrations.Mem0Conversation": (rows.Labels, "thread_id"),
    "integrations.Mem0Feedback": (rows.Feedback, "record_id"),
    "integrations.Entry": (rows.Memory, "record_id item_id updated_at keywords"),
}
LEFT_OUT = {
    "settings": "access.Workspace execution.Check integrations.Webhook",
    "access": "access.User access.Membership access.Identity access.Key access.Link",
    "logs": """access.AuditEntry contexts.Context contexts.Use consolidation.Run
        consolidation.Decision consolidation.Spending
        integrations.Delivery integrations.Mem0Addition""",
    "erasure": "erasure.Erasure erasure.Tombstone erasure.ErasedWords",
    "work under way": "access.Replay access.Throttle jobs.Job execution.Upload archives.Round",
    "figures": "dashboard.Tally dashboard.Bookmark dashboard.Measurement",
    "workers": "jobs.Heartbeat",
    "rebuilt": "recall.Passage consolidation.Proposal",
    "held as the thread's own rows": "archives.Archive archives.Chunk",
}
APPS_LEFT_OUT = {"transfer", "evaluation"}  # the accounts of imports, exports and runs


def test_every_table_and_column_is_exported_or_listed_as_left_out():
    """If this fails, add the new one to the format, or list it here and in docs/archive.md."""
    models = {
        model._meta.label: model
        for model in apps.get_models()
        if model._meta.app_label not in APPS_LEFT_OUT and not model.__module__.startswith("django.")
    }
    assert models.keys() - " ".join(LEFT_OUT.values()).split() == EXPORTED.keys()
    for label, (row, listed) in EXPORTED.items():
        columns = {field.attname for field in models[label]._meta.concrete_fields}
        unheld = columns - {"workspace_id", "erasure_id", *row.__struct_fields__}
        assert unheld == set(listed.split()) - {"|"}, label


def test_the_manual_names_every_field():
    manual = (Path(__file__).parents[3] / "docs" / "archive.md").read_text()
    fields = {f.encode_name for row, _ in EXPORTED.values() for f in msgspec.structs.fields(row)}
    assert [name for name in sorted(fields) if f"`{name}`" not in manual] == []


def holds(now, then):
    """Whether it has all of that, whatever fields were added since."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_an_archive_of_the_first_version_opens_whole(other):
    assert VERSION == 1, "Keep an archive of the new version too, and open both here."
    job = moved(kept_archive(), other)

    assert (outcomes_of(job), codes_of(job)) == ({"created"}, set())
    again = exported(other)
    now, then = (json.loads(stems(json.dumps(rows_of(each)))) for each in (again, kept_archive()))
    for name, lines in then.items():
        assert lines
        assert all(any(holds(ours, line) for ours in now[name]) for line in lines), name
    for name, body in files_of(kept_archive()).items():
        assert not name.startswith("artifacts/") or files_of(again)[name] == body
    assert Api(other, "agent").profile() == {"home": "Perm"}
