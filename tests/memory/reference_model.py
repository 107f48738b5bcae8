"""The rules of memory for one subject, with no database: what the server is compared with.

It stores no periods and no versions. An end is worked out whenever it is asked for, and the second
clock is a list of everything that was believed after each act.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime

NEVER = datetime.max.replace(tzinfo=UTC)
STRENGTH = {
    "human_edit": 4,
    "explicit_user_statement": 3,
    "tool_result": 3,
    "imported": 2,
    "agent_claim": 1,
    "inferred": 0,
}


@dataclass(eq=False)
class Fact:
    key: str | None
    value: str
    kind: str
    start: datetime
    said: datetime
    end: datetime = NEVER  # its own, whatever follows it
    line: object = field(default_factory=object)  # the facts of a line exclude each other
    # accepted, review (its successor was erased), rival, proposed, retracted, or aside (it lost)
    state: str = "accepted"
    decided: datetime | None = None
    end_before_expiry: datetime | None = None
    was_disputed: bool = False  # as the challenger
    id: str | None = None


@dataclass(eq=False)
class Dispute:
    held: Fact
    request: str
    challenger: Fact | None = None
    wish: tuple = ()


@dataclass(frozen=True)
class Voice:
    person: bool = False
    subject_spoke: datetime | None = None

    def overrules(self, fact):
        return bool(fact.decided and self.subject_spoke and self.subject_spoke > fact.decided)

    def must_respect(self, fact):
        return bool(fact.decided) and not self.person and not self.overrules(fact)

    def may_replace(self, fact, kind):
        strong = STRENGTH[kind] >= STRENGTH[fact.kind] or self.overrules(fact)
        return strong and not self.must_respect(fact)


PERSON = Voice(person=True)


class Model:
    """Each act returns the outcome that the server must report."""

    def __init__(self, now):
        self.now = now
        self.facts, self.disputes = [], []
        self.beliefs = []  # (since when, [(fact, value, start, end)])

    # Reading

    def lined_up(self, line):
        facts = [f for f in self.facts if f.line == line and f.state in ("accepted", "review")]
        return sorted((f for f in facts if f.start < f.end), key=lambda f: (f.start, f.said))

    def successor(self, fact):
        line = self.lined_up(fact.line)
        later = line[line.index(fact) + 1 :] if fact in line else []
        if fact.state == "rival":
            later = [other for other in line if other.start > fact.start]
        return later[0] if later and later[0].start < fact.end else None

    def end_of(self, fact):
        return successor.start if (successor := self.successor(fact)) else fact.end

    def has_ended(self, fact):
        return self.end_of(fact) <= max(self.now, fact.start)

    def standing(self):
        return {f for f in self.facts if f.state == "accepted" and not self.has_ended(f)}

    def held_at(self, valid_at, known_at):
        known = [periods for since, periods in self.beliefs if since <= known_at]
        return {
            (fact.id, value)
            for fact, value, start, end in (known[-1] if known else [])
            if start <= valid_at < end and fact in self.facts
        }

    def profile(self):
        disputed = {dispute.held for dispute in self.disputes}
        holding = (f for f in self.standing() if f.key and f.start <= self.now)
        return {fact.key: (fact.value, fact in disputed) for fact in holding}

    def after_act(self, stood):
        """A dispute ends with the fact that it was about, and its challenger does not win."""
        for fact in stood - self.standing():
            self._dismiss(fact)
        believed = [fact for fact in self.facts if fact.state in ("accepted", "rival")]
        self.beliefs.append((self.now, [(f, f.value, f.start, self.end_of(f)) for f in believed]))

    # Acts

    def write(self, fact, voice, *, replaces=None, revives=None):
        against = [f for f in (replaces, self._displaced(fact)) if f]
        against = [f for f in against if not voice.may_replace(f, fact.kind)]
        if revives and voice.must_respect(revives):
            against = sorted([*against, revives], key=lambda f: not f.decided)
        if fact not in self.facts:
            self.facts.append(fact)
        if not against:
            fact.state = "accepted"
            return "created"
        fact.was_disputed = True
        fact.state = "proposed" if against[0].decided else "rival"
        return self._dispute(against[0], "write", challenger=fact)

    def repeat(self, fact, kind):
        fact.kind = max(fact.kind, kind, key=STRENGTH.get)
        return "repeat"

    def supersede(self, old, new, voice):
        if not voice.person:
            return self.write(new, voice, replaces=old)
        self._dismiss(old)
        new.decided = self.now
        self.facts.append(new)
        return "created"

    def correct(self, fact, value, kind, voice):
        if not voice.person and not voice.may_replace(fact, kind):
            return self._dispute(fact, "correct", wish=(value, kind))
        fact.value, fact.kind, fact.decided = value, kind, None
        return self.confirm(fact) if voice.person else "changed"

    def confirm(self, fact):
        for dispute in [d for d in self.disputes if d.challenger is fact]:
            self.disputes.remove(dispute)
        if fact.state not in ("accepted", "review"):
            fact.said = self.now
        fact.state, fact.decided = "accepted", self.now
        self._dismiss(fact)
        return "changed"

    def expire(self, fact, end, voice):
        if voice.must_respect(fact):
            return self._dispute(fact, "expire", wish=(end,))
        fact.end_before_expiry, fact.end = fact.end, end
        return self._done(fact, "expire", voice)

    def retract(self, fact, voice):
        if voice.must_respect(fact):
            return self._dispute(fact, "retract")
        self.disputes = [d for d in self.disputes if d.challenger is not fact]
        self._dismiss(fact)
        fact.state = "retracted"
        return self._done(fact, "retract", voice)

    def restore(self, fact, voice):
        if voice.must_respect(fact):
            return self._dispute(fact, "restore")
        had_a_place = fact in self.lined_up(fact.line)
        if fact.state != "retracted":
            fact.end = fact.end_before_expiry if fact.end_before_expiry > self.now else NEVER
            fact.end_before_expiry = None
        if not had_a_place:
            fact.said, fact.state = self.now, "retracted"
        if voice.person:
            return self.confirm(fact)
        return "changed" if had_a_place or self.write(fact, voice) == "created" else "disputed"

    def erase(self, fact):
        for other in self.facts:
            if other.state == "accepted" and self.successor(other) is fact:
                other.state = "review"
        self._dismiss(fact)
        self.disputes = [d for d in self.disputes if d.challenger is not fact]
        self.facts.remove(fact)

    def resolve(self, dispute, accept):
        held = dispute.held
        if not accept:
            self._dismiss(held, only=dispute)
            held.decided = self.now
        elif dispute.challenger:
            self.confirm(dispute.challenger)
        elif dispute.request == "correct":
            self.correct(held, *dispute.wish, PERSON)
        else:
            getattr(self, dispute.request)(held, *dispute.wish, PERSON)

    def _displaced(self, new):
        for fact in self.lined_up(new.line):
            covers = fact.start <= new.start < self.end_of(fact)
            if covers and (fact.start, fact.said) < (new.start, new.said):
                return fact if fact.state == "accepted" else None
        return None

    def _dispute(self, held, request, *, challenger=None, wish=()):
        asked_before = any((d.held, d.request) == (held, request) for d in self.disputes)
        if not (asked_before and request in ("expire", "retract", "restore")):
            self.disputes.append(Dispute(held, request, challenger, wish))
        return "disputed"

    def _done(self, fact, request, voice):
        self._grant(fact, request)
        fact.decided = self.now if voice.person else fact.decided
        return "changed"

    def _grant(self, fact, request):
        self.disputes = [d for d in self.disputes if (d.held, d.request) != (fact, request)]

    def _dismiss(self, held, only=None):
        for dispute in [d for d in self.disputes if d.held is held and only in (None, d)]:
            self.disputes.remove(dispute)
            if dispute.challenger:
                dispute.challenger.state = "aside"
