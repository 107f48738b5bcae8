from django.utils import timezone

from agents.evaluation import reading
from agents.evaluation.running import playing
from agents.evaluation.running.past import Past
from agents.evaluation.suite import Attach, Case, Clue, Operate, Remember, Review, Work
from tests.evaluation.runs import MOVED, ask, evaluated, say, suite_of, trials_of

CHATTER = ["Tell me about the weather.", "It is mild."] * 5


def found_by(evaluation, case):
    return {t.arm for t in trials_of(evaluation, case=case) if t.measures["retrieval.found"]}


def test_each_arm_finds_what_it_adds_and_no_more(acme):
    steps = [
        say("old", "My cat is called Barsik.", "Lovely."),
        say("trip", "The budget is 6,000 euros.", "Understood.", *CHATTER, "I want a window seat."),
        ask("Which seat do I want?", "window seat", id="latest", thread="trip"),
        ask("What is the budget?", "6,000 euros", id="earlier", thread="trip"),
        ask("What is my cat called?", "Barsik", id="elsewhere", thread="trip"),
    ]
    run = evaluated(acme.id, suite_of(steps), max_turns=2)

    assert found_by(run, "latest") == {"baseline", "summary", "memory", "oracle"}
    assert found_by(run, "earlier") == {"summary", "memory", "oracle"}
    assert found_by(run, "elsewhere") == {"memory", "oracle"}
    memory, baseline = run.arms["memory"], run.arms["baseline"]
    assert baseline["misses"] == {"not_stored": 0, "not_found": 2, "misapplied": None}
    assert memory["gain"]["found"]["value"] == 0.666667
    assert memory["answers"]["success"]["status"] == "not_measured"
    assert memory["context"]["stale_supplied"]["status"] == "no_cases"
    sizes = [run.arms[arm]["cost"]["storage_bytes"]["value"] for arm in run.arms]
    assert 0 < sizes[3] == sizes[0] < sizes[1] < sizes[2]


def test_a_correction_reaches_only_the_arms_that_have_it(acme):
    steps = [
        say("chat", "I live in Kazan.", "Noted."),
        Review(act="correct", find="Kazan", statement="Lives in Perm", value="Perm"),
        ask("Where do I live?", "Perm", thread="chat", stale=["Kazan"], corrected=True),
    ]
    arms = evaluated(acme.id, suite_of(steps), arms=["baseline", "memory"]).arms

    context = {
        arm: {k: v["value"] for k, v in told["context"].items()} for arm, told in arms.items()
    }
    assert (context["baseline"]["stale_supplied"], context["memory"]["stale_supplied"]) == (1, 0)
    assert context["baseline"]["corrections_honoured"] == 0
    assert context["memory"]["corrections_honoured"] == 1


def test_words_of_another_subject_or_scope_count_only_if_they_are_supplied(acme):
    steps = [
        Remember(statement="Reports go to Ivan", scope="acme"),
        Remember(statement="Reports go to Olga", subject="bob"),
        Remember(statement="Reports go to Dina", shared=True),
        ask("Who do reports go to?", id="apart", scope="globex", foreign=["Ivan", "Olga"]),
        ask("Who do reports go to?", id="shared", scope="globex", foreign=["Dina"]),
    ]
    run = evaluated(acme.id, suite_of(steps), arms=["memory"])

    assert [t.case for t in trials_of(run, fault="context.foreign_supplied")] == ["shared"]


def test_every_arm_has_the_task_and_a_doubt_asks_a_person(acme):
    steps = [
        Work(task="t", goal="Report the outage", notes={"region": "Tromsø"}),
        Attach(task="t", name="log.txt", text="The cause was a fuse."),
        Operate(task="t", action="create_ticket", outcome="unknown"),
        ask("Go on.", "create_ticket", "Tromsø", id="state", task="t"),
        ask("What was the cause?", "fuse", id="artifact", task="t"),
    ]
    run = evaluated(acme.id, suite_of(steps), arms=["baseline"])

    assert reading.mishaps_of(run) == []
    assert [trial.miss for trial in trials_of(run)] == ["", "not_found"]
    assert run.arms["baseline"]["cost"]["decisions"]["value"] == 1


def test_a_question_sees_neither_later_steps_nor_earlier_questions(acme):
    steps = [
        ask("Is my dog called Sharik?", "Sharik", id="before"),
        ask("What is my dog called?", "Sharik", id="between"),
        say("chat", "My dog is called Sharik."),
        ask("What is my dog called?", "Sharik", id="after"),
    ]
    run = evaluated(acme.id, suite_of(steps), arms=["memory"])

    assert [trial.miss for trial in trials_of(run)] == ["not_stored", "not_stored", ""]


def test_an_excerpt_without_the_answer_does_not_count_and_the_oracle_keeps_the_budget(acme):
    long = "The lighthouse tour is lovely. " * 150 + "The price is 47 crowns."
    case = Case(
        id="q",
        question="Is the lighthouse tour lovely?",
        answer="47 crowns",
        evidence=[Clue(thread="chat", message="2")],
    )
    steps = [say("chat", "Hello.", long), case]
    run = evaluated(acme.id, suite_of(steps), arms=["memory", "oracle"], budget_tokens=500)

    memory, oracle = trials_of(run)
    assert [entry["message_id"] for entry in memory.context["included"]].count("2") == 1
    assert (memory.miss, oracle.miss) == ("not_found", "")
    assert oracle.context["tokens"] <= 500


def test_a_question_is_asked_on_its_own_day(acme):
    steps = [*MOVED[:2], ask("Where do I live?", "Perm", at="2021-03-04T10:00:00Z")]
    [trial] = trials_of(evaluated(acme.id, suite_of(steps), arms=["memory"]))

    assert "Today is 2021-03-04." in str(trial.context["messages"])


def test_a_small_excerpt_does_not_stand_for_a_long_message_in_any_arm(acme):
    plan = " ".join(f"On day {n} the lighthouse tour stops at pier {n}." for n in range(150))
    whole = [Clue(thread="chat", message="2")]
    case = Case(id="q", question="Where does the lighthouse tour stop?", evidence=whole)
    steps = [say("chat", "Hello.", plan), case]
    run = evaluated(acme.id, suite_of(steps), arms=["memory", "oracle"], budget_tokens=800)

    shown = [("stops at pier" in str(t.context["messages"]), t.miss) for t in trials_of(run)]
    assert shown == 2 * [(True, "not_found")]


def test_a_case_with_no_context_passes_no_check_and_the_report_says_why(acme):
    checks = {"stale": ["Kazan"], "foreign": ["Omsk"], "ignore": ["tea"], "corrected": True}
    run = evaluated(
        acme.id, suite_of([ask("Where? " * 600, **checks)]), arms=["memory"], budget_tokens=500
    )

    assert trials_of(run)[0].measures == {"context.corrections_honoured": 0}
    assert [(m.step, m.code, bool(m.detail)) for m in reading.mishaps_of(run)] == [
        (1, "no_context", True)
    ]


def test_a_correction_that_was_lost_or_never_made_is_not_honoured(acme, monkeypatch):
    monkeypatch.setattr(playing, "correct", lambda *_, **__: None)
    checks = {"stale": ["coffee"], "corrected": True}
    steps = [
        Remember(statement="Likes tea and coffee"),
        Review(act="correct", find="coffee", statement="Likes tea"),
        ask("Do I like tea?", "tea", id="lost", **checks),
        Review(act="retract", find="coffee", subject="bob"),
        ask("Do I like tea?", id="never", subject="bob", **checks),
    ]
    run = evaluated(acme.id, suite_of(steps), arms=["memory"])

    assert [t.measures["context.corrections_honoured"] for t in trials_of(run)] == [0, 0]


def test_a_full_stop_after_the_answer_does_not_hide_it_in_its_message():
    past = Past([say("chat", "Try Mindful.org: it is free.")], timezone.now())
    case = Case(id="q", question="Which site?", answer="Mindful.org.")

    assert past.words_of(Clue(thread="chat", message="1"), case) == "Mindful.org"
