"""Select and extract by the rules, within what the subject allows."""

from agents.consolidation.capture import Said
from agents.consolidation.findings import Reading, Skip
from agents.consolidation.privacy.choices import Choices
from agents.consolidation.rules.reading import read
from agents.consolidation.vocabulary import Skipped
from agents.core import limits

# What the rules found nothing in, and a model may still be shown.
OPEN = (Skipped.UNRECOGNISED, Skipped.OTHERS, Skipped.PASSING, Skipped.REQUEST, Skipped.QUESTION)

Batch = dict[Said, Reading]


def select(messages: list[Said], choices: Choices) -> Batch:
    """The first of the messages, as many as one run writes in a moment."""
    batch: Batch = {}
    for said in messages:
        barred = bar(said, choices)
        batch[said] = barred or allowed(said, read(said.text, said.said_at), choices)
        if sum(len(reading.findings) for reading in batch.values()) >= limits.RUN_FACTS:
            break
    return batch


def bar(said: Said, choices: Choices) -> Reading | None:
    """If nothing may be drawn from the message, a reading that says why."""
    if said.withheld:
        reason = Skipped.ERASED
    elif said.off_record or choices.paused:
        reason = Skipped.PAUSED
    elif len(said.text) > limits.EXTRACTION_CHARS:
        reason = Skipped.TOO_LONG
    else:
        return None
    return Reading(skips=[Skip(0, len(said.text), reason)])


def allowed(said: Said, reading: Reading, choices: Choices) -> Reading:
    kept = Reading()
    for skip in reading.skips:
        is_excluded = skip.reason in OPEN and choices.excludes(said.text[skip.start : skip.stop])
        kept.skips.append(Skip(skip.start, skip.stop, Skipped.EXCLUDED) if is_excluded else skip)
    for found in reading.findings:
        words = f"{said.text[found.start : found.stop]}\n{found.statement}\n{found.value or ''}"
        if found.topic in choices.topics or choices.excludes(words):
            kept.skips.append(Skip(found.start, found.stop, Skipped.EXCLUDED))
        elif len(kept.findings) >= limits.FACTS_PER_MESSAGE:
            kept.skips.append(Skip(found.start, found.stop, Skipped.TOO_MANY))
        else:
            kept.findings.append(found)
    return kept
