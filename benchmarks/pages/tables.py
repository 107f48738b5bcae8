"""The rows of each table, as SQL expressions over the sources in `shape.py`."""

from dataclasses import dataclass

from django.db.models import Model

from agents.access.models import AuditEntry, Subject
from agents.checkpoints.models import Checkpoint, Write
from agents.consolidation.models import Decision, Run
from agents.contexts.models import Context, Use
from agents.execution.models import Artifact, Attempt, Operation, Receipt, Task, TaskEvent
from agents.jobs.models import Job
from agents.memory.models import Dispute, Evidence, Record, Version
from agents.recall.models import Passage
from agents.threads.models import Message, Thread


@dataclass(frozen=True)
class Rows:
    model: type[Model]
    source: str
    columns: dict[str, str]


_FACTS = "facts JOIN samples USING (sample)"
_CHANGED = "fate IN ('superseded', 'expired', 'retracted', 'corrected', 'overruled')"
_CHANGED_AT = "pg_temp.at(n + 1)"
_ENDED = "fate IN ('superseded', 'expired')"
_BY_AGENT = {"actor_type": "'key'", "actor_id": "agent"}
_OWNER = "CASE WHEN fate <> 'shared' THEN subject END"
_FIRST_STATE = {
    "version": "1",
    "recorded_at": "at",
    "kind": """CASE WHEN slot IN (2, 3) THEN 'episodic'
        WHEN slot = 4 AND t % 5 = 0 THEN 'procedural' ELSE 'semantic' END""",
    "statement": "fact",
    "key": "CASE WHEN slot < 2 THEN profile_key ELSE '' END",
    "fingerprint": "record",
    "wording": "record",
    "evidence_kind": """CASE WHEN fate IN ('proposed', 'rival', 'overruled') THEN 'inferred'
        WHEN slot = 4 THEN 'agent_claim' ELSE 'explicit_user_statement' END""",
    "valid_from": "CASE fate WHEN 'scheduled' THEN at + interval '3 years' ELSE at END",
    "standing": """CASE WHEN fate IN ('rival', 'overruled') THEN 'rival'
        WHEN fate = 'proposed' THEN fate ELSE 'accepted' END""",
    "pinned": "fate = 'pinned'",
}
_LAST_STATE = _FIRST_STATE | {
    "version": f"CASE WHEN {_CHANGED} THEN 2 ELSE 1 END",
    "recorded_at": f"CASE WHEN {_CHANGED} THEN {_CHANGED_AT} ELSE at END",
    "fingerprint": "CASE fate WHEN 'corrected' THEN message ELSE record END",
    "wording": "CASE fate WHEN 'corrected' THEN message ELSE record END",
    "evidence_kind": f"""CASE fate WHEN 'corrected' THEN 'human_edit'
        ELSE {_FIRST_STATE["evidence_kind"]} END""",
    "ends_at": f"CASE fate WHEN 'expired' THEN {_CHANGED_AT} END",
    "valid_to": f"CASE WHEN {_ENDED} THEN {_CHANGED_AT} END",
    "superseded_by": "CASE fate WHEN 'superseded' THEN pg_temp.id(4, n + 1) END",
    "decided_at": f"CASE fate WHEN 'corrected' THEN {_CHANGED_AT} END",
    "standing": f"""CASE WHEN fate IN ('retracted', 'overruled') THEN 'retracted'
        ELSE {_FIRST_STATE["standing"]} END""",
}
_LAST_ACT = """CASE fate WHEN 'superseded' THEN 'supersede' WHEN 'expired' THEN 'expire'
    WHEN 'corrected' THEN 'correct' ELSE 'retract' END"""
_IN_THREAD = {"subject_id": "subject", "thread_name": "thread_name", "created_at": "began"}
_OF_CONTEXT = (
    *("settings", "query", "instructions", "messages", "origins", "sections", "included"),
    *("dropped", "more_dropped", "tokens", "relevant"),
)

_CONVERSATIONS = [
    Rows(
        Subject,
        "(SELECT DISTINCT person, subject FROM threads ORDER BY person) people",
        {"id": "subject", "name": "'person-' || person", "created_at": "pg_temp.at(person)"},
    ),
    Rows(
        Thread,
        "threads",
        {
            "id": "thread",
            "name": "thread_name",
            "subject_id": "subject",
            "last_position": "10",
            "created_at": "began",
            "last_message_at": "pg_temp.at(t * 10 + 9)",
            "waiting_since": "CASE WHEN waits THEN pg_temp.at(t * 10 + 9) END",
            "was_interrupted": "waits",
        },
    ),
    Rows(
        Message,
        _FACTS,
        {
            "id": "message",
            "thread_id": "thread",
            "name": "'m' || slot",
            "position": "slot + 1",
            "role": "CASE slot % 2 WHEN 0 THEN 'user' ELSE 'assistant' END",
            "text": "CASE slot % 2 WHEN 0 THEN said ELSE 'Noted: ' || fact END",
            "fingerprint": "message",
            "created_at": "at",
            "received_at": "at",
        },
    ),
    Rows(
        Checkpoint,
        "steps",
        _BY_AGENT
        | {
            "id": "pg_temp.checkpoint(thread, 'step-' || step)",
            "thread_id": "thread",
            "name": "'step-' || step",
            "parent_name": "CASE WHEN step > 1 THEN 'step-' || step - 1 ELSE '' END",
            "position": "122192928000000000 + pg_temp.ms(t * 10 + step * 3, 730) * 10000",
            "packed_state": "state",
            "created_at": "pg_temp.at(t * 10 + step * 3)",
        },
    ),
    Rows(
        Write,
        "steps WHERE waits AND step = 3",
        {
            "thread_id": "thread",
            "checkpoint_id": "pg_temp.checkpoint(thread, 'step-3')",
            "task_id": "'approve'",
            "index": "-3",
            "channel": "'__interrupt__'",
            "packed_value": "question",
        },
    ),
]

_MEMORY = [
    Rows(
        Record,
        _FACTS,
        _LAST_STATE
        | {
            "id": "record",
            "subject_id": _OWNER,
            "line": """CASE WHEN slot = 1 OR fate IN ('rival', 'overruled')
                THEN pg_temp.id(4, n - 1) ELSE record END""",
            "asserted_at": "at",
            "corrected_at": _LAST_STATE["decided_at"],
            "created_at": "at",
        },
    ),
    Rows(
        Version,
        _FACTS,
        _FIRST_STATE | _BY_AGENT | {"id": "record", "record_id": "record", "act": "'create'"},
    ),
    Rows(
        Version,
        f"{_FACTS} WHERE {_CHANGED}",
        _LAST_STATE | _BY_AGENT | {"id": "message", "record_id": "record", "act": _LAST_ACT},
    ),
    Rows(
        Evidence,
        _FACTS,
        {
            "id": "record",
            "record_id": "record",
            "identity": "record",
            "kind": _FIRST_STATE["evidence_kind"],
            "thread_name": "thread_name",
            "message_name": "'m' || slot - slot % 2",
            "ref": "thread_name || '/m' || slot - slot % 2",
            "message_id": "pg_temp.id(3, n - slot % 2)",
            "quote": "fact",
            "verified": "true",
            "statement": "fact",
            "fingerprint": "record",
            "holds_from": "at",
            "said_at": "at",
            "recorded_at": "at",
        },
    ),
    Rows(
        Dispute,
        "facts WHERE fate IN ('rival', 'overruled')",
        _BY_AGENT
        | {
            "id": "pg_temp.id(7, n)",
            "held_id": "pg_temp.id(4, n - 1)",
            "challenger_id": "record",
            "request": "'write'",
            "ground": "'weaker_evidence'",
            "opened_at": "at",
            "closed_at": f"CASE fate WHEN 'overruled' THEN {_CHANGED_AT} END",
            "verdict": "CASE fate WHEN 'overruled' THEN 'kept' ELSE '' END",
        },
    ),
    Rows(
        Passage,
        _FACTS,
        {
            "owner": "subject",
            "message_id": "message",
            "start": "0",
            "stop": "length(CASE slot % 2 WHEN 0 THEN said ELSE 'Noted: ' || fact END)",
            "thread_id": "thread",
            "position": "slot + 1",
            "said_at": "at",
            "by_user": "slot % 2 = 0",
            "terms": "CASE slot % 2 WHEN 0 THEN said_terms ELSE fact_terms END",
        },
    ),
    Rows(
        Passage,
        f"{_FACTS} WHERE fate <> 'shared'",
        {
            "owner": "subject",
            "record_id": "record",
            "start": "0",
            "stop": "length(fact)",
            "terms": "fact_terms",
        },
    ),
]

_WORK = [
    Rows(
        Task,
        "work WHERE t % 2 = 0",
        _IN_THREAD
        | {
            "id": "task",
            "name": "'trip-' || t",
            "updated_at": "began",
            "asked_at": "CASE status WHEN 'waiting' THEN began END",
            "last_event": "1",
            "status": "status",
            "waits_for": "CASE status WHEN 'waiting' THEN 'person' ELSE '' END",
            "question": "CASE status WHEN 'waiting' THEN 'Which day suits you?' ELSE '' END",
            "goal": "'Arrange the trip'",
        },
    ),
    Rows(
        TaskEvent,
        "work WHERE t % 2 = 0",
        _BY_AGENT
        | {
            "id": "task",
            "task_id": "task",
            "number": "1",
            "state_version": "0",
            "act": "'created'",
            "at": "began",
        },
    ),
    Rows(
        Operation,
        "work",
        _IN_THREAD
        | {
            "id": "operation",
            "name": "'booking-' || t",
            "action": "(ARRAY['book_train', 'send_email', 'pay_invoice'])[t % 3 + 1]",
            "arguments": "json_build_object('booking', t)",
            "fingerprint": "operation",
            "task_id": "CASE WHEN t % 2 = 0 THEN task END",
            "outcome": "outcome",
            "outcome_at": "began",
            "settled_by": "CASE outcome WHEN 'unknown' THEN '' ELSE 'receipt' END",
            "attempt_count": "1",
            "asked_at": "CASE outcome WHEN 'unknown' THEN began END",
        },
    ),
    Rows(
        Attempt,
        "work",
        _BY_AGENT
        | {
            "id": "operation",
            "operation_id": "operation",
            "number": "1",
            "outcome": "outcome",
            "started_at": "began",
            "lease": "interval '1 minute'",
            "lease_ends_at": "began + interval '1 minute'",
            "lapsed": "outcome = 'unknown'",
            "last_heard_at": "began",
        },
    ),
    Rows(
        Receipt,
        "work WHERE outcome <> 'unknown'",
        _BY_AGENT
        | {
            "id": "operation",
            "operation_id": "operation",
            "attempt": "1",
            "outcome": "outcome",
            "source": "'agent'",
            "fingerprint": "operation",
            "late": "false",
            "at": "began",
        },
    ),
    # They are listed, and have no files.
    Rows(
        Artifact,
        "work WHERE t % 10 = 0",
        _IN_THREAD
        | _BY_AGENT
        | {
            "id": "pg_temp.id(8, t * 10)",
            "name": "'ticket-' || t || '.pdf'",
            "task_id": "task",
            "size": "40000",
            "sha256": "repeat(md5(t::text), 2)",
        },
    ),
]

# Contexts, runs and jobs are kept for some days only, and all lie within those.
_LOGS = [
    Rows(
        Context,
        "threads, (SELECT * FROM contexts_context ORDER BY id LIMIT 1) demo WHERE t % 2 = 0",
        _BY_AGENT
        | {name: f"demo.{name}" for name in _OF_CONTEXT}
        | {
            "id": "pg_temp.id(9, t * 10, 25)",
            "subject_id": "subject",
            "thread_name": "threads.thread_name",
            "created_at": "pg_temp.at(t * 10, 25)",
        },
    ),
    Rows(
        Use,
        "facts WHERE t % 2 = 0 AND slot BETWEEN 1 AND 6",
        {
            "id": "record",
            "context_id": "pg_temp.id(9, t * 10, 25)",
            "type": "'memory'",
            "target_id": "record",
            "version": "1",
            "record_id": "record",
            "fingerprint": "record",
            "wording": "record",
        },
    ),
    Rows(
        Run,
        "threads",
        {
            "id": "pg_temp.id(10, t * 10, 25)",
            "subject_id": "subject",
            "thread_id": "thread",
            "trigger": "'messages'",
            "status": "CASE t % 200 WHEN 19 THEN 'failed' ELSE 'succeeded' END",
            "stage": "'index'",
            "messages": "10",
            "counts": """CASE t % 2 WHEN 0 THEN '{"created": 2}' ELSE '{}' END::jsonb""",
            "started_at": "pg_temp.at(t * 10, 25)",
            "finished_at": "pg_temp.at(t * 10, 25)",
        },
    ),
    Rows(
        Decision,
        "facts WHERE t % 2 = 0 AND slot IN (2, 3)",
        {
            "id": "record",
            "run_id": "pg_temp.id(10, t * 10, 25)",
            "message_id": "pg_temp.id(3, t * 10 + 2)",
            "stop": "30",
            "outcome": "'created'",
            "record_id": "record",
        },
    ),
    Rows(
        Job,
        "threads",
        {
            "id": "pg_temp.id(11, t * 10, 5)",
            "kind": "'consolidate'",
            "target_id": "thread",
            "status": "CASE t % 200 WHEN 19 THEN 'failed' ELSE 'succeeded' END",
            "attempts": "1",
            "error": "CASE t % 200 WHEN 19 THEN 'TimeoutError' ELSE '' END",
            "due_at": "pg_temp.at(t * 10, 5)",
            "created_at": "pg_temp.at(t * 10, 5)",
            "finished_at": "pg_temp.at(t * 10, 5)",
        },
    ),
    Rows(
        AuditEntry,
        "facts",
        _BY_AGENT
        | {
            "id": "record",
            "at": "at",
            "action": f"""CASE WHEN slot = 0 THEN 'thread.append'
                WHEN {_CHANGED} THEN 'memory.' || {_LAST_ACT} ELSE 'memory.create' END""",
            "target_id": "CASE slot WHEN 0 THEN thread ELSE record END",
            "subject_id": _OWNER,
        },
    ),
]

TABLES = [*_CONVERSATIONS, *_MEMORY, *_WORK, *_LOGS]
