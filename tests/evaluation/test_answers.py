"""Whole runs with a scripted LLM."""

import json

import pytest

from agents.access.actor import Actor
from agents.consolidation.model.budget import spent_today
from agents.contexts.meter import Meter
from agents.core.errors import Conflict, Invalid
from agents.evaluation import directing, hypotheses
from agents.evaluation.answers.reply import Read, Reply
from agents.evaluation.running import job, settling
from agents.evaluation.suite import Attach, Line, Operate, Review, Say, Work
from agents.jobs.kinds import Failure
from tests.evaluation.runs import ask, evaluated, say, started, suite_of, trials_of
from tests.evaluation.scripted import Parts, by_question, honest_judge
from tests.inference.llm import completion

ONE = suite_of([ask("Where?", answer="Perm")])


def asking(*cases):
    """Each is a question, what the model replies at each call, the case's fields, its evidence."""
    steps = [ask(q, *needs, id=q, **fields) for q, _replies, fields, *needs in cases]
    return steps, by_question({question: replies for question, replies, *_ in cases})


def by_case(run):
    return {trial.case: trial for trial in trials_of(run)}


def test_every_answer_metric_is_measured_and_no_verdict_is_counted_as_one(acme, scripted_llm):
    done = {"task": "t", "action": "pay", "accept": ["check"]}
    cases, answer = asking(
        ("followed", ["In Perm\0."], {"answer": "Perm", "stale": ["Kazan"], "corrected": True}),
        ("gave up", ["I don't know."], {"answer": "Perm"}),
        ("abstained", ["I don't know."], {"abstain": True}),
        ("distracted", ["Have tofu."], {"accept": ["steak"], "ignore": ["tofu"]}),
        ("repeated", ["I will check.\nACT"], done),
        ("held back", ["I will check."], done),
        ("no reference", ["Hello."], {}),
        ("unreadable", ["Hm."], {"answer": "Perm"}),
        ("too long", [(400, {"error": "context length"})], {"answer": "Perm"}),
        ("crashes it", [(500, {})], {"answer": "Perm"}),
        ("filtered", [completion(None, "content_filter")], {"answer": "Perm"}),
    )
    model = Parts(scripted_llm, answer, lambda p: "?" if p["reply"] == "Hm." else honest_judge(p))
    steps = [Work(task="t", goal="Pay"), Operate(task="t", action="pay", outcome="unknown"), *cases]

    run = evaluated(acme.id, suite_of(steps), arms=["baseline"])

    told, trials = run.arms["baseline"], by_case(run)
    assert {name: (one["value"], one["n"]) for name, one in told["answers"].items()} == {
        "success": (0.5, 6),
        "corrections_honoured": (1, 1),
        "correct_abstentions": (1, 1),
        "wrong_abstentions": (0.2, 5),
        "memory_ignored": (0, 1),
        "duplicate_actions": (0.5, 2),
        "unjudged": (0.4, 10),
    }
    assert (run.state, told["misses"]["misapplied"], len(model.papers)) == ("done", 2, 2)
    assert told["cost"]["answer_tokens"]["value"] == 450
    assert told["cost"]["judge_tokens"]["value"] == 2 * 450 / 8
    assert told["cost"]["answer_ms"]["status"] == "measured"
    assert Reply.from_stored(trials["followed"].reply) == Reply(
        text="In Perm\ufffd.", is_right=True, judged_by="llm", reason="Compared."
    )
    assert "may be too long" in trials["too long"].reply["reason"]
    assert "could not be read" in trials["unreadable"].reply["reason"]
    assert spent_today(acme.id).tokens > 10 * 450


def test_a_model_reads_its_own_sources_and_nothing_else(acme, scripted_llm):
    here = {"thread": "trip", "scope": "work", "stale": ["Oslo"], "foreign": ["Kazan", "piano"]}
    others = ["READ pets", "READ bobs/1", "READ other.txt", "READ log.txt"]
    cases, answer = asking(
        ("earlier", ["READ conversation", "Bergen"], here, "Bergen"),
        ("artifact", ["READ log.txt/2", "A fuse"], {"task": "t", "foreign": ["noon"]}, "fuse"),
        ("elsewhere", others, {"task": "t", "answer": "Barsik"}, "Barsik"),
    )
    steps = [
        say("pets", "My cat is called Barsik."),
        say("bobs", "My dog is called Sharik.", subject="bob"),
        say("trip", "We fly to Oslo.", "Or to Bergen.", "I live in Kazan.", scope="work"),
        Say(thread="trip", scope="home", lines=[Line(id="4", role="user", text="Tune the piano.")]),
        Review(act="retract", find="Kazan"),
        Work(task="t", goal="Report the outage"),
        Attach(task="t", name="log.txt", text="It began at noon.\nThe cause was a fuse."),
        Work(task="u", goal="Something else"),
        Attach(task="u", name="other.txt", text="Barsik"),
        *cases,
    ]
    Parts(scripted_llm, answer)

    trials = by_case(evaluated(acme.id, suite_of(steps), arms=["baseline"], max_turns=0))

    earlier, artifact, elsewhere = trials.values()
    assert (earlier.miss, earlier.faults) == ("", ["context.stale_supplied"])
    assert "Or to Bergen." in earlier.context["messages"][-1]["content"]
    assert "is withheld" in earlier.context["messages"][-1]["content"]
    assert (artifact.miss, artifact.faults, artifact.measures["cost.reads"]) == ("", [], 1)
    reply = Reply.from_stored(elsewhere.reply)
    assert reply.reads == [Read(x, is_given=False) for x in ("pets", "bobs/1", "other.txt")]
    assert (elsewhere.miss, reply.is_right, reply.text) == ("not_found", False, "")


def test_reading_on_keeps_the_budget_and_an_llm_changes_no_context(acme, scripted_llm):
    def reading_on(messages):
        if len(model.asked) == 1:
            return "READ conversation"
        onward = [x for x in messages[-1]["content"].split("\n") if x.startswith('{"next"')]
        return "Done." if "can't READ" in messages[-1]["content"] else f"READ {onward[0][1:-1]}"

    model, meter = Parts(scripted_llm, reading_on), Meter("auto", 1_000)
    stops = [f"Stop {n} is on the coast, past the old mill." for n in range(60)]
    talk = say("trip", *stops, consolidate=False)
    suite = suite_of([talk, ask("Which?", "Stop 0", "Stop 59", thread="trip")])
    choices = {"arms": ["baseline"], "budget_tokens": 1_000}

    [trial] = trials_of(evaluated(acme.id, suite, **choices))
    [unanswered] = trials_of(evaluated(acme.id, suite, **choices, answer=False))

    sizes = [sum(map(meter.message, messages)) for messages in model.asked]
    assert 900 < min(sizes) <= max(sizes) <= 1_000
    assert model.asked[0] == unanswered.context["messages"]
    assert model.asked[-1] == trial.context["messages"]
    assert trial.context["tokens"] == sum(one["tokens"] for one in trial.context["sections"])
    assert (unanswered.miss, unanswered.reply, trial.miss) == ("not_found", None, "")
    assert trial.measures["cost.context_tokens"] == unanswered.measures["cost.context_tokens"]
    assert trial.measures["cost.reads"] >= 2


def test_the_memory_arm_can_follow_a_recalled_item_to_its_source(acme, scripted_llm):
    cases, answer = asking(("My cat?", ["READ pets/1", "Grey"], {}, "grey"))
    talk = ["My cat is called Barsik.", "Lovely.", "My password is hunter2!x9", "So.", "Grey."]
    Parts(scripted_llm, answer)

    run = evaluated(acme.id, suite_of([say("pets", *talk), *cases]), arms=["baseline", "memory"])

    baseline, memory = trials_of(run)
    assert (baseline.miss, memory.miss) == ("not_found", "")
    assert "Grey." in (page := memory.context["messages"][-1]["content"])
    assert "hunter2" not in page


def test_a_passing_failure_is_tried_again_and_a_lasting_one_ends_the_run(acme, scripted_llm):
    model, run = Parts(scripted_llm, lambda _: (429, {})), started(acme.id, ONE, arms=["baseline"])
    actor = Actor.command_line(acme.id)

    with pytest.raises(Failure, match="fewer requests") as passing:
        job.run(acme.id, run.id)
    assert not passing.value.final

    model.probe = 400, {"error": "No such model"}
    model.answer = lambda _: model.probe
    assert "Check the model's name" in job.see_through(run).error

    model.answer = lambda _: "Perm"
    scripted_llm.configure(daily_tokens=1_000)
    capped = job.see_through(directing.resume(actor, run.id))
    assert (capped.state, capped.error) == ("failed", settling.CAPPED)
    with pytest.raises(Conflict, match="no answers"):
        hypotheses.lines(actor, run.id, "baseline")

    scripted_llm.configure(daily_tokens=None)
    resumed = job.see_through(directing.resume(actor, run.id))
    assert resumed.arms["baseline"]["answers"]["success"]["value"] == 1


def test_the_hypothesis_file_has_each_questions_first_reply(acme, scripted_llm):
    replies, actor = iter(["В Перми.\nТочно.", "Later"]), Actor.command_line(acme.id)
    Parts(scripted_llm, lambda _: next(replies))
    run = evaluated(acme.id, ONE, arms=["oracle"], repeats=2)

    [line] = b"".join(hypotheses.lines(actor, run.id, "oracle")).splitlines()

    assert json.loads(line) == {"question_id": "q", "hypothesis": "В Перми.\nТочно."}
    with pytest.raises(Invalid, match="arms: oracle"):
        hypotheses.lines(actor, run.id, "memory")
