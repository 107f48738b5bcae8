from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from memoryadmin_client._binding import Mode, Resource, endpoint, listing
from memoryadmin_client._calls import Call, get, given, pages, post, segment
from memoryadmin_client.inputs import Id
from memoryadmin_client.models import (
    Checkpoint,
    CheckpointWithState,
    Comparison,
    Model,
    Page,
    Replay,
    Thread,
)


class _Deleted(Model):
    deleted: int


class Checkpoints(Resource[Mode]):
    @endpoint
    def put(
        self,
        thread_id: str,
        state: Mapping[str, Any],
        *,
        parent_checkpoint_id: str | None = None,
        fork: bool | None = None,
        subject_id: str | None = None,
        namespace: str | None = None,
        checkpoint_id: str | None = None,
        schema_version: int | None = None,
        metadata: Mapping[str, Any] | None = None,
        run_id: str | None = None,
        waiting_for: Any = None,
        messages_key: str | None = None,
        consolidate: bool | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Checkpoint]:
        """Store a thread's state, as any JSON object.

        Name the checkpoint that you went on from. If that is no longer the latest, this raises
        `ConflictError`, unless `fork` is set. With `waiting_for`, the thread shows in the Inbox.
        """
        body = given(
            parent_checkpoint_id=parent_checkpoint_id,
            fork=fork,
            subject_id=subject_id,
            namespace=namespace,
            checkpoint_id=checkpoint_id,
            schema_version=schema_version,
            metadata=metadata,
            run_id=run_id,
            waiting_for=waiting_for,
            messages_key=messages_key,
            consolidate=consolidate,
        )
        body |= {"thread_id": thread_id, "state": state}
        return post("checkpoints/", Checkpoint, body, idempotency_key)

    @endpoint
    def put_writes(
        self,
        thread_id: str,
        checkpoint_id: str,
        task_id: str,
        writes: Mapping[str, Any] | Iterable[tuple[str, Any]],
        *,
        subject_id: str | None = None,
        namespace: str | None = None,
        task_path: str | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Thread]:
        """Store a task's results by channel, so that a resume need not redo it. The first stand."""
        pairs = writes.items() if isinstance(writes, Mapping) else writes
        body = given(subject_id=subject_id, namespace=namespace, task_path=task_path)
        body |= {"thread_id": thread_id, "checkpoint_id": checkpoint_id, "task_id": task_id}
        body["writes"] = [{"channel": pair[0], "value": pair[-1]} for pair in pairs]
        return post("checkpoints/writes/", Thread, body, idempotency_key)

    @endpoint
    def latest(self, thread_id: str, *, namespace: str | None = None) -> Call[CheckpointWithState]:
        """The latest checkpoint. Raises `NotFoundError` if the thread has none."""
        path = "checkpoints/latest/"
        return get(path, CheckpointWithState, thread_id=thread_id, namespace=namespace)

    @endpoint
    def get(self, id: Id) -> Call[CheckpointWithState]:
        """Read a checkpoint by the server's `id`. For your own, use `list(checkpoint_id=…)`."""
        return get(f"checkpoints/{segment(id)}/", CheckpointWithState)

    @endpoint
    def fork(
        self,
        id: Id,
        *,
        messages: Sequence[Mapping[str, Any]] | None = None,
        tool_calls: Mapping[str, Mapping[str, Any]] | None = None,
        values: Mapping[str, Any] | None = None,
        expected_latest: str | None = None,
        idempotency_key: str | None = None,
    ) -> Call[Checkpoint]:
        """Make a child of a checkpoint the latest. Changes take an operator.

        Args:
            messages: Each is `{"id": …, "content": …}`, or has an `index` in place of the id.
            tool_calls: New arguments, by the call's id.
            values: New values, by key of the state.
            expected_latest: The latest `checkpoint_id` that you saw.
        """
        body = given(
            messages=messages, tool_calls=tool_calls, values=values, expected_latest=expected_latest
        )
        return post(f"checkpoints/{segment(id)}/fork/", Checkpoint, body, idempotency_key)

    @endpoint
    def replay(self, id: Id) -> Call[Replay]:
        """The tool calls that a fork of this checkpoint would run, or might ask for again."""
        return get(f"checkpoints/{segment(id)}/replay/", Replay)

    @endpoint
    def diff(self, id: Id, *, against: Id) -> Call[Comparison]:
        """What changed from the checkpoint `against` to this one."""
        return get(f"checkpoints/{segment(id)}/diff/", Comparison, against=against)

    @endpoint
    def copy(
        self, thread_id: str, to_thread_id: str, *, idempotency_key: str | None = None
    ) -> Call[Thread]:
        """Copy a thread's checkpoints and transcript under a new name."""
        body = {"thread_id": thread_id, "to_thread_id": to_thread_id}
        return post("checkpoints/copy/", Thread, body, idempotency_key)

    @endpoint
    def prune(
        self,
        thread_ids: Sequence[str],
        *,
        keep: int | None = None,
        idempotency_key: str | None = None,
    ) -> Call[int]:
        """Delete all but the latest checkpoint of each namespace, or `keep`. Gives how many."""
        body = given(thread_ids=thread_ids, keep=keep)
        call = post("checkpoints/prune/", _Deleted, body, idempotency_key)
        return call.then(lambda answer: answer.deleted)

    @endpoint
    def delete_runs(
        self, run_ids: Sequence[str], *, idempotency_key: str | None = None
    ) -> Call[int]:
        """Delete the checkpoints that runs made. Gives how many."""
        call = post("checkpoints/delete-runs/", _Deleted, {"run_ids": run_ids}, idempotency_key)
        return call.then(lambda answer: answer.deleted)

    @listing
    def list(
        self,
        *,
        thread_id: str | None = None,
        namespace: str | None = None,
        checkpoint_id: str | None = None,
        run_id: str | None = None,
        page_size: int | None = None,
    ) -> Call[Page[Checkpoint]]:
        """Checkpoints without their states, newest first."""
        query = given(namespace=namespace, checkpoint_id=checkpoint_id, run_id=run_id)
        return pages("checkpoints/", Checkpoint, page_size, thread_id=thread_id, **query)
