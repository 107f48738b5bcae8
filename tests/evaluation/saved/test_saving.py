from unittest.mock import DEFAULT, Mock

from agents.core import limits
from agents.core.errors import Conflict
from agents.evaluation import reading
from agents.evaluation.models import SavedCase
from agents.evaluation.running import job, playing
from agents.evaluation.saved import results
from agents.memory import objections
from tests.evaluation.runs import trials_of
from tests.evaluation.saved.saving import corrected, saved, started

CASES = "evaluation-cases/"
KAZAN = {"statement": "Lives in Kazan", "key": "home", "value": "Kazan"}
PERM = {"statement": "Lives in Perm", "value": "Perm"}


def honoured(operator, **choices):
    run = job.see_through(started(operator, **choices))
    assert reading.mishaps_of(run) == []
    return [trial.measures["context.corrections_honoured"] for trial in trials_of(run)]


def test_a_case_passes_and_fails_once_corrections_are_lost_or_overridden(operator, monkeypatch):
    # The message has the right word too, so only the wrong record can give the loss away.
    saved(operator, "I moved from Kazan to Perm.", KAZAN, PERM)
    saved(operator, "Кота зовут Барсик.", "Кота зовут Барсик", "Кота зовут Мурзик", thread="t2")

    def passed():
        return [each.has_passed for each in results.latest_of(SavedCase.objects.all()).values()]

    assert (honoured(operator), passed()) == ([1, 1], [True, True])
    with monkeypatch.context() as broken:
        broken.setattr(playing, "correct", lambda *_, **__: None)
        assert (honoured(operator, first=1), passed()) == ([0], [False, True])
    monkeypatch.setattr(objections, "to_reviving", lambda *_: None)
    monkeypatch.setattr(objections, "to_replacing", lambda *_: None)
    assert honoured(operator, first=1) == [0]


def test_a_case_that_only_removes_words_needs_the_corrected_record(operator, admin, monkeypatch):
    case = saved(operator, None, "Likes tea and coffee", "Likes tea")
    assert (case["evidence"], case["stale"]) == ([], ["coffee"])
    run = job.see_through(started(operator, arms=["baseline", "oracle"]))
    assert [t.measures["context.corrections_honoured"] for t in trials_of(run)] == [0, 1]
    admin.patch("workspace/", needs_approval=["agent_claim"])

    assert honoured(operator) == [1]
    monkeypatch.setattr(playing, "correct", lambda *_, **__: None)
    assert honoured(operator) == [0]


def test_a_case_in_which_a_step_went_wrong_has_not_passed(operator, monkeypatch):
    saved(operator, None, KAZAN, PERM)
    remember = Mock(wraps=playing.remember, side_effect=[DEFAULT, Conflict("No.")])
    monkeypatch.setattr(playing, "remember", remember)

    (trial,) = trials_of(job.see_through(started(operator)))

    (result,) = results.latest_of(SavedCase.objects.all()).values()
    assert (trial.measures["context.corrections_honoured"], result.has_passed) == (0, False)


def test_a_correction_is_saved_once_and_the_log_has_none_of_its_words(operator):
    case = saved(operator, "I live in Kazan.", KAZAN, PERM)
    record = {"id": case["memory_id"]}
    operator.act("correct", record, valid_from="2020-01-01")

    assert operator.post(CASES, 200, memory_id=record["id"]) == case
    told = [case[name] for name in ("subject_id", "messages", "question", "evidence", "stale")]
    assert told == ["ann", ["I live in Kazan."], "Where do I live?", ["Perm"], ["Kazan"]]
    (entry,) = operator.get("audit/", action="evaluation_case")["results"]
    assert (entry["target_id"], "Perm" in str(entry)) == (case["id"], False)

    operator.act("correct", record, statement="Lives in Omsk", value="Omsk")
    second = operator.post(CASES, 201, memory_id=record["id"])
    assert (second["messages"], second["stale"]) == ([], ["Perm"])
    assert operator.get(CASES, subject_id="ann")["results"] == [second, case]
    assert operator.get(CASES, subject_id="bob")["results"] == []


def test_what_gives_nothing_to_check_is_refused(operator, agent, monkeypatch):
    by_agent = agent.act("correct", agent.remember("Has a dog"), statement="Has a cat")
    redated = corrected(operator, None, "Likes tea", {"valid_from": "2020-01-01"})
    tidied = corrected(operator, None, "plays chess", "Plays chess.")
    one_too_many = corrected(operator, None, "Drives a Ford", "Drives a Fiat")

    def refusal(record):
        return operator.post(CASES, 409, memory_id=record["id"])["code"]

    assert refusal(by_agent) == "not_corrected"
    assert refusal(redated) == refusal(tidied) == "nothing_to_check"
    monkeypatch.setattr(limits, "SAVED_CASES", 0)
    assert refusal(one_too_many) == "too_many_cases"
    assert operator.get(CASES)["results"] == []


def test_words_with_which_a_case_could_not_pass_or_not_fail_are_refused(operator):
    case = saved(operator, "I moved from Kazan to Perm.", KAZAN, PERM)
    path = f"{CASES}{case['id']}/"

    for change in (
        {"evidence": ["Omsk"]},
        {"evidence": ["Lives"]},
        {"stale": ["Omsk"]},
        {"stale": ["Lives"]},
        {"stale": []},
        {"question": " "},
    ):
        assert [e["field"] for e in operator.patch(path, 400, **change)["errors"]] == list(change)
    change = {"question": "Which city?", "evidence": ["Lives in Perm"], "stale": []}
    assert operator.patch(path, **change) == operator.get(path) == case | change


def test_a_case_quotes_no_more_than_a_model_may_be_sent(operator):
    said = operator.say("My cat is Tom. I have diabetes.")
    long = operator.say("My cat is Tom. " + "Blah. " * 1_000, id="m2")
    cited = [{"ref": said, "quote": "My cat is Tom"}, {"ref": long, "quote": "cat is Tom."}]
    (ann,) = operator.get("subjects/")["results"]
    operator.patch(f"subjects/{ann['id']}/privacy/", version=1, words=["diabetes"])

    case = saved(operator, None, {"statement": "Has cat Tom", "evidence": cited}, "Has cat Tim")

    assert sorted(case["messages"]) == ["My cat is Tom", "cat is Tom."]
