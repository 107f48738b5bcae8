"""Reads one message of a person: what in it is worth remembering, and why the rest is not."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from agents.consolidation.findings import Finding, Reading, Skip
from agents.consolidation.rules import sentences, timing
from agents.consolidation.rules.meaning import meaning_of
from agents.consolidation.rules.profile import KEYS, Value
from agents.consolidation.rules.secrets import has_secret
from agents.consolidation.rules.selecting import Kept, Sort, select
from agents.consolidation.rules.topics import topics_of
from agents.consolidation.vocabulary import Skipped, Topic
from agents.core import limits
from agents.core.text import fold
from agents.memory.vocabulary import Kind

_DATED = (Sort.CHANGE, Sort.MILESTONE, Sort.EVENT)
_ABOUT_REPLIES = (Sort.INSTRUCTION, Sort.COMPLAINT)
_STILL_NEWS = timedelta(days=2 * 366)  # A move long ago does not say where they live now.
_PAIRS = {"«": "»", "“": "”", "(": ")"}


def read(text: str, said_at: datetime) -> Reading:
    if len(text) > limits.EXTRACTION_CHARS:
        return Reading(skips=[Skip(0, len(text), Skipped.TOO_LONG)])
    own, blocks = sentences.split(text)
    reading = Reading(skips=[_secret_or(block, text) for block in blocks])
    if rest := own[limits.EXTRACTION_SENTENCES :]:
        reading.skips.append(Skip(rest[0].start, rest[-1].stop, Skipped.TOO_LONG))
    for part in select(text, own[: limits.EXTRACTION_SENTENCES]):
        if isinstance(part, Kept):
            for fact in _apart(part):
                reading.findings += _findings(text, _with_its_brackets(text, fact), said_at)
        else:
            reading.skips.append(part)
    _drop_rivals(reading)
    reading.skips.sort(key=lambda skip: skip.start)
    return reading


def _secret_or(block: Skip, text: str) -> Skip:
    is_secret = has_secret(text[block.start : block.stop])
    return replace(block, reason=Skipped.SECRET) if is_secret else block


def _apart(kept: Kept) -> list[Kept]:
    """A key's next value retires the whole record, so no other fact may ride on it."""
    if not (values := _keyed_values(kept)):
        return [kept]
    for first, second in kept.clause.halves():
        head = replace(kept, clause=first, stop=first.stop)
        if (own := _keyed_values(head)) and all(value in values for value in own):
            return [head, *_apart(replace(kept, clause=second, start=second.start))]
    return [kept]


def _with_its_brackets(text: str, kept: Kept) -> Kept:
    """A clause runs from word to word, which would leave out the quotes around a name."""
    start, stop = kept.start, kept.stop
    if start and text[start - 1] in '«“"':
        start -= 1
    quote, following = text[start:stop], text[stop : stop + 1]
    unclosed = [end for begin, end in _PAIRS.items() if quote.count(begin) > quote.count(end)]
    if following in unclosed or (following == '"' and quote.count('"') % 2):
        stop += 1
    return replace(kept, start=start, stop=stop)


def _findings(text: str, kept: Kept, said_at: datetime) -> Iterator[Finding]:
    clause, quote = kept.clause, text[kept.start : kept.stop]
    topics = [Topic.REPLIES] if kept.sort in _ABOUT_REPLIES else topics_of(quote)
    since = timing.began(clause, "dates" if kept.sort in _DATED else "since", said_at)
    plain = Finding(
        start=kept.start,
        stop=kept.stop,
        statement=quote[0].upper() + quote[1:],
        topic=topics[0] if topics else "",
        since=None if kept.sort is Sort.HISTORY else since,
    )
    if kept.sort not in (Sort.EVENT, Sort.COMPLAINT):
        facts = _facts(plain, kept, said_at)
        trailing = topics_of(text[clause.stop : kept.stop])
        if facts[0].key and any(topic != facts[0].topic for topic in trailing):
            # "..., she is a doctor" can't stand alone, so the whole is kept beside the keyed part.
            own = plain.statement[: clause.stop - kept.start]
            facts = [*(replace(fact, stop=clause.stop, statement=own) for fact in facts), plain]
        yield from facts
    if kept.sort in (Sort.EVENT, Sort.COMPLAINT, Sort.MILESTONE):
        yield replace(plain, kind=Kind.EPISODIC)


def _facts(plain: Finding, kept: Kept, said_at: datetime) -> list[Finding]:
    """One for each key that the clause gives, or else one with no key."""
    if kept.sort is Sort.HISTORY:
        return [plain]
    plain = replace(plain, until=timing.ahead(kept.clause, "until", said_at))
    values, since = _keyed_values(kept), plain.since
    if kept.sort is Sort.PLAN:
        since = timing.ahead(kept.clause, "starts", said_at)
        values = values if since and not plain.until else []
    elif kept.sort in _DATED and since and said_at - since > _STILL_NEWS:
        values = []
    keyed = [
        replace(
            plain,
            key=value.attribute,
            value=value.value,
            topic=KEYS[value.attribute].topic,
            ages=KEYS[value.attribute].ages,
            since=since,
        )
        for value in values
    ]
    ages = kept.sort is Sort.PLAN or (kept.sort is Sort.FACT and kept.clause.says("ages"))
    return keyed or [replace(plain, ages=ages)]


def _keyed_values(kept: Kept) -> list[Value]:
    meaning = meaning_of(kept.clause, planned=kept.sort is Sort.PLAN)
    own = [] if meaning.who else [value for value in meaning.values if value.attribute in KEYS]
    is_order = kept.sort is Sort.INSTRUCTION
    return [value for value in own if (KEYS[value.attribute].topic is Topic.REPLIES) == is_order]


def _drop_rivals(reading: Reading) -> None:
    """Several values for one key are a list, a dialogue or a slip. Which one holds is not plain."""
    values = defaultdict(set)
    for finding in reading.findings:
        values[finding.key, finding.since].add(frozenset(fold(str(finding.value)).split()))
    torn = {key for key, each in values.items() if not frozenset.intersection(*each)}
    rivals = [finding for finding in reading.findings if (finding.key, finding.since) in torn]
    reading.findings = [f for f in reading.findings if (f.key, f.since) not in torn]
    spans = {(f.start, f.stop) for f in rivals} - {(f.start, f.stop) for f in reading.findings}
    reading.skips += [Skip(*span, Skipped.UNRECOGNISED) for span in spans]
