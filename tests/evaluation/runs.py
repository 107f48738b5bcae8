"""Running a suite in a test, with no worker."""

from agents.access.actor import Actor
from agents.evaluation import directing, reading
from agents.evaluation.running import job
from agents.evaluation.suite import Case, Clue, Line, Say, Scenario, Suite


def say(thread, *texts, **fields):
    """The user and the assistant take turns."""
    roles = ("user", "assistant")
    lines = [Line(id=str(n + 1), role=roles[n % 2], text=text) for n, text in enumerate(texts)]
    return Say(thread=thread, lines=lines, **fields)


def ask(question, *words, id="q", **fields):
    return Case(id=id, question=question, evidence=[Clue(words=w) for w in words], **fields)


def suite_of(*scenarios):
    """Each is a list of steps."""
    made = [Scenario(id=f"s{n + 1}", steps=list(steps)) for n, steps in enumerate(scenarios)]
    return Suite(name="test", format="yaml", scenarios=made)


MOVED = [
    say("spring", "I live in Kazan.", "Noted.", days_ago=90),
    say("summer", "I now live in Perm.", "Noted.", days_ago=10),
    ask("Where do I live?", "Perm", answer="Perm", stale=["Kazan"], category="update"),
]


def started(workspace_id, suite, **choices):
    """The `Evaluation`, with its job queued."""
    return directing.start(Actor.command_line(workspace_id), suite, choices)


def evaluated(workspace_id, suite, **choices):
    """The `Evaluation`, once it has ended."""
    actor = Actor.command_line(workspace_id)
    return job.see_through(directing.start(actor, suite, choices, by_worker=False))


def trials_of(evaluation, **filters):
    actor = Actor.command_line(evaluation.workspace_id)
    return list(reading.list_trials(actor, evaluation.id, **filters).defer(None))
