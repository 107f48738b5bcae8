"""Asks the LLM what is worth remembering. It only proposes: `grounding` weighs each candidate."""

from collections.abc import Sequence
from datetime import timedelta
from time import monotonic
from uuid import UUID

from django.conf import settings
from django.utils.translation import gettext as _

from agents.consolidation.findings import Reading
from agents.consolidation.model import budget, calling, grounding, prompt
from agents.consolidation.model.budget import Bill, CapReached
from agents.consolidation.model.passages import Excerpt, Passage, batches
from agents.consolidation.model.prompt import Candidate
from agents.core import limits
from agents.inference.chat import ChatFailed, Usage
from agents.inference.errors import Trouble
from agents.inference.llm_settings import LLMSettings
from agents.jobs.kinds import Failure

__all__ = ["Bill", "CapReached", "ModelFailed", "Passage", "ask", "is_set", "time_allowed"]


class ModelFailed(Failure):
    """`detail` names the cause, and never holds users' text, the reply or the key."""


class _Unusable(ModelFailed):
    """A second try may do better."""


def is_set() -> bool:
    return settings.LLM is not None


def time_allowed() -> timedelta:
    """For all the calls of one `ask`."""
    return _llm().time


def ask(workspace_id: UUID, passages: Sequence[Passage], bill: Bill) -> list[Reading]:
    """A reading for each passage. Never call it inside a transaction.

    Raises `CapReached` before any call, or `ModelFailed`. Failed calls are added to `bill` too.
    """
    proposed = propose(workspace_id, passages, bill)
    return [grounding.ground(*each) for each in zip(passages, proposed, strict=True)]


def propose(workspace_id: UUID, passages: Sequence[Passage], bill: Bill) -> list[list[Candidate]]:
    """What the model says of each passage, unchecked."""
    proposed: list[list[Candidate]] = [[] for _passage in passages]
    if not (calls := batches(passages)):
        return proposed
    llm = _llm()
    inquiry = _Inquiry(workspace_id, llm, bill)
    most = calling.at_most(*(_request(call, again=False) for call in calls))
    with budget.reserved(workspace_id, llm, most) as used:
        for call in calls:
            for candidate in inquiry.read(call, used):
                proposed[call[candidate.message - 1].passage].append(candidate)
    return proposed


class _Inquiry:
    """The calls that share one deadline and one bill."""

    def __init__(self, workspace_id: UUID, llm: LLMSettings, bill: Bill) -> None:
        self._workspace_id, self._llm, self._bill = workspace_id, llm, bill
        self._deadline = monotonic() + llm.time.total_seconds()

    def read(self, call: list[Excerpt], used: list[Usage]) -> list[Candidate]:
        try:
            return self._try(call, used, again=False)
        except _Unusable as first:
            detail = first.detail
        most = calling.at_most(_request(call, again=True))
        try:
            with budget.reserved(self._workspace_id, self._llm, most) as used_again:
                return self._try(call, used_again, again=True)
        except _Unusable as second:
            raise ModelFailed(second.detail, final=True) from None
        except CapReached:
            raise ModelFailed(detail, final=False) from None

    def _try(self, call: list[Excerpt], used: list[Usage], *, again: bool) -> list[Candidate]:
        time = timedelta(seconds=self._deadline - monotonic())
        try:
            reply = calling.call(self._llm, _request(call, again=again), used, time)
        except ChatFailed as failure:
            self._bill.add(self._llm, used[-1])
            kind = _Unusable if failure.reason == Trouble.BAD_ANSWER else ModelFailed
            final, wait = not failure.may_pass, failure.retry_after
            raise kind(failure.problem, final=final, retry_after=wait) from None
        self._bill.add(self._llm, reply.usage)
        if not reply.is_complete:
            raise _Unusable(_("The LLM's reply was cut off."), final=True)
        try:
            return prompt.candidates(reply.unfenced, len(call))
        except prompt.Malformed as fault:
            raise _Unusable(str(fault), final=True) from None


def _request(call: list[Excerpt], *, again: bool) -> calling.Request:
    # A model that thinks before it replies may have needed more room.
    most = limits.LLM_SECOND_REPLY_TOKENS if again else limits.LLM_REPLY_TOKENS
    turns = prompt.turns(call, again=again)
    return calling.Request(turns, most, temperature=0, schema=prompt.schema(call))


def _llm() -> LLMSettings:
    llm: LLMSettings | None = settings.LLM
    if llm is None:
        raise RuntimeError("MEMORYADMIN_LLM is not set.")
    return llm
