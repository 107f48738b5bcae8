"""What it cost each arm to have a scenario in store."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import BigIntegerField, F, QuerySet, Sum
from django.db.models.expressions import RawSQL

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.consolidation.derive import summarising
from agents.consolidation.models import Run, SummaryLine
from agents.evaluation.metrics import Measures, Metric
from agents.evaluation.vocabulary import Arm
from agents.execution.models import Artifact, Operation, Task
from agents.execution.vocabulary import IN_DOUBT
from agents.memory.disputes import list_disputes
from agents.memory.models import Evidence, Record, Version
from agents.memory.reading import proposals
from agents.recall.models import Passage
from agents.threads.models import Message, Thread

# An arm pays for what it adds, and for the arms that it builds on.
_PAYS_FOR = {
    Arm.BASELINE: [Arm.BASELINE],
    Arm.SUMMARY: [Arm.BASELINE, Arm.SUMMARY],
    Arm.MEMORY: [Arm.BASELINE, Arm.SUMMARY, Arm.MEMORY],
    Arm.ORACLE: [Arm.BASELINE],
}


def arm_that_needs(job_kind: str) -> Arm:
    return Arm.SUMMARY if job_kind == summarising.JOB else Arm.MEMORY


def of_building(
    agent: Actor, seconds: Mapping[str, float], arms: Sequence[Arm]
) -> dict[Arm, Measures]:
    added = _added(agent)
    for arm, measures in added.items():
        measures[Metric.BUILD_MS] = 1000 * seconds.get(arm, 0)
    metrics = [metric for metric in Metric if metric.is_per_scenario]
    return {
        arm: {m: sum(added[part].get(m, 0) for part in _PAYS_FOR[arm]) for m in metrics}
        for arm in arms
    }


def _added(agent: Actor) -> dict[Arm, Measures]:
    threads, records = agent.narrow(Thread.objects.all()), agent.narrow(Record.objects.all())
    tasks, operations = agent.narrow(Task.objects.all()), agent.narrow(Operation.objects.all())
    artifacts = agent.narrow(Artifact.objects.all())
    owners = [agent.workspace_id, *agent.narrow(Subject.objects.all()).values_list("id", flat=True)]
    said = _bytes(threads, Message.objects.filter(thread__in=threads), tasks, operations, artifacts)
    remembered = _bytes(
        records,
        Version.objects.filter(record__in=records),
        Evidence.objects.filter(record__in=records),
        Passage.objects.filter(owner__in=owners),
    )
    return {
        Arm.BASELINE: {
            Metric.STORAGE: said + _total(artifacts, F("size")),
            Metric.DECISIONS: operations.filter(outcome__in=IN_DOUBT).count(),
        },
        Arm.SUMMARY: {
            Metric.STORAGE: _bytes(SummaryLine.objects.filter(summary__thread__in=threads))
        },
        Arm.MEMORY: {
            Metric.STORAGE: remembered,
            Metric.DECISIONS: list_disputes(agent).count() + proposals(agent).count(),
            Metric.EXTRACTION: _total(
                agent.narrow(Run.objects.all()), F("input_tokens") + F("output_tokens")
            ),
        },
    }


def _bytes(*tables: QuerySet[Any]) -> int:
    """Of the rows as PostgreSQL holds them, without its indexes."""
    return sum(
        _total(rows, RawSQL(f"pg_column_size({rows.model._meta.db_table}.*)", []))
        for rows in tables
    )


def _total(rows: QuerySet[Any], each: Any) -> int:
    return int(rows.aggregate(total=Sum(each, output_field=BigIntegerField()))["total"] or 0)
