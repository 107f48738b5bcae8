"""The evidence of a case, handed to the model with no search."""

from agents.contexts import facts, fence
from agents.contexts.meter import Meter
from agents.evaluation import phrases
from agents.evaluation.running.past import Past, Source
from agents.evaluation.running.shown import Piece, is_small
from agents.evaluation.suite import Case
from agents.recall import splitting

_FENCE = fence.Fence("evidence", "What bears on this request.")


def evidence_for(case: Case, past: Past, meter: Meter, room: int) -> tuple[str, list[Piece]]:
    """A fenced text within `room` tokens. If the sources don't fit, the longest are shortened."""
    wanted: dict[Source, list[str]] = {}
    for clue in case.evidence:
        if source := past.source_of(clue, case):
            wanted.setdefault(source, []).append(past.words_of(clue, case))
    left = room - meter.text(_FENCE.around([""]))
    texts = {}
    for number, source in enumerate(sorted(wanted, key=lambda source: len(source.text))):
        share = left // (len(wanted) - number)
        if text := _within(source, wanted[source], meter, share):
            texts[source] = text
            left -= _cost(source, text, meter)
    in_order = [source for source in dict.fromkeys(past.sources) if source in texts]
    pieces = [
        Piece(texts[s], frozenset([s.place] if s.place else []), is_small(texts[s], len(s.text)))
        for s in in_order
    ]
    return _FENCE.around([_line(source, texts[source]) for source in in_order]), pieces


def _within(source: Source, words: list[str], meter: Meter, room: int) -> str:
    text = source.text
    if _cost(source, text, meter) > room:
        passages = [text[start:stop] for start, stop in splitting.spans(text)]
        text = "".join(p for p in passages if phrases.has_any(p, words)) or text
    while text and (over := _cost(source, text, meter) - room) > 0:
        text = meter.cut(text, meter.text(text) - over)[: len(text) - 1]
    return text


def _cost(source: Source, text: str, meter: Meter) -> int:
    return meter.text(f"{_line(source, text)}\n")


def _line(source: Source, text: str) -> str:
    day = source.at and facts.day(source.at)
    return fence.line({"role": source.role, "name": source.name, "text": text, "date": day})
