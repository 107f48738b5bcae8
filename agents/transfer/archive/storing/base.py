"""What the items of an archive have in common."""

from typing import ClassVar, Self
from uuid import UUID

from django.utils.translation import gettext_noop

from agents.access.models import AuditEntry, Subject
from agents.access.subjects import find_subject
from agents.consolidation.models.privacy import Privacy
from agents.consolidation.privacy.choices import Choices, choices_of
from agents.core.ids import fingerprint
from agents.erasure.models import Erasure, TargetType
from agents.transfer.archive import rows, undoing
from agents.transfer.archive.converting import model_of
from agents.transfer.archive.ids import Ids, copies_of, stem_of
from agents.transfer.importing.writing import Writing
from agents.transfer.items.base import Item
from agents.transfer.models import Made
from agents.transfer.notes import Cause
from agents.transfer.options import Options
from agents.transfer.vocabulary import Outcome, Thing

ERASED = Cause("erased", gettext_noop("This was erased here before, and is not brought back."))
NAME_TAKEN = Cause(
    "name_taken", gettext_noop("Another one here has this name, and stays as it is.")
)
HAS_CHANGED = Cause(
    "changed_since",
    gettext_noop("This is here already, and stays as it is. The archive has later changes to it."),
)


class Archived(Item, kw_only=True):
    is_exact: ClassVar[bool] = True

    origin: UUID  # the workspace that it came from
    owner: rows.Subject | None = None

    def with_defaults(self, options: Options, nobody: str) -> Self:
        return self

    def leave_out(self, writing: Writing, thing: Thing, why: Cause, count: int = 1) -> None:
        if count:
            writing.leave_out(thing, why.note(self.place, count))

    def count_as_here(self, writing: Writing, thing: Thing, *, is_all_here: bool) -> None:
        if is_all_here:
            writing.tally(thing, Outcome.REPEATED)
        else:
            self.leave_out(writing, thing, HAS_CHANGED)


def subject_for(writing: Writing, ids: Ids, owner: rows.Subject | None) -> Subject | None:
    """The same one, the one that it was merged into, the one with its name, or a new one."""
    if owner is None:
        return None
    subjects = Subject.objects.filter(workspace_id=ids.workspace_id)
    if same := subjects.filter(id__range=copies_of(owner.id)).first():
        return same
    mark = fingerprint("imported subject", ids.workspace_id, stem_of(owner.id).hex())
    joined = Made.objects.filter(mark=mark).order_by("at").last()
    id = _last_merged_into(ids.workspace_id, joined.target_id if joined else owner.id)
    erasures = Erasure.objects.filter(workspace=ids.workspace_id, target_type=TargetType.SUBJECT)
    if erasures.filter(target_id__range=copies_of(id), part_of=None).exists():
        raise ERASED.refusal()
    if known := subjects.filter(id=id).first():
        return known
    if namesake := find_subject(writing.system, owner.name):
        # Its name goes when it is merged or erased, and a later archive must still find it.
        writing.made(undoing.NAMESAKE, namesake.id, mark=mark)
        return namesake
    subject = model_of(Subject, owner, id=ids.place([owner.id])[owner.id])
    subject.workspace_id = ids.workspace_id
    subject.save(force_insert=True)
    writing.made(TargetType.SUBJECT, subject.id)
    if owner.privacy:
        chosen = model_of(Privacy, owner.privacy, subject=subject, workspace_id=ids.workspace_id)
        chosen.save(force_insert=True)
    return subject


def choices_made_here(subject: Subject | None, owner: rows.Subject | None) -> Choices:
    """They bind what arrives. The archive's own don't: they may be later than what it holds."""
    ours = choices_of(subject.id) if subject else Choices()
    if owner is None or (theirs := owner.privacy) is None:
        return ours
    return Choices(
        paused_at=None if theirs.paused_at else ours.paused_at,
        topics=tuple(topic for topic in ours.topics if topic not in theirs.topics),
        words=tuple(phrase for phrase in ours.words if phrase not in theirs.words),
    )


def has_made(writing: Writing, kind: str, id: UUID) -> bool:
    return Made.objects.filter(job=writing.job, kind=kind, target_id=id).exists()


def _last_merged_into(workspace_id: UUID, id: UUID) -> UUID:
    merges = AuditEntry.objects.filter(workspace_id=workspace_id, action="subject.merge")
    while into := list(merges.filter(target_id__range=copies_of(id)).values_list("subject_id")):
        merges, id = merges.exclude(target_id__range=copies_of(id)), into[-1][0] or id
    return id
