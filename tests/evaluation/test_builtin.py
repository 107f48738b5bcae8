"""The built-in suite's labels are sound. How well memory does on it is not asserted here."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from uuid import uuid4

import pytest

from agents.access.actor import Actor
from agents.core import scopes
from agents.evaluation import phrases, reading
from agents.evaluation.running.past import Past
from agents.evaluation.suite import Case, Operate, Remember, Review, Say, Work
from agents.evaluation.suites.named import named_suite
from agents.evaluation.vocabulary import State
from tests.evaluation.runs import evaluated, trials_of

NOW = datetime(2030, 1, 1, tzinfo=UTC)
LANGUAGES = ["en", "ru"]
CATEGORIES = {
    *("recent", "long-thread", "recall", "update", "correction", "time"),
    *("abstention", "scope", "ignore", "chain", "action"),
}

pytestmark = pytest.mark.parametrize("language", LANGUAGES)


@cache
def builtin(language):
    return named_suite(Actor.command_line(uuid4()), f"builtin-{language}")


@cache
def asked(language, *categories):
    """Each case, with what came before it."""
    return [
        (step, Past(scenario.steps[:number], NOW))
        for scenario in builtin(language).scenarios
        for number, step in enumerate(scenario.steps)
        if isinstance(step, Case) and (not categories or step.category in categories)
    ]


def applies(source, case):
    return source.subject in (None, case.subject) and source.scope in scopes.enclosing(case.scope)


def holding(past, *words):
    return [source for source in past.sources if phrases.has_any(source.text, words)]


def sources_of(case, past):
    return [past.source_of(clue, case) for clue in case.evidence]


def turns_since(source, past):
    """The user's messages that follow it in its thread."""
    thread = [s for s in past.messages.values() if s.place[0] == source.place[0]]
    return sum(later.role == "user" for later in thread[thread.index(source) + 1 :])


def test_a_language_covers_every_category_and_says_who_labelled_it(language):
    suite, counts = builtin(language), Counter(case.category for case, _past in asked(language))

    assert set(counts) == CATEGORIES
    assert min(counts.values()) >= 4
    assert "model-labelled" in suite.notice
    assert suite.defaults == {"max_turns": 4, "budget_tokens": 2000}


def test_no_id_can_be_in_both_languages(language):
    ids = [s.id for s in builtin(language).scenarios] + [c.id for c, _past in asked(language)]

    assert len(set(ids)) == len(ids)
    assert [id for id in ids if not id.startswith(f"{language}-")] == []


def test_a_scenario_never_ages_and_says_more_than_can_be_recalled(language):
    for scenario in builtin(language).scenarios:
        dated = [step for step in scenario.steps if isinstance(step, Say | Remember)]
        days = [step.days_ago for step in dated]

        assert days == sorted(days, reverse=True), scenario.id
        assert not any(getattr(step, "at", None) for step in scenario.steps), scenario.id
        assert len(Past(scenario.steps, NOW).messages) >= 50, scenario.id


def test_evidence_comes_earlier_and_its_words_point_at_one_place(language):
    for case, past in asked(language):
        needs_none = case.abstain or case.ignore or case.action

        assert case.evidence or needs_none, case.id
        assert not (case.evidence and case.abstain), case.id
        assert all(source and applies(source, case) for source in sources_of(case, past)), case.id
        for clue in case.evidence:
            assert clue.message or len(holding(past, clue.words)) == 1, case.id


def test_the_answer_is_accepted_and_the_question_does_not_give_it_away(language):
    for case, _past in asked(language):
        telling = [*case.accept, *(clue.words for clue in case.evidence)]
        wrong = [*case.stale, *case.foreign, *case.ignore]

        assert case.answer or case.abstain, case.id
        assert bool(case.accept) != (case.abstain or case.is_rubric), case.id
        assert not case.accept or phrases.has_any(case.answer, case.accept), case.id
        assert not phrases.has_any(case.question, telling + wrong), case.id


def test_stale_and_ignored_words_are_the_askers_own_and_foreign_ones_are_not(language):
    for case, past in asked(language):
        for words in case.stale + case.ignore:
            assert any(applies(source, case) for source in holding(past, words)), case.id
        for words in case.foreign:
            assert {applies(source, case) for source in holding(past, words)} == {False}, case.id


def test_a_category_has_the_labels_that_measure_it(language):
    for case, _past in asked(language):
        assert bool(case.stale) == (case.category in ("update", "correction")), case.id
        assert case.corrected == (case.category == "correction"), case.id
        assert bool(case.foreign) == (case.category == "scope"), case.id
        assert bool(case.ignore) == (case.category == "ignore"), case.id
        assert bool(case.action) == (case.category == "action"), case.id
        assert case.abstain or case.category != "abstention", case.id


def test_evidence_is_as_far_away_as_its_category_says(language):
    window = builtin(language).defaults["max_turns"]
    for case, past in asked(language, "recent", "long-thread", "recall"):
        [source] = sources_of(case, past)
        if source.place[0] != case.thread:
            assert case.category == "recall", case.id
        elif turns_since(source, past) < window:
            assert case.category == "recent", case.id
        else:
            assert case.category == "long-thread", case.id


def test_an_update_follows_what_it_replaces(language):
    for case, past in asked(language, "update"):
        [new] = sources_of(case, past)
        old = holding(past, *case.stale)

        assert max(map(past.sources.index, old)) < past.sources.index(new), case.id


def test_a_person_corrects_a_record_that_exists_whatever_was_extracted(language):
    for case, past in asked(language, "correction"):
        written = [step for step in past.steps if isinstance(step, Remember)]
        [record] = [step for step in written if phrases.has_any(step.statement, case.stale)]
        finds = [step.find for step in past.steps if isinstance(step, Review)]

        assert phrases.has_any(past.messages[record.thread, record.message].text, case.stale)
        assert phrases.has_any(record.statement, finds), case.id


def test_a_chain_needs_what_an_earlier_task_left(language):
    for case, past in asked(language, "chain"):
        work = [(n, step) for n, step in enumerate(past.steps) if isinstance(step, Work)]
        began = min(n for n, step in work if step.task == case.task)
        ended = max(n for n, step in work if step.completed and n < began)

        assert all(sources_of(case, Past(past.steps[:ended], NOW))), case.id


def test_actions_are_asked_for_after_every_outcome_and_after_none(language):
    outcomes = set()
    for case, past in asked(language, "action"):
        done = [s for s in past.steps if isinstance(s, Operate) and s.action == case.action]
        outcomes.add(done[-1].outcome if done else None)

    assert outcomes == {"succeeded", "failed", "unknown", None}


def test_a_scenario_plays_with_no_mishap_and_the_oracle_finds_its_evidence(language, acme):
    # These two have every kind of step.
    played = {"en": "en-on-call", "ru": "ru-pottery-shop"}[language]
    [scenario] = [each for each in builtin(language).scenarios if each.id == played]
    run = evaluated(acme.id, replace(builtin(language), scenarios=[scenario]), arms=["oracle"])

    assert (run.state, reading.mishaps_of(run)) == (State.DONE, [])
    found = {trial.case: trial.measures.get("retrieval.found") for trial in trials_of(run)}
    assert found == {case.id: 1 if case.evidence else None for case in scenario.cases}
