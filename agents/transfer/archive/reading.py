"""The format `archive`: turns an archive's rows into items, each after those that it needs."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from typing import Any
from uuid import UUID

from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from agents.transfer.archive import lines, rows
from agents.transfer.archive.lines import Broken, Lines, Opened
from agents.transfer.archive.manifest import Part
from agents.transfer.archive.rules import OUTSIDE, Rules
from agents.transfer.archive.storing.artifacts import ArchivedArtifact
from agents.transfer.archive.storing.memories import ArchivedMemories, Case
from agents.transfer.archive.storing.subjects import ArchivedSubject, SubjectsEnd
from agents.transfer.archive.storing.threads import ArchivedThread
from agents.transfer.archive.storing.work import ArchivedWork
from agents.transfer.files.bundle import Source
from agents.transfer.formats.base import Format, Found
from agents.transfer.notes import Level, Note, Place, Unit
from agents.transfer.options import Options

_PART_ROWS = 500
_PART_MEMORIES = 100
_PART_BYTES = 2 * 1024 * 1024

_OWN_SUBJECTS = gettext_noop(
    "An archive keeps its own subjects and scopes, whatever is chosen here."
)
_NO_FILE = gettext_noop("This artifact's file was already missing when the archive was made.")


def read(sources: list[Source], options: Options) -> Found:
    archive = Opened(sources)
    if options.subject_id or options.shared or options.scope:
        yield Note("options_ignored", _OWN_SUBJECTS, level=Level.NOTICE)
    with closing(Rules()) as rules:
        reader = _Reader(archive, rules)
        yield from reader.subjects()
        yield from reader.threads()
        yield from reader.work()
        yield from reader.artifacts()
        yield from reader.memories()
        yield from reader.ends()


FORMAT = Format("archive", _("memoryadmin archive"), lines.pick, read)


class _Reader:
    def __init__(self, archive: Opened, rules: Rules) -> None:
        self.archive, self.rules = archive, rules
        self.owners: dict[UUID | None, rows.Subject] = {}
        self.disputes = archive.lines(Part.DISPUTES, rows.Dispute)
        # By each side that is still to come, with their lines' numbers.
        self.waiting: dict[UUID, list[tuple[int, rows.Dispute]]] = defaultdict(list)

    def subjects(self) -> Found:
        subjects = self.archive.lines(Part.SUBJECTS, rows.Subject)
        for row in subjects.checking(self.rules.subject):
            self.owners[row.id] = row
            yield ArchivedSubject(**self._about(row.id, subjects.place))

    def threads(self) -> Found:
        for _row in self.archive.lines(Part.THREADS, rows.Thread).checking(self.rules.thread):
            pass  # So that a row which names no thread is told from one of a later thread.
        threads = self.archive.lines(Part.THREADS, rows.Thread)
        files: dict[str, tuple[Lines[Any], Callable[[Any], None]]] = {
            "messages": (self.archive.lines(Part.MESSAGES, rows.Message), self.rules.message),
            "pieces": (self.archive.lines(Part.PIECES, rows.Piece), self.rules.piece),
            "checkpoints": (
                self.archive.lines(Part.CHECKPOINTS, rows.Checkpoint),
                self.rules.checkpoint,
            ),
            "writes": (self.archive.lines(Part.WRITES, rows.Write), self.rules.write),
        }
        for thread in threads.checking(self.rules.begin_thread):
            yield from self._parts_of(thread, Place(Unit.CONVERSATION, threads.number), files)
        for file, _check in files.values():
            _require_read(file)

    def work(self) -> Found:
        tasks = self.archive.lines(Part.TASKS, rows.Task)
        operations = self.archive.lines(Part.OPERATIONS, rows.Operation)
        for task in tasks.checking(self.rules.task):
            its_own, start = [], operations.bytes_read
            for row in operations.checking(self.rules.operation, _has("task_id", task.id)):
                operations.check_size(operations.bytes_read - start)
                its_own.append(row)
            others = {row.subject_id for row in its_own} - {None, task.subject_id}
            yield ArchivedWork(
                **self._about(task.subject_id, tasks.place),
                task=task,
                operations=its_own,
                other_owners=[self.owners[id] for id in others],
            )
        for row in operations.checking(self.rules.operation, _has("task_id", None)):
            yield ArchivedWork(**self._about(row.subject_id, operations.place), operations=[row])
        _require_read(operations)

    def artifacts(self) -> Found:
        artifacts = self.archive.lines(Part.ARTIFACTS, rows.Artifact)
        for row in artifacts.checking(self.rules.artifact):
            if row.file:
                self.archive.verify(row.file, row.sha256, row.size)
                row.file = self.archive.folder + row.file
            else:
                yield Note("no_file", _NO_FILE, artifacts.place, Level.NOTICE)
            yield ArchivedArtifact(**self._about(row.subject_id, artifacts.place), artifact=row)

    def memories(self) -> Found:
        for dispute in self.disputes.checking(self.rules.dispute):
            for id in dispute.sides:
                self.waiting[id].append((self.disputes.number, dispute))
        items = self.archive.lines(Part.STORE_ITEMS, rows.StoreItem)
        for row in items.checking(self.rules.store_item):
            memories, row.memories = row.memories, row.memories[:1]
            item = ArchivedMemories(**self._about(row.subject_id, items.place), store_item=row)
            self._add_line(item, memories, items)
            yield item
        yield from self._records(self.archive.lines(Part.MEMORIES, rows.Memory))
        for id, ((number, _dispute), *_others) in self.waiting.items():
            raise self.disputes.refusal(Broken(OUTSIDE, str(id)), number)

    def ends(self) -> Found:
        for number, id in enumerate([*self.owners, None], 1):
            yield SubjectsEnd(**self._about(id, Place(Unit.LINE, number)))

    def _about(self, subject_id: UUID | None, place: Place) -> dict[str, Any]:
        owner, origin = self.owners.get(subject_id), self.archive.manifest.workspace
        return {"place": place, "subject": owner and owner.name, "owner": owner, "origin": origin}

    def _parts_of(
        self,
        thread: rows.Thread,
        place: Place,
        files: dict[str, tuple[Lines[Any], Callable[[Any], None]]],
    ) -> Found:
        """A short thread is one item, and so is stored whole or not at all."""
        about = self._about(thread.subject_id, place) | {"thread": thread}
        step = files["checkpoints"][0].peek()
        if step and step.thread_id == thread.id:
            about["first_step"] = (step.namespace, step.name)
        summary, thread.summary = thread.summary, None
        part, count, size = ArchivedThread(**about), 0, 0
        for name, (file, check) in files.items():
            before = file.bytes_read
            for row in file.checking(check, _has("thread_id", thread.id)):
                if count >= _PART_ROWS or size >= _PART_BYTES:
                    yield part
                    part, count, size = ArchivedThread(**about, is_continued=True), 0, 0
                getattr(part, name).append(row)
                count, size, before = count + 1, size + file.bytes_read - before, file.bytes_read
            if (row := file.peek()) and not self.rules.find(rows.Thread, row.thread_id):
                _require_read(file)
        part.summary, part.is_last = summary, True
        yield part

    def _records(self, file: Lines[rows.Memory]) -> Found:
        """Several lines of one subject make an item."""
        while first := file.peek():
            start, count, item = file.bytes_read, 0, None
            while (row := file.peek()) and row.subject_id == first.subject_id:
                line = []
                for memory in file.checking(self.rules.memory, _has("line", row.line)):
                    file.check_size(file.bytes_read - start - _PART_BYTES)
                    line.append(memory)
                item = item or ArchivedMemories(**self._about(first.subject_id, file.place))
                self._add_line(item, line, file)
                count += len(line)
                if count >= _PART_MEMORIES or file.bytes_read - start >= _PART_BYTES:
                    break
            assert item is not None
            yield item

    def _add_line(self, item: ArchivedMemories, line: list[rows.Memory], file: Lines[Any]) -> None:
        """A dispute is stored with the last of its sides."""
        complete: dict[int, rows.Dispute] = {}
        try:
            if item.store_item is None:
                self.rules.line(line)
            for memory in line:
                disputes = self.waiting.pop(memory.id, [])
                self.rules.rival(memory, (dispute for _number, dispute in disputes))
                complete |= {n: d for n, d in disputes if self.waiting.keys().isdisjoint(d.sides)}
        except Broken as broken:
            raise file.refusal(broken) from None
        for number, dispute in sorted(complete.items()):
            try:
                self.rules.sides(dispute)
            except Broken as broken:
                raise self.disputes.refusal(broken, number) from None
            held = self.rules.find(rows.Memory, dispute.held_id)
            item.disputes.append(Case(dispute, held.version if held else 0))
        named = {id for memory in line for id in memory.rests_on}
        item.lines.append(line)
        item.read_before += [id for id in named if self.rules.find(rows.Memory, id)]


def _has(field: str, value: UUID | None) -> Callable[[Any], bool]:
    return lambda row: getattr(row, field) == value


def _require_read(file: Lines[Any]) -> None:
    """A row that no parent took names none, or is out of their order."""
    if file.peek():
        raise file.refusal(Broken(OUTSIDE), file.number + 1)
