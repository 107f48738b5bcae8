"""Scores the extraction rules in memory, with no server and no database.

    python -m benchmarks.consolidation.rules cases benchmarks/consolidation/cases/en.tuning.jsonl
    python -m benchmarks.consolidation.rules personas personas/en.json --first 100 --misses
    python -m benchmarks.consolidation.rules chat longmemeval_s.json.gz --first 20

Personas are a JSON list of lists of sentences. Reconciliation is only imitated here, and takes no
account of dates, so the real pipeline's figures may differ a little.
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path

from agents.consolidation.findings import Finding
from agents.consolidation.rules.comparing import compare
from agents.consolidation.rules.reading import read
from agents.memory.vocabulary import Kind, Relation
from benchmarks.recall import datasets

Show = Callable[[str], None]

_SAID_AT = datetime(2025, 11, 12, 10, tzinfo=UTC)
_RETIRING = {Relation.REVERSES, Relation.REPLACES, Relation.UNSURE}


def relation(earlier: Finding, later: Finding) -> Relation:
    if Kind.EPISODIC in (earlier.kind, later.kind):
        return Relation.COMPATIBLE
    if earlier.key and earlier.key == later.key:
        is_same = str(earlier.value).casefold() == str(later.value).casefold()
        return Relation.SAME if is_same else Relation.REPLACES
    return compare(earlier.statement, later.statement)


def score_cases(path: Path, first: int | None, show: Show) -> None:
    right: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for line in path.read_text("utf-8").splitlines()[:first]:
        case = json.loads(line)
        texts = [message["content"] for message in case["messages"] if message["role"] == "user"]
        found = [read(text, _SAID_AT).findings for text in texts]
        relations = {relation(a, b) for a in found[0] for b in found[-1]} if found[1:] else set()
        is_right = {
            "junk": not any(found),
            "keep": any(found),
            "change": bool(relations & _RETIRING),
            "compatible": not relations & _RETIRING,
            "repeat": Relation.SAME in relations,
        }[case["label"]]
        total[case["label"]] += 1
        right[case["label"]] += is_right
        if not is_right:
            said = " || ".join(_described(text) for text in texts)
            show(f"{case['label']}: {said} {' '.join(relations)}")
    for label, count in total.items():
        print(f"{label}: {right[label]} of {count} right ({right[label] / count:.1%})")


def score_personas(path: Path, first: int | None, show: Show) -> None:
    said = kept = retired = 0
    for persona in json.loads(path.read_text("utf-8"))[:first]:
        found = [read(sentence, _SAID_AT).findings for sentence in persona]
        for place, (sentence, findings) in enumerate(zip(persona, found, strict=True)):
            later = [finding for each in found[place + 1 :] for finding in each]
            rivals = [b.statement for a in findings for b in later if relation(a, b) in _RETIRING]
            said, kept, retired = said + 1, kept + bool(findings), retired + bool(rivals)
            if rivals or not findings:
                show(f"{_described(sentence)} {' || '.join(rivals)}")
    print(f"kept: {kept} of {said} ({kept / said:.1%})")
    print(f"superseded or disputed: {retired} of {kept} ({retired / max(kept, 1):.1%})")


def score_chat(path: Path, first: int | None, show: Show) -> None:
    turns = (turn for history in datasets.read(path)[:first] for turn in history.turns.values())
    texts = [str(turn["content"]) for turn in turns if turn["role"] == "user"]
    read("Loads the languages", _SAID_AT)
    started = time.process_time()
    readings = [read(text, _SAID_AT) for text in texts]
    spent = time.process_time() - started
    findings = [finding for reading in readings for finding in reading.findings]
    for finding in findings:
        show(f"{_label(finding)} {finding.statement}")
    print(f"{len(texts)} turns, {1000 * spent / len(texts):.1f} ms each: {len(findings)} findings")
    print(_counted(finding.kind for finding in findings))
    print(_counted(skip.reason for reading in readings for skip in reading.skips))


def _described(text: str) -> str:
    reading = read(text, _SAID_AT)
    kept = [f"{_label(finding)} {finding.statement}" for finding in reading.findings]
    return f"{text!r} -> {'; '.join(kept or [skip.reason for skip in reading.skips])}"


def _label(finding: Finding) -> str:
    return f"[{finding.key}={finding.value}]" if finding.key else f"[{finding.kind}]"


def _counted(names: Iterable[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in Counter(names).most_common())


def main() -> None:
    scorers = {"cases": score_cases, "personas": score_personas, "chat": score_chat}
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("data", choices=scorers)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--first", type=int, help="how many cases, personas or questions")
    parser.add_argument("--misses", action="store_true", help="print them; for chat, what is kept")
    options = parser.parse_args()
    for path in options.paths:
        print(path.name)
        scorers[options.data](path, options.first, print if options.misses else lambda _: None)


if __name__ == "__main__":
    main()
