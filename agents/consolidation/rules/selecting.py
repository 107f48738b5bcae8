"""Decides, clause by clause, what will still matter in a week."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from agents.consolidation.findings import Skip
from agents.consolidation.rules import secrets
from agents.consolidation.rules.clauses import Clause, TooLong, clauses_of
from agents.consolidation.rules.sentences import Sentence
from agents.consolidation.vocabulary import Skipped

# What may go on a kept clause, as ", and she is ten" does.
_HARMLESS = (Skipped.UNRECOGNISED, Skipped.OTHERS, Skipped.PASSING)
_PRIVATE = (Skipped.SECRET, Skipped.TOO_LONG)


class Sort(StrEnum):
    """The verdicts that keep a clause."""

    FACT = "fact"
    INSTRUCTION = "instruction"
    HISTORY = "history"  # what used to hold
    PLAN = "plan"
    CHANGE = "change"  # something began or ended
    MILESTONE = "milestone"  # a change that is also worth remembering as an event
    EVENT = "event"
    COMPLAINT = "complaint"  # about the assistant's replies


@dataclass(frozen=True)
class Kept:
    clause: Clause
    sort: Sort
    start: int
    stop: int  # after any clauses that lean on this one


def select(text: str, sentences: list[Sentence]) -> list[Kept | Skip]:
    chosen: list[Kept | Skip] = []
    secret = secrets.among([text[sentence.start : sentence.stop] for sentence in sentences])
    scene: Skipped | None = None  # what the rest of the message is, once a clause has said so
    parsed = [_parsed(text, place, sentences) for place in range(len(sentences))]
    near = _near([clause for clauses in parsed for clause in clauses or ()])
    for place, (sentence, clauses) in enumerate(zip(sentences, parsed, strict=True)):
        if reason := Skipped.SECRET if place in secret else scene:
            chosen.append(Skip(sentence.start, sentence.stop, reason))
            if scene or reason is not Skipped.SECRET:
                continue
        if clauses is None:
            if place not in secret:
                chosen.append(Skip(sentence.start, sentence.stop, Skipped.TOO_LONG))
            continue
        parts, reach, reason = _judged(sentence, [each.flagged(near) for each in clauses])
        if place not in secret:
            chosen += parts
        if reason and reach in ("before", "message"):
            chosen = [_withdrawn(part, reason) for part in chosen]
        if reach in ("rest", "message"):
            scene = reason
    return chosen


def _parsed(text: str, place: int, sentences: list[Sentence]) -> list[Clause] | None:
    try:
        return clauses_of(sentences[place], _position(text, place, sentences))
    except TooLong:
        return None


def _near(clauses: list[Clause]) -> set[str]:
    """The flags by which one sentence tells the others what kind of message they are in."""
    return {flag for each in clauses for flag in each.phrase.features if flag.startswith("NEAR_")}


def _position(text: str, place: int, sentences: list[Sentence]) -> frozenset[str]:
    stop = sentences[place].stop
    holds = {
        "FIRST": place == 0,
        "LAST": place == len(sentences) - 1,
        "HEADING": place < len(sentences) - 1 and "\n" in text[stop : sentences[place + 1].start],
    }
    return frozenset(flag for flag in holds if holds[flag])


def _judged(
    sentence: Sentence, clauses: list[Clause]
) -> tuple[list[Kept | Skip], str, Skipped | None]:
    """The sentence's parts and, if a reason to skip reaches past its clause, how far and which."""
    if not clauses:
        return [Skip(sentence.start, sentence.stop, Skipped.PLEASANTRY)], "", None
    parts: list[Kept | Skip] = []
    for clause in clauses:
        verdict, reach = _verdict(clause)
        last = parts[-1] if parts else None
        if isinstance(last, Kept) and _continues(last, clause, verdict):
            parts[-1] = replace(last, stop=clause.stop)
        elif isinstance(verdict, Sort):
            parts.append(Kept(clause, verdict, clause.start, clause.stop))
        elif reach != "clause":
            parts.append(Skip(clause.start, sentence.stop, verdict))
            return list(_joined(parts, sentence)), reach, verdict
        else:
            parts.append(Skip(clause.start, clause.stop, verdict))
    return list(_joined(parts, sentence)), "", None


def _verdict(clause: Clause) -> tuple[Sort | Skipped, str]:
    """The first rule that fits decides."""
    for rule in clause.language.rules:
        if rule.fits(clause.phrase):
            kept = rule.verdict.upper() in Sort.__members__
            verdict = Sort(rule.verdict) if kept else Skipped(rule.verdict)
            if not kept and rule.reach == "clause" and clause.has("INTRODUCES"):
                break
            return verdict, rule.reach
    if clause.has("INTRODUCES"):  # "Here is the letter:" comes before somebody else's words.
        return Skipped.QUOTED, "rest"
    return Skipped.UNRECOGNISED, "clause"


def _continues(kept: Kept, clause: Clause, verdict: Sort | Skipped) -> bool:
    if kept.clause.has("INTRODUCES") and kept.stop == kept.clause.stop and verdict in _HARMLESS:
        return True
    return (isinstance(verdict, Sort) or verdict in _HARMLESS) and clause.says("leans")


def _joined(parts: list[Kept | Skip], sentence: Sentence) -> Iterator[Kept | Skip]:
    """Neighbours that are skipped for one reason are one skip, out to the sentence's ends."""
    waiting: Skip | None = None
    for part in parts:
        if isinstance(part, Skip) and waiting and waiting.reason == part.reason:
            waiting = replace(waiting, stop=part.stop)
            continue
        if waiting:
            yield waiting
        if isinstance(part, Kept):
            waiting = None
            yield part
        else:
            waiting = replace(part, start=sentence.start) if part is parts[0] else part
    if waiting:
        yield replace(waiting, stop=sentence.stop)


def _withdrawn(part: Kept | Skip, reason: Skipped) -> Skip:
    is_private = isinstance(part, Skip) and part.reason in _PRIVATE
    return part if isinstance(part, Skip) and is_private else Skip(part.start, part.stop, reason)
