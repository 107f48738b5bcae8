import json
from datetime import UTC, datetime
from itertools import islice

import pytest

from agents.core.errors import Invalid
from agents.evaluation.suite import Case, Clue, Line
from agents.evaluation.suites.files import open_suite
from benchmarks.recall import datasets
from tests.evaluation.suites.opening import (
    LOCOMO,
    LONGMEMEVAL,
    MEMORYARENA,
    opened,
    refusal_of,
    steps_in,
)


def places(case):
    return [(clue.thread, clue.message) for clue in case.evidence]


def test_each_benchmark_is_told_by_its_content_and_credits_its_authors():
    suites = [opened([row], "data.json") for row in (LOCOMO, LONGMEMEVAL, MEMORYARENA)]

    assert [suite.format for suite in suites] == ["locomo", "longmemeval", "memoryarena"]
    for suite, author in zip(suites, ("Maharana", "Wu", "He"), strict=True):
        assert f"{author} et al." in suite.notice
    assert "interactive environments are not included" in suites[2].notice


def test_locomo_has_a_dated_thread_for_each_session_and_asks_after_the_last():
    may, june, when, what, twisted = steps_in([LOCOMO])

    assert (may.thread, may.at) == ("session-2", datetime(2023, 5, 8, 13, 56, tzinfo=UTC))
    assert may.lines == [
        Line(id="D2:1", role="user", name="Mira", text="I got a parrot in 2021."),
        Line(id="D2:2", role="assistant", name="Tom", text="Look!\n[Photo: a red kayak]"),
    ]
    assert when == Case(
        id="conv-1-1",
        question="When did Mira get a parrot?",
        category="temporal",
        thread=june.thread,
        at=datetime(2023, 6, 3, 0, 5, tzinfo=UTC),
        answer="2021",
        evidence=[Clue(thread="session-2", message="D2:1")],
    )
    assert places(what) == [("session-2", "D2:2"), ("session-10", "D10:1")]
    assert (twisted.abstain, twisted.answer, twisted.evidence) == (True, "", [])


def test_longmemeval_is_played_in_order_of_date_and_no_name_gives_the_answer_away():
    earlier, later, case = steps_in([LONGMEMEVAL])

    assert [(s.thread, s.at.day) for s in (earlier, later)] == [
        ("session-1", 20),
        ("session-0", 22),
    ]
    assert case == Case(
        id="a1",
        question="How many bikes do I own?",
        category="multi-session",
        thread="session-0",
        at=datetime(2023, 5, 30, 22, 56, tzinfo=UTC),
        answer="3",
        evidence=[Clue(thread="session-0", message="0")],
    )


def test_longmemeval_has_questions_to_abstain_on_and_rubrics():
    rows = [
        LONGMEMEVAL | {"question_id": "a1_abs"},
        LONGMEMEVAL | {"question_type": "single-session-preference"},
    ]
    unknown, preference = (scenario.cases[0] for scenario in opened(rows).scenarios)

    assert (unknown.id, unknown.abstain, unknown.evidence) == ("a1_abs", True, [])
    assert (preference.is_rubric, preference.abstain, unknown.is_rubric) == (True, False, False)


def test_a_memoryarena_task_needs_the_earlier_answers_and_never_sees_its_own():
    background, tin, tin_done, lid, lid_done, box = steps_in([MEMORYARENA])

    assert (background.thread, background.lines[0].text) == (tin.thread, "Spend under 40 euros.")
    assert tin.answer == '{"target_asin": "B01", "attributes": ["24 см"]}'
    assert [line.text for line in tin_done.lines] == ["Buy a cake tin.", tin.answer]
    assert (lid.thread, box.thread, box.id, box.answer) == ("", "", "0-3", "B03")
    assert places(tin) == []
    assert places(box) == [(tin_done.thread, "answer"), (lid_done.thread, "answer")]


def test_what_a_memoryarena_chain_begins_with_is_needed_by_every_task():
    person = {"name": "Ida", "query": "Plan my trip.", "daily_plans": [{"days": 1}]}
    opening, first, *_rest = steps_in(MEMORYARENA | {"backgrounds": "Rules", "base_person": person})

    assert [line.text for line in opening.lines] == ["Rules", "Plan my trip.", '[{"days": 1}]']
    assert places(first) == [(opening.thread, line.id) for line in opening.lines]


def test_a_bad_row_is_refused_with_its_place_and_the_cause():
    talk = LOCOMO["conversation"]
    bad = [
        ([LOCOMO, LOCOMO], "Item 2, “sample_id”: “conv-1” is used twice."),
        ([LOCOMO, 7], "Item 2: Give keys with values here."),
        (LOCOMO | {"qa": [{"question": "Why?"}]}, "question 1, “answer”: This is missing"),
        (LOCOMO | {"conversation": {"speaker_a": "A", "speaker_b": "B"}}, "It has no messages."),
        (LOCOMO | {"conversation": talk | {"speaker_a": "Ira"}}, "Choose one of: Tom, Ira."),
        (LOCOMO | {"conversation": talk | {"session_2_date_time": "May"}}, "“May” is not a time"),
        (LOCOMO | {"conversation": talk | {"session_11": talk["session_2"]}}, "“D2:1” is used"),
        (LONGMEMEVAL | {"haystack_dates": []}, "“haystack_dates”: Its length is 0"),
        (LONGMEMEVAL | {"haystack_sessions": [[], [{}], []]}, "session 2, message 1, “role”"),
        (MEMORYARENA | {"answers": ["B01"]}, "“answers”: Its length is 1"),
        (MEMORYARENA | {"backgrounds": ["One"]}, "“backgrounds”: Its length is 1"),
        (f"{json.dumps(MEMORYARENA)}\n{{oops\n", "Line 2, “{oops”: This line is not valid JSON."),
    ]
    for content, cause in bad:
        assert cause in refusal_of(content)


def test_a_benchmark_is_read_only_as_far_as_its_scenarios_are_taken(tmp_path):
    rows = [LONGMEMEVAL | {"question_id": f"q{n}"} for n in range(3)]
    (path := tmp_path / "cut").write_text(json.dumps(rows)[:-50])
    scenarios = open_suite(path, "cut.json").scenarios

    assert [scenario.id for scenario in islice(scenarios, 2)] == ["q0", "q1"]
    with pytest.raises(Invalid, match="cut short"):
        next(scenarios)


def test_the_recall_benchmark_asks_what_has_evidence_and_keeps_histories_apart(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(datasets, "load_django", lambda: None)
    (path := tmp_path / "data.json").write_text(json.dumps([LOCOMO, LOCOMO | {"sample_id": "b"}]))
    one, other = datasets.read(path)

    assert (one.subject_id, other.subject_id) == ("Mira (conv-1)", "Mira (b)")
    assert one.turns.keys().isdisjoint(other.turns)
    assert [len(q.evidence & one.turns.keys()) for q in one.questions] == [1, 2]
