"""Puts each fact after the one that it supersedes, whatever the file's order."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.utils.translation import gettext_noop

from agents.core import limits
from agents.transfer.items.fact import Fact
from agents.transfer.notes import Level, Note, Unreadable

_CIRCLE = gettext_noop("These records supersede each other in a circle, so one link was left out.")
_TOO_MANY = gettext_noop("Up to %(limit)s records in a file may supersede another. Split the file.")

Name = tuple[str | None, str]  # An id is unique only for its subject.


@dataclass
class Succession:
    """Told of every `supersedes` beforehand, it remembers no other ids."""

    _wanted: set[str] = field(default_factory=set)
    _expected: int = 0
    _given: dict[Name, str] = field(default_factory=dict)  # the fact's `id`, by its id in the file
    _waiting: dict[Name, list[tuple[Fact, str]]] = field(default_factory=lambda: defaultdict(list))

    def expect(self, superseded: str) -> None:
        self._wanted.add(superseded[: limits.NAME_CHARS])
        self._expected += 1
        if self._expected > limits.IMPORT_SUCCESSORS:
            params = {"limit": f"{limits.IMPORT_SUCCESSORS:,}"}
            raise Unreadable("too_many_successors", _TOO_MANY, params=params)

    def add(self, fact: Fact, id_in_file: str) -> Iterator[Fact]:
        """The facts that can go now."""
        if fact.supersedes and (fact.subject, fact.supersedes) not in self._given:
            self._waiting[fact.subject, fact.supersedes].append((fact, id_in_file))
        else:
            yield from self._released(fact, id_in_file)

    def rest(self) -> Iterator[Fact | Note]:
        """Those whose predecessor is not in the file, though it may be stored."""
        held = {
            (fact.subject, id): (fact, id_in_file)
            for waiting in self._waiting.values()
            for fact, id_in_file in waiting
            for id in (fact.id, id_in_file)
        }
        for name in [name for name in self._waiting if name not in held]:
            for fact, id_in_file in self._waiting.pop(name, []):
                yield from self._released(fact, id_in_file)
        for name in list(self._waiting):
            passed = set()
            while name in self._waiting and name not in passed:  # Go back into the circle itself.
                passed.add(name)
                fact, id_in_file = held[name]
                name = fact.subject, fact.supersedes
            if passed:
                yield Note("circle", _CIRCLE, fact.place, Level.CHANGED, value=fact.supersedes)
                self._waiting[name] = [each for each in self._waiting[name] if each[0] is not fact]
                fact.supersedes = ""
                yield from self._released(fact, id_in_file)

    def _released(self, fact: Fact, id_in_file: str) -> Iterator[Fact]:
        ready = [(fact, id_in_file)]
        for fact, id_in_file in ready:  # It grows, where recursion would end at a long chain.
            fact.supersedes = self._given.get((fact.subject, fact.supersedes), fact.supersedes)
            for id in dict.fromkeys((fact.id, id_in_file)):
                if id in self._wanted:
                    self._given[fact.subject, id] = fact.id
                ready += self._waiting.pop((fact.subject, id), [])
            yield fact
