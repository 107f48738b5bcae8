"""One call of a guarded tool: its operation, and what the model is told about it."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any, NoReturn

from langchain_core.messages import AIMessage, ToolMessage
from langgraph.errors import GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command, interrupt
from pydantic import BaseModel, ValidationError

from memoryadmin_client import errors
from memoryadmin_client._client import Client
from memoryadmin_client._guard import protocol, receipts, tools
from memoryadmin_client._guard.blocks import Effect
from memoryadmin_client._guard.options import Options
from memoryadmin_client.langchain import _results
from memoryadmin_client.langgraph._config import Place
from memoryadmin_client.models import Operation


class ErrorMessage(Exception):
    """Stands for a result with `status="error"`, so that `definite` can name it."""


class _Interrupted(RuntimeError):
    pass


class ToolCall:
    def __init__(
        self,
        client: Client,
        request: ToolCallRequest,
        options: Options,
        subject_key: str,
        task_key: str,
    ) -> None:
        config = request.runtime.config
        if config["configurable"].get("thread_id") in (None, ""):
            raise ValueError(
                "A guarded tool needs a checkpointer and a thread. Pass "
                '{"configurable": {"thread_id": "…"}} as the config.'
            )
        place, task = Place.of(config, subject_key), config["configurable"].get(task_key)
        self._client, self._tool, self._call = client, request.tool, request.tool_call
        self._operation_id = _operation_id(place.thread, request)
        self.has_run = False
        self._result: Any = None
        self.options = options
        self.intent = protocol.intent(
            self._operation_id,
            self._call["name"],
            self._call["args"],
            None if task in (None, "") else str(task),
            place.thread,
            place.subject,
            options,
        )

    def refusal(self) -> ToolMessage | None:
        """LangChain reports bad arguments just as it does a ValidationError after the effect."""
        schema: Any = getattr(self._tool, "args_schema", None)
        if not (self._tool and isinstance(schema, type) and issubclass(schema, BaseModel)):
            return None
        injected = schema.model_fields.keys() - self._tool.args.keys()
        try:
            schema.model_validate(deepcopy(self._call["args"]))
        except ValidationError as error:
            problems = [
                f"{'.'.join(map(str, problem['loc'])) or 'arguments'}: {problem['msg']}"
                for problem in error.errors()
                if (problem["loc"][0] not in injected if problem["loc"] else not injected)
            ]
            if problems:
                return self._error(f"Not run. Fix the arguments. {'; '.join(problems)}")
        except Exception:  # A validator may rely on what is injected later.
            return None
        return None

    @contextmanager
    def during(self, op: Effect) -> Iterator[None]:
        if not op.execute or op.operation.attempt > 1:
            _discard_resume_values()
        self.has_run = op.execute
        try:
            with tools.keyed(op.idempotency_key):
                yield
        except GraphInterrupt as error:
            raise _Interrupted(
                f"The guarded tool {self._call['name']!r} called interrupt(), and would run again "
                "from its start. Ask first, with HumanInTheLoopMiddleware, or leave the tool "
                "unguarded and use `client.guard` in it, after the question."
            ) from error

    def take(self, op: Effect, result: Any) -> None:
        for message in _messages_in(result):
            if message.status == "error" and message.tool_call_id == self._call["id"]:
                raise ErrorMessage(message.text)
        self._result = result
        op.succeeded(_results.receipt_of(result, self._call))

    def answer(self, op: Effect) -> Any:
        if self._result is not None:
            return self._result
        return _results.result_from(op.receipt, self._call)

    def answer_after(self, error: Exception) -> Any:
        """A message for the model, unless the run has to pause or to fail."""
        if isinstance(error.__cause__, _Interrupted):
            raise error.__cause__
        if self.has_run and self.options.is_definite(error):
            return self._failure(receipts.of_error(error))
        if isinstance(error, errors.ReceiptNotRecorded):
            return self._result
        if isinstance(error, errors.OperationUnresolved):
            _pause(error.operation, self._call["id"])
        if isinstance(error, errors.OperationFailed):
            _discard_resume_values()
            return self._failure(error.operation.receipt)
        if isinstance(error, errors.APIError) and not self.has_run:
            return self._not_started(error)
        raise error

    def _not_started(self, error: errors.APIError) -> ToolMessage:
        if isinstance(error, errors.MismatchError):
            return self._edited()
        if why := tools.refusal(error):
            return self._error(why)
        raise error

    def _edited(self) -> ToolMessage:
        """Someone changed the call's arguments after it had been attempted."""
        [first] = self._client.operations.list(operation_id=self._operation_id)
        if first.outcome not in ("succeeded", "failed"):
            _pause(first, self._call["id"])
        _discard_resume_values()
        return self._error(tools.arguments_differ(first))

    def _failure(self, receipt: Any) -> ToolMessage:
        return self._error(tools.failure(receipt))

    def _error(self, text: str) -> ToolMessage:
        return _results.message(text, self._call, "error")


def _operation_id(thread: str, request: ToolCallRequest) -> str:
    """A fork of the thread shares it, and an edit of the arguments does not change it."""
    call, state = request.tool_call, request.state
    messages = state.get("messages") if isinstance(state, Mapping) else state.messages
    asking = [m for m in messages or () if isinstance(m, AIMessage)]
    for message in reversed(asking):
        if namesakes := [other for other in message.tool_calls if other["id"] == call["id"]]:
            break
    else:
        raise ValueError("A guarded tool's call must be in one of the state's `messages`.")
    # Some models give every turn the same call ids, and some give them to calls within a turn.
    parts: list[object] = [thread, message.id or len(messages or ()), call["id"]]
    if len(namesakes) > 1:
        parts += [call["name"], call["args"]]
    digest = hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode())
    return f"tool-{digest.hexdigest()[:32]}"


def _messages_in(result: Any) -> Iterator[ToolMessage]:
    if isinstance(result, ToolMessage):
        yield result
    elif isinstance(result, Command) and isinstance(result.update, Mapping):
        yield from _messages_in(result.update.get("messages"))
    elif isinstance(result, list):
        for item in result:
            yield from _messages_in(item)


def _pause(operation: Operation, tool_call_id: str | None) -> NoReturn:
    question = tools.question(operation, tool_call_id)
    while True:  # It returns once for each earlier resume, and the ledger was asked after those.
        interrupt(question)


def _discard_resume_values() -> None:
    """What woke this call must not be left to answer a later question, such as an approval."""
    with suppress(GraphInterrupt):
        while True:
            interrupt(None)
