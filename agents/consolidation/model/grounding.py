"""Weighs a model's candidates against what the person wrote.

Nothing that a model wrote takes effect by itself. A candidate that is borne out is kept in the
person's own words, with a key only if the rules read the same one. Any other is an inference that
waits for a person, or is dropped.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, time

from agents.consolidation.findings import Finding, Reading, Skip
from agents.consolidation.model import wording
from agents.consolidation.model.passages import Passage, Span
from agents.consolidation.model.prompt import Candidate
from agents.consolidation.model.quotes import Quotes
from agents.consolidation.rules import reading
from agents.consolidation.rules.profile import KEYS
from agents.consolidation.rules.secrets import has_secret
from agents.consolidation.rules.topics import topics_of
from agents.consolidation.vocabulary import Skipped, Topic
from agents.core import limits
from agents.memory.vocabulary import Kind
from agents.recall import dates

# Nothing follows from such words. A question or a request can still suggest something.
_VOID = {Skipped.HYPOTHETICAL, Skipped.QUOTED, Skipped.RECALLED, Skipped.PLEASANTRY}
_ASKING = {Skipped.QUESTION, Skipped.REQUEST}
_AGEING = (Topic.HOME, Topic.WORK)


def ground(passage: Passage, candidates: Sequence[Candidate]) -> Reading:
    if not candidates:
        return Reading()
    fates = dict.fromkeys(map(Judge(passage).weigh, candidates))
    return Reading(
        [fate for fate in fates if isinstance(fate, Finding)],
        [fate for fate in fates if isinstance(fate, Skip)],
    )


class Judge:
    def __init__(self, passage: Passage) -> None:
        self._passage = passage
        self._quotes = Quotes(passage)
        self._by_rules = reading.read(passage.text, passage.said_at)

    def weigh(self, candidate: Candidate) -> Finding | Skip:
        quote = self._quotes.find(candidate.quote)
        if quote is None:
            return Skip(0, 0, Skipped.NO_QUOTE)
        statement = " ".join(candidate.statement.split())
        if len(statement) > limits.LLM_STATEMENT_CHARS:
            return Skip(*quote, Skipped.UNSUPPORTED)
        if has_secret(statement) or has_secret(self._text(quote)):
            return Skip(*quote, Skipped.SECRET)
        sentence = self._quotes.sentence(quote)
        if not self._is_plausible(statement, quote, sentence):
            return Skip(*quote, Skipped.UNSUPPORTED)
        key, value = self._keyed(candidate, quote)
        adds_a_value = not wording.covers(self._text(quote), str(candidate.value or ""))
        if known := self._known(statement, quote, sentence):
            if key not in ("", known.key) or (adds_a_value and candidate.value != known.value):
                return Skip(*quote, Skipped.UNSUPPORTED)  # The rules have the true part.
            return replace(known, by_model=True)
        says_more = key or adds_a_value or candidate.inferred
        if not says_more and (own := self._missed(statement, quote, sentence)):
            words = self._text(own)
            return self._finding(candidate, own, words[0].upper() + words[1:])
        # A key would end the present value, so one on the model's word alone waits for a person.
        # That person sees the whole sentence, and not what the model cut out of it.
        shown = sentence if self._is_quotable(sentence) else quote
        finding = self._finding(candidate, shown, statement)
        return replace(finding, inferred=True, key=key, value=value)

    def _is_plausible(self, statement: str, quote: Span, sentence: Span) -> bool:
        said, around = self._text(quote), self._text(sentence)
        if self._objections(quote) & _VOID or wording.contradicts(around, statement):
            return False
        if self._objections(quote) & _ASKING and wording.says_the_same(around, statement):
            return False
        if not wording.covers(around, wording.names_and_numbers(statement)):
            return False
        same_topic = not set(topics_of(said)).isdisjoint(topics_of(statement))
        return same_topic or wording.shares_words(said, statement)

    def _missed(self, statement: str, quote: Span, sentence: Span) -> Span | None:
        """The clauses that say it, if the rules saw neither a fact there nor a reason to skip.

        They know what a sentence alone can't show, such as a scene that was set earlier.
        """
        around = self._text(sentence)
        if "?" in around or self._objections(sentence) or not wording.bears_out(around, statement):
            return None
        spans = [(skip.start, skip.stop) for skip in self._by_rules.skips if _overlap(skip, quote)]
        saying = (span for span in spans if wording.covers(self._text(span), statement))
        return next(filter(self._is_quotable, saying), None)

    def _is_quotable(self, span: Span) -> bool:
        text = self._text(span)
        start, stop = span[0], span[0] + len(text.rstrip(".!?…"))
        is_visible = any(first <= start and stop <= last for first, last in self._passage.visible)
        return is_visible and len(text) <= limits.LLM_STATEMENT_CHARS and not has_secret(text)

    def _known(self, statement: str, quote: Span, sentence: Span) -> Finding | None:
        """The same fact as the rules found it, or the first if they made several of it."""
        there = [
            found
            for found in self._by_rules.findings
            if _overlap(found, quote) and self._is_quotable((found.start, found.stop))
        ]
        for found in there:
            if wording.says_the_same(found.statement, statement):
                return found
        is_within = wording.covers(" ".join(found.statement for found in there), statement)
        is_borne_out = wording.bears_out(self._text(sentence), statement)
        return there[0] if there and is_within and is_borne_out else None

    def _objections(self, span: Span) -> set[Skipped]:
        reasons = {skip.reason for skip in self._by_rules.skips if _overlap(skip, span)}
        return reasons - {Skipped.UNRECOGNISED}

    def _keyed(self, candidate: Candidate, quote: Span) -> tuple[str, str | int | None]:
        """Nothing unless the key is known and the value was said."""
        key, value = candidate.key or "", " ".join(str(candidate.value or "").split())
        said = self._text(quote)
        is_said = wording.shares_words(said, value) and wording.covers(said, value)
        if key not in KEYS or not is_said or len(value) > limits.LABEL_CHARS:
            return "", None
        return key, int(value) if key == "age" and value.isdecimal() else value

    def _finding(self, candidate: Candidate, span: Span, statement: str) -> Finding:
        topic = next(iter(topics_of(statement)), "")
        is_event = Kind(candidate.kind) is Kind.EPISODIC
        return Finding(
            start=span[0],
            stop=span[1],
            statement=" ".join(statement.split()),
            kind=candidate.kind,
            topic=topic,
            ages=topic in _AGEING and not is_event,
            since=_when(self._text(span), self._passage.said_at) if is_event else None,
            by_model=True,
        )

    def _text(self, span: Span) -> str:
        return self._passage.text[span[0] : span[1]]


def _overlap(part: Finding | Skip, span: Span) -> bool:
    return part.start < span[1] and span[0] < part.stop


def _when(text: str, said_at: datetime) -> datetime | None:
    """The start of the one past period that the words name."""
    today = said_at.astimezone(UTC).date()
    match dates.named_in(text, today):
        case [period] if period.first < today and not period.is_guess:
            return datetime.combine(period.first, time(), UTC)
    return None
