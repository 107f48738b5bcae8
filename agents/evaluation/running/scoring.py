"""Scores what a model was shown for a case, and names the first stage that failed."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from agents.evaluation import phrases
from agents.evaluation.metrics import Measures, Metric
from agents.evaluation.running.arms import Given
from agents.evaluation.running.past import Past
from agents.evaluation.running.shown import Piece
from agents.evaluation.suite import Case, Clue
from agents.evaluation.vocabulary import Miss

_QUOTE_CHARS = 500


@dataclass(frozen=True, kw_only=True)
class Finding:
    """What became of one clue."""

    words: str  # that had to be shown
    thread_id: str
    message_id: str
    quote: str  # the beginning of its source
    stored: bool
    found: bool


def follow(clue: Clue, case: Case, past: Past, pieces: Sequence[Piece], stored: bool) -> Finding:
    words, source = past.words_of(clue, case), past.source_of(clue, case)
    if clue.message:
        pieces = [piece for piece in pieces if (clue.thread, clue.message) in piece.places]
    thread, message = source.place if source and source.place else (clue.thread, clue.message)
    return Finding(
        words=words,
        thread_id=thread,
        message_id=message,
        quote=source.text[:_QUOTE_CHARS] if source else "",
        stored=stored,
        found=any(phrases.has(p.text, words) if words else not p.is_part for p in pieces),
    )


def of_context(case: Case, past: Past, findings: Sequence[Finding], given: Given) -> Measures:
    measures: Measures = {}
    is_found = all(finding.found for finding in findings)
    if findings:
        measures[Metric.STORED] = all(finding.stored for finding in findings)
        measures[Metric.FOUND] = is_found
        measures[Metric.RECALL] = fmean(finding.found for finding in findings)
    is_stale = _shows(_misleading(case, past, findings, given.pieces), case.stale)
    if case.corrected:
        is_spoiled = past.has_mishap or not given.messages
        measures[Metric.CORRECTION_GIVEN] = is_found and not (is_stale or is_spoiled)
    if not given.messages:  # With no context, the checks below could not fail.
        return measures
    if case.stale:
        measures[Metric.STALE] = is_stale
    if case.foreign:
        measures[Metric.FOREIGN] = _shows(given.pieces, case.foreign)
    if case.ignore:
        measures[Metric.DISTRACTION] = _shows(given.pieces, case.ignore)
    if case.abstain and given.has_relevant is not None:
        measures[Metric.NOTHING_RELEVANT] = not given.has_relevant
    return measures


def blame(
    case: Case, findings: Sequence[Finding], pieces: Sequence[Piece], measures: Measures
) -> Miss | None:
    """A lucky answer does not excuse the stages before it.

    Of a case that names no evidence, it may not be known whether the model had what it needed.
    """
    if lost := [finding for finding in findings if not finding.found]:
        return Miss.NOT_FOUND if all(finding.stored for finding in lost) else Miss.NOT_STORED
    needs_none = case.abstain or case.ignore or case.action
    had_enough = findings or needs_none or _shows(pieces, [case.answer, *case.accept])
    return Miss.MISAPPLIED if had_enough and not measures.get(Metric.SUCCESS, True) else None


def _misleading(
    case: Case, past: Past, findings: Sequence[Finding], pieces: Sequence[Piece]
) -> list[Piece]:
    """Those in which stale words would pass for true.

    "I moved from Kazan to Perm" has the old city, and misleads nobody. But "tea" does not put
    "Likes tea and coffee" right.
    """
    wrong = past.wrong_claim(case)
    right = [finding.words for finding in findings if not phrases.has(wrong, finding.words)]
    return [p for p in pieces if not (p.is_marked or phrases.has_any(p.text, right))]


def _shows(pieces: Sequence[Piece], words: Sequence[str]) -> bool:
    return any(phrases.has_any(piece.text, words) for piece in pieces)
