"""What an agent found of a record that a context gave it."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from agents.access import audit, locks
from agents.access.actor import Actor
from agents.access.roles import Right
from agents.contexts import reading
from agents.contexts.models import Use
from agents.contexts.vocabulary import Verdict
from agents.core.errors import Invalid
from agents.memory.reports import report_wrong


@transaction.atomic
def give_feedback(actor: Actor, context_id: UUID, *, memory_id: UUID, verdict: str) -> Use:
    """The latest verdict stands. Giving the same one again changes nothing."""
    actor.require(Right.CONVERSE)
    locks.join_writers(actor.workspace_id)
    context = reading.get_context(actor, context_id)
    uses = context.uses.select_for_update().filter(target_id=memory_id, record__isnull=False)
    if (use := uses.first()) is None:
        raise Invalid(
            _("The context did not include this record."), field="memory_id", code="not_included"
        )
    if use.verdict != verdict:
        use.verdict, use.judged_at = verdict, timezone.now()
        use.save(update_fields=["verdict", "judged_at"])
        if verdict == Verdict.WRONG and use.version:
            report_wrong(actor, memory_id, seen_version=use.version)
        audit.log(actor, f"context.{verdict}", memory_id, context.subject_id)
    return use
