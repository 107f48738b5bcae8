"""A saved case is a copy. It goes whole with any part of its original, and so do its own copies."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from agents.erasure.models import Erasure
from agents.erasure.registry import Holder, Plan
from agents.erasure.tombstones import bury
from agents.evaluation import lifecycle
from agents.evaluation.models import Evaluation, SavedCase, Script
from agents.jobs.kinds import Progress
from agents.memory.models import Version
from agents.threads.models import Message, Thread


def forget_digests(copies: QuerySet[Script]) -> None:
    """A guess at a case's words could be tested against the digest of a run that had it."""
    Evaluation.objects.filter(id__in=copies.values("evaluation")).update(suite_digest="")


def _hide(plan: Plan) -> None:
    cases = SavedCase.objects.filter(workspace_id=plan.actor.workspace_id)
    if not cases.exists():
        return
    lost = cases.filter(_of_a_lost_record(plan) | _quoting_the_lost(plan, cases))
    owners = dict(lost.values_list("id", "record__subject"))
    plan.touched.update(owners)
    bury(plan, owners.items())
    copies = Script.objects.filter(source__in=owners)
    forget_digests(copies)
    plan.counts["saved_case_copies"] = copies.update(erasure_id=plan.id)
    plan.counts["saved_cases"] = cases.filter(id__in=owners).update(erasure_id=plan.id)


def _of_a_lost_record(plan: Plan) -> Q:
    """A record that stays may have lost the wrong wording, or the corrected one."""
    versions = (OuterRef("version") - 1, OuterRef("version"))
    blanked = Version.objects.filter(record=OuterRef("record"), version__in=versions, redacted=True)
    return Q(record__erasure_id=plan.id) | Q(Exists(blanked))


def _quoting_the_lost(plan: Plan, cases: QuerySet[SavedCase]) -> Q:
    """A message is withheld when another fact in it is erased, and the case has that fact too."""
    quoted = [id for ids in cases.values_list("message_ids", flat=True) for id in ids]
    messages = Message.with_hidden.filter(Q(erasure_id=plan.id) | Q(withheld=True), id__in=quoted)
    threads = Thread.with_hidden.filter(erasure_id=plan.id)
    return Q(message_ids__overlap=messages.values("id")) | Q(
        thread_ids__overlap=threads.values("id")
    )


def _release(erasure_ids: list[UUID]) -> Progress:
    """Any idle scratch workspace may hold a case: one that was played, cancelled or deleted."""
    erasure = Erasure.objects.filter(id__in=erasure_ids).first()
    if erasure is None or erasure.workspace_id is None:
        return Progress.DONE  # A workspace's own erasure removes them first.
    return lifecycle.clear_away(erasure.workspace_id)


HOLDER = Holder(
    hide=_hide,
    models=[Script, SavedCase],
    count_labels={
        "saved_cases": _("Saved cases"),
        "saved_case_copies": _("Copies of saved cases in evaluations"),
        "evaluations": _("Evaluations"),
    },
    release=_release,
    totals={"saved_cases": SavedCase, "evaluations": Evaluation},
)
