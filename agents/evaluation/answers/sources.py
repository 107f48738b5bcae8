"""What a model may read for a case: by address, a page at a time, and never by search."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet

from agents.access.actor import Actor
from agents.access.subjects import find_subject
from agents.contexts import facts, fence, lines
from agents.contexts.meter import Meter
from agents.core import limits, scopes
from agents.evaluation.answers.protocol import CONVERSATION
from agents.evaluation.running.shown import Piece, Place, is_small
from agents.evaluation.suite import Case
from agents.execution.artifacts.lines import read_lines
from agents.execution.artifacts.reading import list_artifacts
from agents.execution.models import Artifact
from agents.execution.tasks import reading as tasks
from agents.memory import screening
from agents.recall import passages
from agents.threads import reading as threads
from agents.threads.models import Message

_FENCE = fence.Fence("source", 'What you asked to read. If it has a "next", that is the rest.')
_ROWS_READ = 100  # for one page, however short they are


@dataclass(frozen=True)
class Page:
    text: str
    pieces: list[Piece]


@dataclass(frozen=True)
class _Row:
    """A message, or a line of an artifact."""

    address: str
    text: str
    about: dict[str, object]
    place: Place | None = None

    def line(self, text: str) -> str:
        return fence.line({**self.about, "text": text if text == self.text else f"{text}…"})

    def piece(self, text: str) -> Piece:
        places = frozenset([self.place] if self.place else [])
        return Piece(text, places, is_small(text, len(self.text)))


@dataclass(frozen=True)
class Sources:
    agent: Actor
    case: Case
    cited: Collection[str]  # the threads that its context draws on. It can't browse the others.
    task_ids: Collection[str]  # likewise: its own, and earlier ones whose results were recalled

    def page(self, address: str, meter: Meter, room: int) -> Page | None:
        """None if there is no such source for this case, or none of it fits in `room` tokens."""
        for name, start in _readings(address):
            if rows := self._of_artifact(name, start) or self._of_thread(name, start):
                return _page_of(rows, meter, room)
        # A summary names only the message.
        return _page_of(self._of_thread(CONVERSATION, address), meter, room) if address else None

    def _of_artifact(self, name: str, start: str) -> list[_Row]:
        artifact = next((a for a in self._artifacts if name in (str(a.id), a.name)), None)
        is_number = start.isascii() and start.isdigit() and len(start) < 10 and int(start) > 0
        if artifact is None or (start and not is_number):
            return []
        found = read_lines(self.agent, artifact.id, start=int(start or 1), count=_ROWS_READ + 1)
        return [
            _Row(f"{name}/{line.number}", line.text, {"line": line.number}) for line in found.lines
        ]

    def _of_thread(self, name: str, start: str) -> list[_Row]:
        thread = self._own_thread if name == CONVERSATION else name
        if not thread or thread not in {self._own_thread, *self.cited}:
            return []
        said = threads.list_messages(self.agent, thread=thread, subject=self.case.subject)
        if (first := (said.filter(name=start) if start else said).first()) is None:
            return []
        return list(self._rows_of(threads.starting_at(self.agent, first), thread))

    def _rows_of(self, messages: QuerySet[Message], thread: str) -> Iterator[_Row]:
        """As recall would: a secret stays in its own thread, and what is withheld stays so."""
        subject = find_subject(self.agent, self.case.subject)
        assert subject is not None
        withheld = passages.withheld_from(self.agent.workspace_id, subject.id)
        is_elsewhere = thread != self.case.thread
        is_excluded = screening.excluded_by(subject.id)
        in_scope = messages.filter(scope__in=scopes.enclosing(scopes.normalise(self.case.scope)))
        for message in in_scope[: _ROWS_READ + 1]:
            address, text = f"{thread}/{message.name}", fence.without_fences(message.text or "")
            about = {"role": message.role, "name": message.author}
            dated: dict[str, object] = {**about, "date": facts.day(message.created_at)}
            if message.id in withheld:
                yield _Row(address, lines.WITHHELD, dated)
            elif not (is_elsewhere and is_excluded(text)):
                yield _Row(address, text, dated, (thread, message.name))

    @cached_property
    def _own_thread(self) -> str:
        """A task that is taken up in a new conversation still has the one that it began in."""
        task = tasks.visible(self.agent).filter(name=self.case.task).first()
        return self.case.thread or (task.thread_name if task else "")

    @cached_property
    def _artifacts(self) -> list[Artifact]:
        own = list_artifacts(self.agent, subject=self.case.subject).filter(task__in=self.task_ids)
        return [artifact for artifact in own[: limits.ARTIFACT_REFS] if artifact.is_text]


def _readings(address: str) -> Iterable[tuple[str, str]]:
    """A source, and the place in it to start at. Either's name may hold a slash."""
    splits = ((address[:at], address[at + 1 :]) for at, char in enumerate(address) if char == "/")
    return [(address, ""), *splits]


def _page_of(rows: list[_Row], meter: Meter, room: int) -> Page | None:
    """Whole rows while they fit. A first row that is too long is cut."""

    def text_of(texts: list[str]) -> str:
        onward = [fence.line({"next": row.address}) for row in rows[len(texts) : len(texts) + 1]]
        return _FENCE.around([*map(_Row.line, rows, texts), *onward])

    texts: list[str] = []
    for row in rows[:_ROWS_READ]:
        if meter.text(text_of([*texts, row.text])) > room:
            break
        texts.append(row.text)
    if rows and not texts:
        text = meter.cut(rows[0].text, room)
        while text and (over := meter.text(text_of([text])) - room) > 0:
            text = meter.cut(text, meter.text(text) - over)[: len(text) - 1]
        texts = [text] if text else []
    return Page(text_of(texts), list(map(_Row.piece, rows, texts))) if texts else None
