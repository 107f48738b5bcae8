"""Scores what a model was shown for a case, and names the first stage that failed."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from agents.evaluation import phrases
from agents.evaluation.metrics import Measures, Metric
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


def of_context(
    case: Case, findings: Sequence[Finding], pieces: Sequence[Piece], has_relevant: bool | None
) -> Measures:
    measures: Measures = {}
    is_found = all(finding.found for finding in findings)
    if findings:
        measures[Metric.STORED] = all(finding.stored for finding in findings)
        measures[Metric.FOUND] = is_found
        measures[Metric.RECALL] = fmean(finding.found for finding in findings)
    # "I moved from Kazan to Perm" has the old city, and misleads nobody.
    right = [finding.words for finding in findings]
    bare = [p for p in pieces if not (p.is_marked or phrases.has_any(p.text, right))]
    is_stale = _shows(bare, case.stale)
    if case.stale:
        measures[Metric.STALE] = is_stale
    if case.corrected:
        measures[Metric.CORRECTION_GIVEN] = is_found and not is_stale
    if case.foreign:
        measures[Metric.FOREIGN] = _shows(pieces, case.foreign)
    if case.ignore:
        measures[Metric.DISTRACTION] = _shows(pieces, case.ignore)
    if case.abstain and has_relevant is not None:
        measures[Metric.NOTHING_RELEVANT] = not has_relevant
    return measures


def blame(findings: Sequence[Finding], measures: Measures) -> Miss | None:
    """A lucky answer does not excuse the stages before it."""
    if lost := [finding for finding in findings if not finding.found]:
        return Miss.NOT_FOUND if all(finding.stored for finding in lost) else Miss.NOT_STORED
    return None if measures.get(Metric.SUCCESS, True) else Miss.MISAPPLIED


def _shows(pieces: Sequence[Piece], words: Sequence[str]) -> bool:
    return any(phrases.has_any(piece.text, words) for piece in pieces)
