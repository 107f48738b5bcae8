"""The job that draws a dated outcome and a proposed procedure from a verified task."""

from copy import copy
from dataclasses import replace
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef

from agents.access import locks
from agents.access.actor import Actor
from agents.consolidation import runs
from agents.consolidation.derive import proposals, trails
from agents.consolidation.derive.procedures import Procedure, Writer
from agents.consolidation.derive.trails import Trail
from agents.consolidation.models import Lesson, Proposal
from agents.consolidation.privacy.choices import choices_of
from agents.consolidation.vocabulary import Trigger
from agents.core import limits
from agents.execution.artifacts.integrity import intact_among
from agents.execution.models import Operation, Task
from agents.execution.tasks.reading import describe
from agents.execution.vocabulary import Outcome, TaskStatus
from agents.jobs.kinds import Progress
from agents.jobs.queue import enqueue
from agents.memory import acts, evidence, reconcile
from agents.memory.claims import Citation, Claim, Source
from agents.memory.editing import editing
from agents.memory.models import Record
from agents.memory.reconcile import Result
from agents.memory.remember import remember
from agents.memory.vocabulary import EvidenceKind, Kind, Standing
from agents.threads.models import Thread

JOB = "learn"
TASK_REF = "task:"


def after_completion(task: Task) -> None:
    if describe([task])[0].verified or Lesson.objects.filter(task=task).exists():
        enqueue(task.workspace_id, JOB, task.id)


def learn(workspace_id: UUID, task_id: UUID) -> Progress:
    settled = Task.objects.filter(id=task_id, status=TaskStatus.COMPLETED, pending_operation=None)
    if (task := settled.first()) is None:
        return Progress.DONE
    is_new = not Lesson.objects.filter(task=task).exists()
    intact = intact_among(trails.cited_files(task)[: limits.PROCEDURE_FILES]) if is_new else []
    with transaction.atomic():
        locks.join_writers(workspace_id)
        # All that is copied is read under this lock, so no erasure can come between.
        if task := settled.select_related("subject").first():
            trail = trails.read(task, intact)
            locks.lock_memory(workspace_id, task.subject_id)
            if lesson := Lesson.objects.filter(task=task).first():
                _withdraw_if_disproved(lesson)
            elif trail.is_verified:
                _draw_from(trail)
    return Progress.DONE


def note_proposed(workspace_id: UUID, subject_id: UUID | None) -> None:
    """For imported lessons, so that their procedures are not put to a person again."""
    lessons = Lesson.objects.filter(workspace_id=workspace_id, task__subject=subject_id)
    noted = Proposal.objects.filter(record_id=OuterRef("procedure_id"))
    for lesson in lessons.filter(~Exists(noted), is_first=True).select_related("task__subject"):
        record = Record.objects.filter(id=lesson.procedure_id or UUID(int=0)).first()
        if record and (procedure := Writer(trails.read(lesson.task, lesson.parts)).procedure()):
            scope = record.versions.get(version=1).scope
            proposals.note(record, [proposals.idea_of(workspace_id, scope, procedure.gist)])


def _draw_from(trail: Trail) -> None:
    task, writer = trail.task, Writer(trail)
    files = [file.id for file in trail.files]
    lesson = Lesson(
        workspace_id=task.workspace_id,
        task=task,
        parts=[*(deed.id for deed in trail.deeds), *files],
        proofs=[*(deed.id for deed in trail.proofs), *files],
    )
    choices = choices_of(task.subject_id)
    outcome, procedure = _outcome(trail, writer), writer.procedure()
    if procedure and choices.excludes(procedure.text):
        procedure = None
    is_allowed = not (choices.paused or choices.excludes(outcome.statement))
    if is_allowed and (results := _write(lesson, outcome, procedure)):
        runs.note_derivation(task.workspace_id, task.subject_id, Trigger.TASK, results)
    lesson.save(force_insert=True)


def _write(lesson: Lesson, outcome: Claim, procedure: Procedure | None) -> list[Result]:
    actor, subject_id = Actor.system(lesson.workspace_id), lesson.task.subject_id
    ideas = (
        [proposals.idea_of(actor.workspace_id, outcome.scope, procedure.gist)] if procedure else []
    )
    earlier = proposals.made(subject_id, ideas).first()
    results = []
    # With no subject an outcome waits for a person, who is asked only for a new procedure's sake.
    if subject_id or (procedure and not earlier):
        results.append(remember(actor, outcome))
        lesson.episode_id = results[0].record.id
    if earlier:
        standing = Record.objects.exclude(standing=Standing.RETRACTED)
        if known := standing.filter(id=earlier.record_id).first():
            results.append(_add_evidence(actor, known, outcome.citations[0]))
            lesson.procedure_id = known.id
    elif procedure and results[0].record.standing != Standing.RETRACTED:
        proposed = remember(actor, _proposal(procedure, outcome, results[0].record))
        proposals.note(proposed.record, ideas)
        lesson.procedure_id, lesson.is_first = proposed.record.id, proposed.is_new
        results.append(proposed)
    return results


def _outcome(trail: Trail, writer: Writer) -> Claim:
    task = trail.task
    threads = Thread.objects.filter(workspace_id=task.workspace_id, name=task.thread_name)
    proofs = [
        *(f"operation:{deed.id}" for deed in trail.proofs),
        *(f"artifact:{file.id}" for file in trail.files),
    ]
    refs = [f"{TASK_REF}{task.id}", *proofs][: limits.LIST_ITEMS]
    return Claim(
        kind=Kind.EPISODIC,
        statement=writer.outcome(),
        subject=task.subject.name if task.subject else None,
        shared=task.subject is None,
        propose=task.subject is None,
        scope=threads.values_list("scope", flat=True).first() or "",
        evidence_kind=EvidenceKind.TOOL_RESULT if trail.proofs else EvidenceKind.AGENT_CLAIM,
        citations=[Citation(ref=ref) for ref in refs],
        valid_from=trail.ended_at,
    )


def _proposal(procedure: Procedure, outcome: Claim, episode: Record) -> Claim:
    return replace(
        outcome,
        kind=Kind.PROCEDURAL,
        statement=procedure.statement,
        preconditions=procedure.preconditions,
        pitfalls=procedure.pitfalls,
        verification=procedure.verification,
        evidence_kind=EvidenceKind.INFERRED,
        citations=outcome.citations[:1],
        derived_from=[Source(episode.id, episode.version)],
        propose=True,
    )


def _add_evidence(actor: Actor, procedure: Record, task: Citation) -> Result:
    """In the record's own words, which a person may have changed: none of this task's are kept."""
    with editing(actor, procedure.lock_owner) as edit:
        claimed = copy(procedure)
        claimed.evidence_kind = EvidenceKind.INFERRED
        evidence.attach(edit, procedure, claimed, [evidence.Reference(task, None)])
        return reconcile.audited(edit, "create", Result(procedure, reconcile.Outcome.REPEAT))


def _withdraw_if_disproved(lesson: Lesson) -> None:
    """A late receipt can undo a result. The procedure then follows its source into review."""
    if Operation.objects.filter(id__in=lesson.proofs, outcome=Outcome.FAILED).exists():
        standing = Record.objects.exclude(standing=Standing.RETRACTED)
        for episode in standing.filter(id=lesson.episode_id) if lesson.episode_id else ():
            acts.retract(Actor.system(lesson.workspace_id), episode.id, version=episode.version)
