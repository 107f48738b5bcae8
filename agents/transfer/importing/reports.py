"""An import as people and programs are shown it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import msgspec
from django.utils.translation import gettext_noop

from agents.transfer.importing import lifecycle
from agents.transfer.importing.survey import Counts
from agents.transfer.items.base import Sample
from agents.transfer.models import Import, Remark, Upload
from agents.transfer.notes import Level, Place, worded
from agents.transfer.vocabulary import BUSY, Outcome, Thing

JOB_FAILED = "job_failed"
_JOB_FAILED = gettext_noop("Its job has failed, and nothing was lost.")


@dataclass(frozen=True)
class Occurrence:
    place: Place | None
    value: str


@dataclass(frozen=True)
class Problem:
    code: str
    level: str
    detail: str
    count: int
    where: list[Occurrence]
    option: str


@dataclass(frozen=True)
class Report:
    job: Import
    counts: Counts
    samples: list[Sample]
    subjects: list[str]
    problems: list[Problem]
    error: Problem | None


def describe(jobs: Sequence[Import]) -> list[Report]:
    uploads = {upload.job_id: upload for upload in Upload.objects.filter(job__in=jobs)}
    remarks = defaultdict(list)
    for remark in Remark.objects.filter(job__in=jobs).order_by("id"):
        remarks[remark.job_id].append(remark)
    busy = Import.objects.filter(id__in=[job.id for job in jobs if job.state in BUSY])
    for id in lifecycle.stalled(busy).values_list("id", flat=True):
        failure = Remark(code=JOB_FAILED, level=Level.NOTICE, message=_JOB_FAILED, params={})
        failure.count, failure.is_fatal = 1, True
        remarks[id].insert(0, failure)
    return [report_of(job, uploads.get(job.id, Upload()), remarks[job.id]) for job in jobs]


def report_of(job: Import, upload: Upload, remarks: Sequence[Remark]) -> Report:
    gravest_first = sorted(remarks, key=lambda remark: Level.values.index(remark.level))
    return Report(
        job=job,
        counts={
            thing: {outcome: job.counts[thing].get(outcome, 0) for outcome in Outcome.values}
            for thing in Thing.values
            if thing in job.counts
        },
        samples=msgspec.convert(upload.samples, list[Sample]),
        subjects=upload.subjects,
        problems=[_problem(remark) for remark in gravest_first if not remark.is_fatal],
        error=next((_problem(remark) for remark in remarks if remark.is_fatal), None),
    )


def _problem(remark: Remark) -> Problem:
    where = [
        Occurrence(place and Place(*place), value or "")
        for place, value in zip_longest(remark.places, remark.values)
        if place or value
    ]
    detail = worded(remark.message, remark.params)
    return Problem(remark.code, remark.level, detail, remark.count, where, remark.option)
