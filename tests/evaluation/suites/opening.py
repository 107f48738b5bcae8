"""Small invented suites in each format, and reading them as from an upload."""

import json
import re
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from agents.core.errors import Invalid
from agents.evaluation.suites.files import open_suite

_MANUAL = (Path(__file__).parents[3] / "docs/suites.md").read_text()
EXAMPLES = re.findall(r"```yaml\n(.*?)```", _MANUAL, re.DOTALL)


def _qa(question, category, *evidence, **fields):
    return {"question": question, "category": category, "evidence": list(evidence), **fields}


LOCOMO = {
    "sample_id": "conv-1",
    "conversation": {
        "speaker_a": "Mira",
        "speaker_b": "Tom",
        "session_10_date_time": "12:05 am on 2 June, 2023",
        "session_10": [{"speaker": "Tom", "dia_id": "D10:1", "text": "I sold my kayak."}],
        "session_2_date_time": "1:56 pm on 8 May, 2023",
        "session_2": [
            {"speaker": "Mira", "dia_id": "D2:1", "text": "I got a parrot in 2021."},
            {"speaker": "Tom", "dia_id": "D2:2", "text": "Look!", "blip_caption": "a red kayak"},
        ],
        "session_11_date_time": "9:00 am on 1 July, 2024",
    },
    "qa": [
        _qa("When did Mira get a parrot?", 2, "D2:1", answer=2021),
        _qa("What happened to the kayak?", 1, "D2:02; D:10:1", "D2:2", "D", "D9:9", answer="Sold"),
        _qa("When did Tom get a parrot?", 5, "D2:1", adversarial_answer="2021"),
    ],
}

LONGMEMEVAL = {
    "question_id": "a1",
    "question_type": "multi-session",
    "question": "How many bikes do I own?",
    "question_date": "2023/05/30 (Tue) 22:56",
    "answer": 3,
    "haystack_session_ids": ["answer_1", "twin", "twin"],
    "haystack_dates": [
        "2023/05/22 (Mon) 18:25",
        "2023/05/20 (Sat) 01:05",
        "2023/05/21 (Sun) 09:00",
    ],
    "haystack_sessions": [
        [
            {"role": "user", "content": "I own 3 bikes.", "has_answer": True},
            {"role": "assistant", "content": "Nice.", "has_answer": False},
        ],
        [{"role": "user", "content": "Name a river."}, {"role": "assistant", "content": ""}],
        [],
    ],
}

MEMORYARENA = {
    "id": 0,
    "questions": ["Buy a cake tin.", "Buy a lid that fits.", "Buy a box for both."],
    "answers": [{"target_asin": "B01", "attributes": ["24 см"]}, ["B02"], "B03"],
    "backgrounds": ["Spend under 40 euros.", "", None],
}


def opened(content, name="suite"):
    """With its scenarios as a list. What is neither text nor bytes is written as JSON."""
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        suite = open_suite(path, name)
        return replace(suite, scenarios=list(suite.scenarios))


def steps_in(content):
    [scenario] = opened(content).scenarios
    return scenario.steps


def refusal_of(content, name="suite"):
    with pytest.raises(Invalid) as refused:
        opened(content, name)
    return refused.value.detail
