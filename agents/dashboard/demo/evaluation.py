"""A small evaluation for the demo, which a worker then runs. It asks no LLM."""

from agents.access.actor import Actor
from agents.evaluation import directing
from agents.evaluation.suites.named import named_suite


def load_evaluation(desk: Actor) -> None:
    directing.start(desk, named_suite(desk, "builtin-en"), {"first": 1, "answer": False})
