"""A corrected record and its case, as tests make them."""

from agents.evaluation import directing
from agents.evaluation.suites.named import named_suite


def corrected(operator, said, wrong, right, *, thread="t1", subject="ann"):
    """`wrong` and `right` are statements, or a record's fields."""
    wrong, right = (x if isinstance(x, dict) else {"statement": x} for x in (wrong, right))
    cited = said and {"evidence_ref": operator.say(said, thread=thread, subject=subject)}
    claim = {"subject_id": subject, "evidence_kind": "agent_claim", **(cited or {}), **wrong}
    return operator.act("correct", operator.remember(**claim), **right)


def saved(operator, *correction, **where):
    record = corrected(operator, *correction, **where)
    return operator.post("evaluation-cases/", 201, memory_id=record["id"])


def started(operator, **choices):
    """A run of the saved cases through the arm with memory. No job is queued for it."""
    suite = named_suite(operator.actor, "corrections")
    return directing.start(operator.actor, suite, {"arms": ["memory"], **choices}, by_worker=False)
