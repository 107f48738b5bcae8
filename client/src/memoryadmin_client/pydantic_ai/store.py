"""Keeps Pydantic AI's conversations as threads."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from pydantic_ai import AgentRunResult, UserError
from pydantic_ai.conversation_store import (
    ConversationConflict,
    ConversationDetails,
    ConversationEntry,
    ConversationRecord,
    ConversationStore,
)
from pydantic_ai.usage import RunUsage

from memoryadmin_client import _adapters, errors
from memoryadmin_client._client import Client
from memoryadmin_client._history import threads
from memoryadmin_client.pydantic_ai._log import FRAMEWORK, Log

# An entry's id does not say which thread has it. `ConversationStore` always reads the record first.
_last_read: ContextVar[Log] = ContextVar("last_read")


class MemoryAdminConversationStore(ConversationStore):
    """A conversation's id is its `thread_id`, and its `scope` is its `subject_id`.

    Args:
        client: By default, one for MEMORYADMIN_URL and MEMORYADMIN_API_KEY.
        consolidate: With False, the messages are kept and searched, and no facts are drawn.
    """

    def __init__(self, *, client: Client | None = None, consolidate: bool = True) -> None:
        self.client = _adapters.blocking_client(client)
        self._consolidate = consolidate

    async def append(
        self, result: AgentRunResult[Any], *, scope: str | None = None
    ) -> list[ConversationEntry]:
        """Like `save`, but if other runs were saved meanwhile, this one's turn follows theirs.

        Appending a run again changes nothing.
        Raises `ConversationConflict` if something was erased, edited or branched off meanwhile, or
        if either run left or answered a deferred tool call.
        """
        for _ in range(threads.MOST_TRIES):
            with suppress(ConversationConflict):
                return await self.save(result, scope=scope)
            ours = result.conversation
            log = await asyncio.to_thread(self._log_of, ours.conversation_id)
            if log.has_run(result.run_id) and scope in (None, log.record and log.record.scope):
                return []
            start = 0 if ours.revision is None else ours.new_message_index
            if start is None or not _can_follow(log, result, start, scope):
                break
            theirs = await self.load(ours.conversation_id, limit=0)
            if theirs is None or theirs.revision != log.revision:
                continue
            theirs.messages += ours.messages[start:]
            theirs.usage += _usage_of(result)
            theirs.deferred_tool_requests = ours.deferred_tool_requests
            with suppress(ConversationConflict):
                return await self.save(theirs, scope=scope)
        raise ConversationConflict(result.conversation_id)

    async def read_record(self, conversation_id: str) -> ConversationRecord | None:
        log = await asyncio.to_thread(self._log_of, conversation_id)
        _last_read.set(log)
        return log.record

    async def read_history(
        self, head_id: str | None, *, limit: int | None = None
    ) -> list[ConversationEntry]:
        """Of the conversation whose record this task read last."""
        log = _last_read.get(Log())
        if head_id is not None and head_id not in log.parents:
            raise LookupError(f"The conversation that was read last has no entry {head_id!r}.")
        entries = log.history(head_id)
        return entries if limit is None else entries[max(len(entries) - limit, 0) :]

    async def read_entry(self, entry_id: str) -> ConversationEntry:
        return (await self.read_history(entry_id))[-1]

    async def read_records(
        self, *, scope: str | None = None, limit: int | None = None
    ) -> list[ConversationRecord]:
        return await asyncio.to_thread(self._list, scope, limit)

    async def write_record(
        self,
        record: ConversationRecord,
        *,
        new_entries: Sequence[ConversationEntry] = (),
        expected_revision: str | None,
    ) -> None:
        name = record.conversation_id
        if expected_revision is None and record.forked_from is not None:
            await asyncio.to_thread(self._fork, record, record.forked_from)
            return
        for _ in range(threads.MOST_TRIES):  # A new title moves the thread on, and is no conflict.
            log = await self._expecting(name, expected_revision)
            if log.record:
                record = replace(record, title=log.record.title, metadata=log.record.metadata)
            if await asyncio.to_thread(self._write, log.then(record, new_entries)):
                return
            await self.read_record(name)
        raise ConversationConflict(name)

    async def write_details(
        self,
        conversation_id: str,
        details: ConversationDetails,
        *,
        expected_revision: str,
        expected: ConversationDetails | None = None,
    ) -> ConversationRecord:
        log = await self._expecting(conversation_id, expected_revision)
        assert log.record
        if all(getattr(log.record, key) == value for key, value in (expected or {}).items()):
            record = replace(log.record, **details)
            if await asyncio.to_thread(self._write, log.then(record)):
                return record
        raise ConversationConflict(conversation_id)

    async def delete_record(self, conversation_id: str, *, expected_revision: str) -> None:
        """Erases the thread, and the facts that rest on it alone."""
        await self._expecting(conversation_id, expected_revision)
        with suppress(errors.NotFoundError, errors.ErasedError):
            await asyncio.to_thread(self.client.erasures.create, thread_id=conversation_id)

    async def _expecting(self, name: str, revision: str | None) -> Log:
        """What was just read will do, since the server refuses a write that follows an old one."""
        log = _last_read.get(Log())
        if not log.record or (log.record.conversation_id, log.revision) != (name, revision):
            log = await asyncio.to_thread(self._log_of, name)
        if log.revision != revision:
            raise ConversationConflict(name)
        return log

    def _log_of(self, name: str) -> Log:
        found = threads.latest(self.client, name, FRAMEWORK)
        return Log.of(found) if found else Log()

    def _write(self, log: Log) -> bool:
        """False if another writer came first."""
        assert log.record
        name = log.record.conversation_id
        try:
            self.client.checkpoints.put(
                name,
                log.state(),
                parent_checkpoint_id=log.checkpoint_id,
                subject_id=log.record.scope,
                waiting_for=log.question(),
                consolidate=self._consolidate,
            )
        except (errors.ConflictError, errors.ErasedError) as error:
            if error.code == threads.MOVED_ON:
                return False
            raise ConversationConflict(name, message=error.detail) from error
        return True

    def _fork(self, record: ConversationRecord, source: str) -> None:
        """As a copy of the thread, it feeds no memory twice, and an erasure reaches it."""
        name, original = record.conversation_id, self._log_of(source).record
        if original and original.scope != record.scope:
            raise UserError("A fork keeps its scope. An operator can assign it to another subject.")
        try:
            self.client.checkpoints.copy(source, name)
        except (errors.ConflictError, errors.NotFoundError) as error:
            raise ConversationConflict(name, message=error.detail) from error
        log = self._log_of(name)
        log.record = None  # Nothing of the original's record is the fork's.
        if record.head_id not in (None, *log.parents) or not self._write(log.then(record)):
            raise ConversationConflict(name)

    def _list(self, subject: str | None, limit: int | None) -> list[ConversationRecord]:
        """Archived threads are left out, since reading one restores it."""
        found = self.client.threads.list(subject_id=subject, archived=False, page_size=1_000)
        records: list[ConversationRecord] = []
        for thread in sorted(found, key=lambda thread: thread.last_message_at, reverse=True):
            if len(records) == limit:
                break
            with suppress(errors.ConflictError):  # another framework's
                records += filter(None, [self._log_of(thread.thread_id).record])
        return sorted(records, key=lambda record: record.updated_at, reverse=True)


def _can_follow(log: Log, result: AgentRunResult[Any], start: int, scope: str | None) -> bool:
    ours, stored = result.conversation, log.record
    if stored is None or stored.deferred_tool_requests or scope not in (None, stored.scope):
        return False
    is_resumed = any(
        part.part_kind == "tool-return"
        for m in ours.messages[start : start + 1]
        for part in m.parts
    )
    return not is_resumed and ours.revision in (None, *log.earlier_revisions)


def _usage_of(result: AgentRunResult[Any]) -> RunUsage:
    """The result's own figure includes the conversation's earlier runs."""
    usage = RunUsage()
    for message in result.new_messages():
        if message.kind == "response":
            usage.incr(message.usage)
            usage.requests += 1
            usage.tool_calls += len(message.tool_calls)
    return usage
