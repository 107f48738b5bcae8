"""Goes through a file and sums up what importing it would do. It touches no database."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

import msgspec
from django.utils.translation import gettext_noop

from agents.core import limits
from agents.core.errors import Refusal
from agents.transfer.files.bundle import Bundle
from agents.transfer.formats import known
from agents.transfer.importing import chunks
from agents.transfer.importing.remarks import Remarks, refused
from agents.transfer.items.base import Item, mention_of_subject
from agents.transfer.notes import Level, Note, Unreadable, excerpt
from agents.transfer.options import Options
from agents.transfer.vocabulary import Outcome, Thing

logger = logging.getLogger(__name__)

Counts = dict[str, dict[str, int]]

NO_SUBJECT = "no_subject"

_MENDED = gettext_noop(
    "Text had a NUL or half a surrogate pair, now “�”, or a number was not finite, now null."
)
_NOBODYS = gettext_noop(
    "This names no subject, so no agent will recall it. Give a subject in the options, or use "
    "“Say whose it is” once it is imported."
)
_ALIKE = gettext_noop(
    "These names differ only in case or in spaces around them, and are separate subjects."
)
_TOO_MANY = gettext_noop("A file may hold %(limit)s records or conversations at most.")
_UNEXPECTED = gettext_noop("The file is not laid out as its format has it.")


@dataclass
class Survey:
    options: Options
    digest: UUID  # of the file
    format: str = ""
    items: int = 0
    counts: Counts = field(default_factory=dict)
    samples: list[dict[str, Any]] = field(default_factory=list)
    subjects: dict[str, UUID] = field(default_factory=dict)  # each name with its mention
    remarks: Remarks = field(default_factory=Remarks)
    is_readable: bool = True
    _sampled: Counter[Thing] = field(default_factory=Counter)
    _spellings: dict[str, str] = field(default_factory=dict)  # the first, by its plainest form

    @property
    def stand_in(self) -> str:
        return f"unassigned-{self.digest.hex[:8]}"

    @property
    def first_subjects(self) -> list[str]:
        return list(self.subjects)[: limits.IMPORT_SAMPLES]

    def go_through(self, bundle: Bundle) -> Iterator[Item]:
        """The items that can be stored. They count only if `is_readable` holds at the end."""
        try:
            format, sources = known.detect(bundle, self.options)
            self.format = format.name
            for found in known.read(bundle, format, sources, self.options):
                if isinstance(found, Note):
                    self._note(found)
                elif item := self._admit(found):
                    yield item
        except Unreadable as unreadable:
            self.give_up(unreadable)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            logger.exception("The reader of %s met something unexpected.", self.format or "a file")
            self.give_up(Unreadable("malformed", _UNEXPECTED, option="format"))

    def give_up(self, why: Unreadable) -> None:
        self.is_readable, self.items, self.counts = False, 0, {}
        self.samples, self.subjects, self.remarks = [], {}, Remarks()
        self.remarks.add(why.note, is_fatal=True, option=why.option)

    def _note(self, note: Note) -> None:
        self.remarks.add(note)
        if note.thing:
            tally(self.counts, {note.thing: note.count}, Outcome.FOUND)
            tally(self.counts, {note.thing: note.count}, Outcome.SKIPPED)

    def _admit(self, found: Item) -> Item | None:
        tally(self.counts, found.counts(), Outcome.FOUND)
        nobody = self.stand_in
        try:
            item, was_mended = chunks.made_storable(found.with_defaults(self.options, nobody))
            item.check_subject()
            item.check()
        except Refusal as refusal:
            tally(self.counts, found.counts(), Outcome.SKIPPED)
            self.remarks.add(refused(refusal, found.place))
            return None
        if was_mended:
            self.remarks.add(Note("mended", _MENDED, item.place, Level.CHANGED))
        if item.needs_subject and item.subject in (None, nobody):
            self.remarks.add(Note(NO_SUBJECT, _NOBODYS, item.place, Level.NOTICE))
        self._count(item)
        return item

    def _count(self, item: Item) -> None:
        self.items += 1
        if self.items > limits.IMPORT_ITEMS:
            limit = f"{limits.IMPORT_ITEMS:,}"
            raise Unreadable("too_many_items", _TOO_MANY, params={"limit": limit})
        if item.subject and item.subject not in self.subjects:
            self.subjects[item.subject] = mention_of_subject(item.subject)
            first = self._spellings.setdefault(item.subject.strip().casefold(), item.subject)
            if first != item.subject:
                both = f"“{first}”, “{item.subject}”"
                self.remarks.add(
                    Note("subjects_alike", _ALIKE, item.place, Level.NOTICE, value=both)
                )
        is_wanted = any(self._sampled[thing] < limits.IMPORT_SAMPLES for thing in item.counts())
        sample = item.sample() if is_wanted else None
        if sample and self._sampled[sample.thing] < limits.IMPORT_SAMPLES:
            self._sampled[sample.thing] += 1
            sample.text = excerpt(sample.text)
            self.samples.append(msgspec.to_builtins(sample))


def tally(counts: Counts, things: Mapping[Thing, int], outcome: Outcome) -> None:
    for thing, count in things.items():
        if count:
            outcomes = counts.setdefault(thing.value, {})
            outcomes[outcome.value] = outcomes.get(outcome.value, 0) + count
