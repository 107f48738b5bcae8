"""Calls the LLM for a trial, and tells one case's bad luck from a fault that ends the run."""

import time
from dataclasses import dataclass, replace
from uuid import UUID

from django.conf import settings

from agents.consolidation.model import calling
from agents.consolidation.model.budget import CapReached
from agents.consolidation.model.calling import Request
from agents.core import limits
from agents.core.text import storable
from agents.evaluation.running import settling
from agents.inference import chat
from agents.inference.chat import ChatFailed, Turn
from agents.inference.errors import Trouble
from agents.jobs.kinds import Failure

# A request can cause these by itself, as one that is too long does.
_MAY_BE_THE_REQUEST = {
    Trouble.TEXT_REFUSED,
    Trouble.BAD_ANSWER,
    Trouble.TIMEOUT,
    Trouble.SERVER_ERROR,
}
PROBE = Request([Turn("user", "Say OK.")], most_tokens=16)


class NoReply(Exception):
    """The LLM works, but not for this request."""

    def __init__(self, trouble: Trouble) -> None:
        super().__init__(trouble)
        self.trouble = trouble


@dataclass
class Asker:
    """It adds up what the replies took. The daily cap counts failed calls too."""

    workspace_id: UUID
    tokens: int = 0
    seconds: float = 0

    def ask(self, request: Request) -> chat.Reply:
        """Raises `NoReply`, or a `Failure` for the run's job. Call it outside a transaction."""
        try:
            return self._counted(request)
        except ChatFailed as failure:
            self._require_working(failure)
            if not failure.may_pass:
                raise NoReply(failure.reason) from None
        try:
            return self._counted(request)
        except ChatFailed as failure:
            self._require_working(failure)
            raise NoReply(failure.reason) from None

    def _require_working(self, failure: ChatFailed) -> None:
        """A wrong model's name and too long a prompt get one refusal, so try a tiny prompt."""
        if failure.reason in _MAY_BE_THE_REQUEST and not failure.retry_after:
            try:
                self._call(PROBE)
                return
            except ChatFailed as again:
                failure = again
        final, wait = not failure.may_pass, failure.retry_after
        raise Failure(failure.problem, final=final, retry_after=wait) from None

    def _counted(self, request: Request) -> chat.Reply:
        began = time.perf_counter()
        reply = self._call(request)
        self.seconds += time.perf_counter() - began
        self.tokens += reply.usage.input_tokens + reply.usage.output_tokens
        return replace(reply, text=storable(reply.text[: limits.EVALUATION_REPLY_CHARS]))

    def _call(self, request: Request) -> chat.Reply:
        assert settings.LLM is not None  # `setup.fixed_for` has seen to that.
        try:
            return calling.call_within_cap(self.workspace_id, settings.LLM, request)
        except CapReached:
            raise Failure(settling.CAPPED, final=True) from None
