"""A subject with their choices, and what follows once all about them is stored."""

from collections.abc import Mapping

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext_noop

from agents.access import locks
from agents.consolidation import job
from agents.consolidation.derive import generalising, learning
from agents.consolidation.models.privacy import Privacy
from agents.consolidation.privacy.choices import choices_of
from agents.consolidation.privacy.choosing import change_choices
from agents.core.ids import keyed_hash
from agents.threads.models import Message
from agents.transfer.archive import undoing
from agents.transfer.archive.ids import Ids, stem_of
from agents.transfer.archive.storing.base import Archived, subject_for
from agents.transfer.importing.writing import Writing
from agents.transfer.models import Made
from agents.transfer.notes import Level, Note, Unfit
from agents.transfer.vocabulary import Thing

_STRICTER = gettext_noop(
    "A subject's privacy choices were added to those here. Undoing the import does not lift them."
)


class ArchivedSubject(Archived, kw_only=True):
    def counts(self) -> Mapping[Thing, int]:
        return {}

    def write(self, writing: Writing) -> None:
        """The stricter choice wins, but only once: what a person lifts here stays lifted."""
        theirs = self.owner and self.owner.privacy
        if theirs and theirs.paused_at:
            locks.exclude_writers(writing.job.workspace_id)
        subject = subject_for(writing, Ids(writing.job.workspace_id), self.owner)
        if not (subject and self.owner and theirs):
            return
        mark = keyed_hash("imported choices", subject.id, theirs.changed_at)
        later = Privacy.objects.filter(subject=subject, changed_at__gte=theirs.changed_at)
        is_same = stem_of(subject.id) == stem_of(self.owner.id)
        if (is_same and later.exists()) or Made.objects.filter(mark=mark).exists():
            return
        ours = choices_of(subject.id)
        both = change_choices(
            writing.system,
            subject.id,
            version=ours.version,
            paused=True if theirs.paused_at else None,
            topics=[*ours.topics, *theirs.topics],
            words=[*ours.words, *theirs.words],
        )
        writing.made(undoing.NOTED, subject.id, mark=mark)
        if both != ours:
            writing.notes.append(Note("choices_added", _STRICTER, self.place, Level.NOTICE))


class SubjectsEnd(Archived, kw_only=True):
    """Consolidation waits until here, or it would not know what was drawn already."""

    def counts(self) -> Mapping[Thing, int]:
        return {}

    def write(self, writing: Writing) -> None:
        workspace_id = writing.job.workspace_id
        try:
            subject = subject_for(writing, Ids(workspace_id), self.owner)
        except Unfit:
            return  # It was erased here, as its first item has said.
        subject_id = subject.id if subject else None
        locks.lock_memory(workspace_id, subject_id)
        learning.note_proposed(workspace_id, subject_id)
        if subject:
            writing.made(undoing.SUBJECT, subject.id)
            generalising.note_proposed(workspace_id, subject.id)
            waiting = Message.objects.filter(thread=OuterRef("id"), awaits_consolidation=True)
            for thread in subject.threads.filter(Exists(waiting)):
                job.schedule(thread)
