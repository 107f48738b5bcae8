"""The job that proposes general facts from a subject's repeated episodes."""

from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q, QuerySet, Window
from django.db.models.functions import Left, Length, RowNumber
from django.utils import timezone

from agents.access import locks
from agents.access.actor import Actor
from agents.access.models import Subject
from agents.access.roles import ActorType
from agents.consolidation import runs
from agents.consolidation.derive import patterns, proposals
from agents.consolidation.derive.patterns import Episode, Pattern
from agents.consolidation.models import Lesson, Proposal
from agents.consolidation.privacy.choices import choices_of
from agents.consolidation.rules.secrets import has_secret
from agents.consolidation.vocabulary import Topic, Trigger
from agents.core import limits, scopes
from agents.jobs.kinds import Progress
from agents.jobs.queue import enqueue
from agents.memory.claims import Claim, Source
from agents.memory.edit import Edit
from agents.memory.models import Evidence, Record, Version
from agents.memory.remember import remember
from agents.memory.status import covering, ended
from agents.memory.vocabulary import EvidenceKind, Kind, Standing

JOB = "generalise"
_GATHER_SECONDS = 1
_PROPOSALS_PER_RUN = 10


def after_edit(edit: Edit) -> None:
    """Goes by all the records dealt with: a repeat on the same day changes none, and counts."""
    events = (r for r in edit.records if r.kind == Kind.EPISODIC and not r.is_document)
    for subject_id in sorted({record.subject_id for record in events if record.subject_id}):
        told = Evidence.objects.filter(record__subject=subject_id, record__kind=Kind.EPISODIC)
        if told[limits.PATTERN_REPEATS - 1 :].exists():
            enqueue(edit.actor.workspace_id, JOB, subject_id, delay=_GATHER_SECONDS)


def generalise(workspace_id: UUID, subject_id: UUID) -> Progress:
    """Most runs find nothing new, and take no lock."""
    found = list(_new_patterns(workspace_id, subject_id))
    if not found:
        return Progress.DONE
    with transaction.atomic():
        locks.join_writers(workspace_id)
        locks.lock_memory(workspace_id, subject_id)
        # Again, now that nothing can change: an episode may be corrected or erased by now.
        found = list(_new_patterns(workspace_id, subject_id))
        results = []
        for scope, pattern, ideas in found[:_PROPOSALS_PER_RUN]:
            claim = _claim(Subject.objects.get(id=subject_id), scope, pattern)
            results.append(remember(Actor.system(workspace_id), claim))
            proposals.note(results[-1].record, ideas)
        if results:
            runs.note_derivation(workspace_id, subject_id, Trigger.EPISODES, results)
    return Progress.MORE if len(found) > _PROPOSALS_PER_RUN else Progress.DONE


def note_proposed(workspace_id: UUID, subject_id: UUID) -> None:
    """For imported records, so that what they generalise is not put to a person again."""
    noted = Proposal.objects.filter(subject=subject_id).values("record_id")
    firsts = Version.objects.filter(
        record__in=_records(subject_id).exclude(id__in=noted),
        version=1,
        kind=Kind.SEMANTIC,
        evidence_kind=EvidenceKind.INFERRED,
        actor_type=ActorType.SYSTEM,
    )
    drawn = list(firsts.exclude(source_ids=[]).select_related("record"))
    for scope, episodes in _episodes(subject_id).items() if drawn else ():
        for pattern in patterns.among(episodes):
            ideas = [proposals.idea_of(workspace_id, scope, gist) for gist in pattern.gists]
            told = {episode.id for episode in pattern.episodes}
            for first in (first for first in drawn if told.intersection(first.source_ids)):
                proposals.note(first.record, ideas)


def _new_patterns(
    workspace_id: UUID, subject_id: UUID
) -> Iterator[tuple[str, Pattern, list[UUID]]]:
    choices = choices_of(subject_id)
    if choices.paused:
        return
    found = [
        (scope, pattern, [proposals.idea_of(workspace_id, scope, gist) for gist in pattern.gists])
        for scope, episodes in _episodes(subject_id).items()
        for pattern in patterns.among([e for e in episodes if not choices.excludes(e.statement)])
    ]
    made = proposals.made(subject_id, [idea for *_, ideas in found for idea in ideas])
    old = set(made.values_list("idea", flat=True))
    fresh = [(scope, pattern, ideas) for scope, pattern, ideas in found if old.isdisjoint(ideas)]
    facts = _facts(subject_id) if fresh else []
    for scope, pattern, ideas in fresh:
        applying = scopes.enclosing(scope)
        is_known = any(pattern.is_said_by(*fact) for where, *fact in facts if where in applying)
        if not (is_known or choices.excludes(pattern.statement) or has_secret(pattern.statement)):
            yield scope, pattern, ideas


def _episodes(subject_id: UUID) -> dict[str, list[Episode]]:
    """The latest in force, by scope. Tasks' outcomes are left out, since they give procedures."""
    held = _records(subject_id).filter(
        covering(timezone.now()), kind=Kind.EPISODIC, standing=Standing.ACCEPTED
    )
    short = held.alias(chars=Length("statement")).filter(chars__lte=limits.PATTERN_EPISODE_CHARS)
    lessons = Lesson.objects.filter(task__subject=subject_id, episode_id__isnull=False)
    outcomes = lessons.values("episode_id")
    latest = short.exclude(id__in=outcomes).order_by("-id")[: limits.PATTERN_EPISODES]
    rows = list(
        latest.values_list("id", "version", "scope", "statement", "metadata__topic", "valid_from")
    )
    occasions = _occasions([row[0] for row in rows])
    found = defaultdict(list)
    for id, version, scope, statement, topic, at in rows:
        told = frozenset(occasions.get(id) or [id])
        found[scope].append(
            Episode(
                id=id, version=version, statement=statement, topic=str(topic), at=at, occasions=told
            )
        )
    return found


def _occasions(record_ids: list[UUID]) -> dict[UUID, list[object]]:
    """An agent's bare note of an event adds nothing to a message that tells of it."""
    cited = Evidence.objects.filter(record__in=record_ids).exclude(ref="")
    numbered = cited.annotate(number=Window(RowNumber(), partition_by=F("record"), order_by="-id"))
    found = defaultdict[UUID, list[object]](list)
    for id, ref in numbered.filter(number__lte=limits.PATTERN_SOURCES).values_list("record", "ref"):
        found[id].append(ref)
    return dict(found)


def _facts(subject_id: UUID) -> list[tuple[str, str, str]]:
    """What is known, waits for a person, or was ruled on by one."""
    facts = _records(subject_id).exclude(kind=Kind.EPISODIC)
    facts = facts.filter(~ended(timezone.now()) | Q(decided_at__isnull=False)).order_by("-id")
    words = Left("statement", limits.PATTERN_EPISODE_CHARS)
    rows = facts.values_list("scope", words, "metadata__topic")[: limits.PATTERN_FACTS]
    return [(scope, statement, str(topic)) for scope, statement, topic in rows]


def _records(subject_id: UUID) -> QuerySet[Record]:
    return Record.objects.filter(subject=subject_id, is_document=False)


def _claim(subject: Subject, scope: str, pattern: Pattern) -> Claim:
    topic = Topic.REPLIES.value if pattern.complaint else pattern.episodes[-1].topic
    return Claim(
        subject=subject.name,
        scope=scope,
        statement=pattern.statement,
        evidence_kind=EvidenceKind.INFERRED,
        derived_from=[Source(episode.id, episode.version) for episode in pattern.episodes],
        metadata={"topic": topic} if topic in Topic.values else {},
        propose=True,
    )
