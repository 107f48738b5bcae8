"""What these routes hold. Their rows cascade from a thread or a record, and follow its subject."""

from agents.erasure.models import TargetType
from agents.erasure.registry import Holder, Plan
from agents.integrations.models import Mem0Addition, Mem0Feedback
from agents.memory.models import Evidence
from agents.threads.models import Message

_BATCH = 2_000  # The time that a GIN index takes to read its query grows with the keys' square.


def _hide(plan: Plan) -> None:
    """An add's metadata goes with any of its messages or facts, and feedback with any quote."""
    if plan.target.type == TargetType.SUBJECT:
        return
    cited = Evidence.objects.filter(record__erasure_id=plan.id).values("message")
    erased = Message.with_hidden.filter(erasure_id=plan.id, thread__erasure_id=None)
    withheld = Message.objects.filter(id__in=cited)
    lost = list(erased.values_list("id", flat=True).union(withheld.values_list("id", flat=True)))
    for start in range(0, len(lost), _BATCH):
        additions = Mem0Addition.objects.filter(message_ids__overlap=lost[start : start + _BATCH])
        additions.update(metadata={})
    Mem0Feedback.objects.filter(record__in=plan.touched).delete()


HOLDER = Holder(hide=_hide, models=[], count_labels={})
