"""A language model behind an OpenAI-compatible `POST …/chat/completions`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cache
from itertools import groupby
from time import monotonic
from typing import Annotated, Any, Literal

import msgspec
from django.utils.translation import gettext_lazy as _

from agents.core import limits, outbound
from agents.inference import compatible, tokens
from agents.inference.errors import InferenceFailed, Trouble
from agents.inference.llm_settings import LLMSettings

_TEMPLATE_TOKENS = 8  # what a chat template puts around each turn
_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_NO_SYSTEM_ROLE = re.compile(rb"system (role|message|prompt)|must alternate", re.IGNORECASE)
_OPENING = "[The conversation begins.]"
_PROBLEMS = {
    Trouble.BAD_SETTING: _("MEMORYADMIN_LLM is not a valid address."),
    Trouble.UNREACHABLE: _("The LLM could not be reached."),
    Trouble.TIMEOUT: _("The LLM did not answer in time."),
    Trouble.KEY_REFUSED: _("The LLM's endpoint refused the key."),
    Trouble.WRONG_ADDRESS: _("The LLM's endpoint has no such address or model."),
    Trouble.TEXT_REFUSED: _("The LLM's endpoint refused the request. Check the model's name."),
    Trouble.RATE_LIMITED: _("The LLM's endpoint asked for fewer requests."),
    Trouble.NO_QUOTA: _("The account at the LLM's endpoint has run out of credit."),
    Trouble.SERVER_ERROR: _("The LLM's endpoint answered with an error."),
    Trouble.BAD_ANSWER: _("The LLM's endpoint did not answer with a chat completion."),
}
_PASSING = {Trouble.UNREACHABLE, Trouble.TIMEOUT, Trouble.RATE_LIMITED, Trouble.SERVER_ERROR}


class ChatFailed(InferenceFailed):
    @property
    def problem(self) -> str:
        sentence = _PROBLEMS[self.reason]
        return f"{sentence} ({self.detail})" if self.detail else str(sentence)

    @property
    def may_pass(self) -> bool:
        """Whether it can come right with nothing changed on our side."""
        return self.reason in _PASSING


@dataclass(frozen=True)
class Turn:
    role: Literal["system", "user", "assistant"]
    content: str = field(repr=False)


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True)
class Reply:
    text: str = field(repr=False)  # without the model's thinking
    is_complete: bool  # not cut off by its length or by a filter
    usage: Usage  # estimated where the server reports none

    @property
    def unfenced(self) -> str:
        """Models that aren't held to a schema like to put JSON in a Markdown block."""
        fenced = _FENCED.fullmatch(self.text)
        return fenced[1] if fenced else self.text


def estimate(turns: Sequence[Turn], tokenizer: str = "auto") -> int:
    return sum(tokens.count(turn.content, tokenizer) + _TEMPLATE_TOKENS for turn in turns)


def _alternating(turns: Sequence[Turn]) -> list[Turn]:
    """As strict chat templates want them: one system message, and then the user and the model."""
    told = [turn for turn in turns if turn.role == "system"]
    spoken = [turn for turn in turns if turn.role != "system"]
    if spoken and spoken[0].role != "user":
        told.append(Turn("user", _OPENING))
    return [
        Turn(role, "\n\n".join(turn.content for turn in same))
        for role, same in groupby(told + spoken, key=lambda turn: turn.role)
    ]


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: Annotated[int, msgspec.Meta(ge=0, le=10_000_000)] | None = None
    completion_tokens: Annotated[int, msgspec.Meta(ge=0, le=10_000_000)] | None = None


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None


@dataclass(frozen=True)
class _Dialect:
    """Which parameters a server takes. Nothing but its refusals tells."""

    length: str = "max_tokens"  # Ollama knows only this, and OpenAI's newer models only the other.
    takes_temperature: bool = True
    formats: tuple[str, ...] = ("json_schema", "json_object")
    takes_system: bool = True

    def messages(self, turns: Sequence[Turn]) -> list[Turn]:
        if not self.takes_system:
            turns = [replace(t, role="user") if t.role == "system" else t for t in turns]
        return _alternating(turns)

    def parameters(
        self, most_tokens: int, temperature: float | None, schema: Mapping[str, Any] | None
    ) -> dict[str, Any]:
        given: dict[str, Any] = {self.length: most_tokens}
        if temperature is not None and self.takes_temperature:
            given["temperature"] = temperature
        if schema and self.formats:
            given["response_format"] = wanted = dict[str, Any](type=self.formats[0])
            if self.formats[0] == "json_schema":
                wanted["json_schema"] = {"name": "reply", "strict": True, "schema": schema}
        return given

    def after(self, refusal: bytes, sent: Mapping[str, Any]) -> "_Dialect | None":
        """What to try next, if anything is left to give up."""
        if "max_tokens" in sent and b"max_completion_tokens" in refusal:
            return replace(self, length="max_completion_tokens")
        if "temperature" in sent and b"temperature" in refusal:
            return replace(self, takes_temperature=False)
        if self.takes_system and _NO_SYSTEM_ROLE.search(refusal):
            return replace(self, takes_system=False)
        # Servers word this refusal in too many ways to look for.
        return replace(self, formats=self.formats[1:]) if "response_format" in sent else None


class Chat:
    def __init__(self, llm: LLMSettings) -> None:
        base = outbound.plain_url(llm.url)
        if base is None:
            raise ChatFailed(Trouble.BAD_SETTING)
        self._route = compatible.Route(base, "/chat/completions", llm.key, limits.LLM_ANSWER_BYTES)
        self._model = llm.model
        self._dialect = _Dialect()

    def complete(
        self,
        turns: Sequence[Turn],
        *,
        most_tokens: int,
        time: timedelta,
        temperature: float | None = None,
        schema: Mapping[str, Any] | None = None,
    ) -> Reply:
        """Raises `ChatFailed`. Never call it inside a transaction.

        A server may refuse or ignore `schema`, so describe it in the prompt and check the reply.
        """
        try:
            answer = self._negotiate(turns, most_tokens, time, temperature, schema)
            completion = compatible.decode(answer, _Completion)
        except InferenceFailed as failure:
            wait = failure.retry_after or None
            raise ChatFailed(failure.reason, failure.detail, retry_after=wait) from None
        choice, reported = completion.choices[0], completion.usage or _Usage()
        content = choice.message.content or ""
        usage = Usage(
            reported.prompt_tokens or estimate(turns),
            reported.completion_tokens or tokens.count(content),
        )
        is_complete = choice.finish_reason not in ("length", "content_filter", "abort", "error")
        return Reply(_THINKING.sub("", content).strip(), is_complete, usage)

    def _negotiate(
        self,
        turns: Sequence[Turn],
        most_tokens: int,
        time: timedelta,
        temperature: float | None,
        schema: Mapping[str, Any] | None,
    ) -> outbound.Answer:
        deadline = monotonic() + time.total_seconds()
        dialect: _Dialect | None = self._dialect
        while dialect:
            sent = dialect.parameters(most_tokens, temperature, schema)
            body = {"model": self._model, "messages": dialect.messages(turns), **sent}
            answer = self._route.post(body, timedelta(seconds=deadline - monotonic()))
            if answer.status == 200:
                self._dialect = dialect
            if answer.status not in compatible.REFUSALS:
                return answer
            dialect = dialect.after(answer.body, sent)
        raise InferenceFailed(Trouble.TEXT_REFUSED, f"HTTP {answer.status}")


# One for each process, so that a server's dialect is learnt once.
shared = cache(Chat)
