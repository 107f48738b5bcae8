"""Reads LoCoMo and LongMemEval as histories, each with its questions and their evidence turns.

LoCoMo is by Maharana et al. (github.com/snap-research/locomo), under CC BY-NC 4.0. LongMemEval is
by Wu et al. (github.com/xiaowu0162/LongMemEval), under the MIT licence.
"""

import gzip
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memoryadmin_client.inputs import NewMessage

from benchmarks import load_locomo

Turn = tuple[str, str]  # thread and message

_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


@dataclass(frozen=True)
class Question:
    text: str
    category: str
    evidence: frozenset[Turn]  # empty if the history has no answer


@dataclass(frozen=True)
class History:
    subject_id: str
    threads: dict[str, list[NewMessage]]
    questions: list[Question]

    @property
    def turns(self) -> dict[Turn, NewMessage]:
        return {(name, m["id"] or ""): m for name, said in self.threads.items() for m in said}


def read(path: Path) -> list[History]:
    """The format is told from the content."""
    content = path.read_bytes()
    samples = json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)
    return [_longmemeval(s) if "haystack_sessions" in s else _locomo(s) for s in samples]


def _locomo(sample: dict[str, Any]) -> History:
    """Category 5 has no evidence to find. A question that cites no real turn can't be scored."""
    parsed = load_locomo.parse(sample)
    history = History(parsed.subject_id, parsed.threads, [])
    turns = history.turns.keys()
    for asked in sample["qa"]:
        cited = load_locomo.as_evidence(sample["sample_id"], str(asked["evidence"]))
        evidence = frozenset((c["thread_id"] or "", c["message_id"] or "") for c in cited) & turns
        if evidence and (category := _CATEGORIES.get(asked["category"])):
            history.questions.append(Question(asked["question"], category, frozenset(evidence)))
    return history


def _longmemeval(sample: dict[str, Any]) -> History:
    name = sample["question_id"]
    threads: dict[str, list[NewMessage]] = {}
    evidence = set()
    sessions = zip(sample["haystack_dates"], sample["haystack_sessions"], strict=True)
    for number, (date, turns) in enumerate(sessions):
        said_at = datetime.strptime(date, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)
        thread = f"{name}-session-{number}"
        for place, turn in enumerate(turns):
            threads.setdefault(thread, []).append(
                {
                    "id": str(place),
                    "role": turn["role"],
                    "content": turn["content"],
                    "created_at": said_at,
                }
            )
            if turn.get("has_answer") and not name.endswith("_abs"):
                evidence.add((thread, str(place)))
    question = Question(sample["question"], sample["question_type"], frozenset(evidence))
    return History(name, threads, [question] if evidence or name.endswith("_abs") else [])
