"""What imports hold: a file, from its upload until the import ends.

A file that holds something erased is deleted whole, and its import stopped.
"""

from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.core.ids import keyed_hash
from agents.erasure import words
from agents.erasure.models import TargetType
from agents.erasure.registry import Holder, Plan
from agents.erasure.tombstones import buried_among, bury
from agents.jobs.kinds import Progress
from agents.memory.models import Evidence, Version
from agents.threads.models import Message, Thread
from agents.transfer.importing import lifecycle
from agents.transfer.items.base import (
    mention_of_id,
    mention_of_statement,
    mention_of_subject,
    mention_of_thread,
)
from agents.transfer.models import Chunk, Import, Made, Remark, Upload
from agents.transfer.vocabulary import State

_UNREAD = [State.RECEIVING, State.READING]


def is_erased_statement(workspace_id: UUID, subject: str | None, statement: str) -> bool:
    if subject and words.has_hash(workspace_id, subject, mention_of_statement(statement)):
        return True  # Perhaps under a name that has since been merged into this one.
    return bool(buried_among([_stone(workspace_id, subject, statement)]))


def _stone(workspace_id: UUID, subject: str | None, statement: str) -> UUID:
    return keyed_hash("erased statement", workspace_id, subject, mention_of_statement(statement))


def _hide(plan: Plan) -> None:
    if not plan.is_for_good:
        return
    workspace_id, target = plan.actor.workspace_id, plan.target
    erased = _erased_statements(plan)
    bury(plan, ((_stone(workspace_id, *row[1:]), plan.subject_for(row[0])) for row in erased))
    named = ((name, mention_of_statement(statement)) for _id, name, statement in erased if name)
    words.bury_hashes(workspace_id, named)

    uploads = Upload.objects.filter(workspace_id=workspace_id)
    if target.type == TargetType.SUBJECT:
        name = Subject.with_hidden.get(id=target.id).name
        naming = _naming(workspace_id, name)
        _forget_names(plan, name, naming)
        # Before it starts, a file also holds the rows that were left out, whoever they are about.
        _delete(plan, uploads.filter(~Q(job__state=State.RUNNING) | Q(job__in=naming)))
        _forget_option(plan, name)
    elif uploads.exists():
        mentions = _mentions(plan, {statement for _owner, _name, statement in erased})
        holding = Chunk.objects.filter(upload__in=uploads, mentions__overlap=mentions)
        unknown = Q(job__state=State.UNREADABLE) | Q(is_discarded=True)
        _delete(plan, uploads.filter(unknown | Q(id__in=holding.values("upload"))))
        for upload in uploads.filter(job__state__in=_UNREAD):
            upload.erased_meanwhile += mentions
            upload.save(update_fields=["erased_meanwhile"])


def _erased_statements(plan: Plan) -> set[tuple[UUID | None, str | None, str]]:
    columns = ("record__subject", "record__subject__name", "statement")
    versions = Version.objects.filter(record__erasure_id=plan.id).values_list(*columns)
    evidence = Evidence.objects.filter(record__erasure_id=plan.id).values_list(*columns)
    return set(versions.union(evidence))


def _mentions(plan: Plan, statements: set[str]) -> list[UUID]:
    threads = Thread.with_hidden.filter(erasure_id=plan.id).values_list("name")
    of_messages = Message.with_hidden.filter(erasure_id=plan.id).values_list("thread__name")
    return [
        *(mention_of_thread(name) for (name,) in threads.union(of_messages)),
        *map(mention_of_statement, statements),
        *map(mention_of_id, plan.target_ids | plan.touched),
    ]


def _naming(workspace_id: UUID, subject: str) -> QuerySet[Import]:
    named = Q(mentioned_subjects__contains=[mention_of_subject(subject)])
    return Import.objects.filter(named | Q(options__subject_id=subject), workspace_id=workspace_id)


def _delete(plan: Plan, uploads: QuerySet[Upload]) -> None:
    for upload in uploads.select_related("job"):
        if not upload.is_discarded:
            lifecycle.stop(upload.job, lifecycle.ERASED_MEANWHILE)
            plan.counts["import_files"] += 1
        plan.touched.add(upload.job_id)
        Upload.objects.filter(id=upload.id).update(erasure_id=plan.id)


def _forget_names(plan: Plan, name: str, naming: QuerySet[Import]) -> None:
    """A file is often named after its person, even one whose conversations were assigned later."""
    imports = Import.objects.filter(workspace_id=plan.actor.workspace_id)
    threads = Thread.with_hidden.filter(erasure_id=plan.id).values("id")
    made = Made.objects.filter(job__in=imports, kind=TargetType.THREAD, target_id__in=threads)
    unread = Q(state__in=[*_UNREAD, State.UNREADABLE])
    theirs = Q(id__in=naming) | Q(id__in=made.values("job")) | Q(name__icontains=name)
    ids = list(imports.filter(theirs | unread).values_list("id", flat=True))
    imports.filter(id__in=ids).update(name="")
    for remark in Remark.objects.filter(job__in=ids, params__has_key="field"):
        remark.params["field"] = "…"  # A file's keys and headings may be anything.
        remark.save(update_fields=["params"])
    plan.touched.update(ids)


def _forget_option(plan: Plan, name: str) -> None:
    for job in _naming(plan.actor.workspace_id, name).filter(options__subject_id=name):
        job.options["subject_id"] = None
        job.save(update_fields=["options"])


def follow_merge(actor: Actor, source: Subject, target: Subject) -> None:
    for job in _naming(actor.workspace_id, source.name):
        job.mentioned_subjects.append(mention_of_subject(target.name))
        job.save(update_fields=["mentioned_subjects"])
        if job.options["subject_id"] == source.name:
            job.options["subject_id"] = target.name
            job.save(update_fields=["options"])
            if job.state in (State.READING, State.READY):  # Its items bear the name that is gone.
                lifecycle.read_anew(job)
        if job.state == State.RUNNING and job.items_done < job.items:
            lifecycle.stop(job, lifecycle.MERGED_MEANWHILE)


def _release(erasure_ids: list[UUID]) -> Progress:
    if upload := Upload.with_hidden.filter(erasure_id__in=erasure_ids).only("id").first():
        lifecycle.delete_file(upload.id)
        return Progress.MORE
    return Progress.DONE


HOLDER = Holder(
    hide=_hide,
    models=[Upload],
    count_labels={"import_files": _("Files of unfinished imports")},
    release=_release,
    totals={"import_files": Upload},
)
