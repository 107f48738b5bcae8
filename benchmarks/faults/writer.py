"""A client that writes one thing after another, and sends each again until it is acknowledged."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from threading import Event
from typing import Any
from uuid import uuid4

import httpx
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import empty_checkpoint
from memoryadmin_client.langgraph import MemoryAdminSaver

LEASE_SECONDS = 30
_CITIES = ("Kazan", "Perm", "Lisbon", "Oslo")
_PAUSE_SECONDS = 0.2
_MOST_TRIES = 1_000


@dataclass(frozen=True)
class Try:
    began: float
    seconds: float
    status: int | None  # None: the connection was refused or broke


@dataclass
class Acknowledged:
    """In the order of writing."""

    messages: list[str] = field(default_factory=list)
    checkpoints: list[str] = field(default_factory=list)
    graph_checkpoints: list[str] = field(default_factory=list)
    records: list[str] = field(default_factory=list)
    operations: list[str] = field(default_factory=list)
    effects: list[str] = field(default_factory=list)  # operations that it was told to execute


class Writer:
    def __init__(self, url: str, key: str, name: str) -> None:
        self.name, self.graph_thread = name, f"{name}-graph"
        self.tries: list[Try] = []
        self.acknowledged = Acknowledged()
        self._url, self._key = url, key

    def write_until(self, stop: Event) -> None:
        headers = {"Authorization": f"Bearer {self._key}"}
        with (
            httpx.Client(base_url=f"{self._url}/api/v1/", headers=headers, timeout=60) as http,
            MemoryAdminSaver(self._url, self._key, max_retries=30) as saver,
        ):
            self._http, self._saver = http, saver
            self._graph: RunnableConfig = {
                "configurable": {"thread_id": self.graph_thread, "checkpoint_ns": ""}
            }
            steps: list[Callable[[int], None]] = [
                self._say,
                self._save,
                self._save_graph,
                self._remember,
                self._act,
            ]
            for number in count():
                for step in steps:
                    if stop.is_set():
                        return
                    step(number)

    def _say(self, number: int) -> None:
        """With no id of its own, so that a repeat would be stored twice."""
        fact = f"I live in {_CITIES[number // 5 % len(_CITIES)]}." if number % 5 == 0 else "Go on."
        message = {"role": "user", "content": f"Step {number}. {fact}"}
        self._post("messages/", thread_id=self.name, subject_id=self.name, messages=[message])
        self.acknowledged.messages.append(message["content"])

    def _save(self, number: int) -> None:
        saved = self.acknowledged.checkpoints
        parent = {"parent_checkpoint_id": saved[-1]} if saved else {}
        answer = self._post("checkpoints/", thread_id=self.name, state={"step": number}, **parent)
        saved.append(answer["checkpoint_id"])

    def _save_graph(self, number: int) -> None:
        """The saver does its own retries."""
        checkpoint = empty_checkpoint()
        checkpoint["channel_values"] = {"step": number}
        versions = checkpoint["channel_versions"]
        versions["step"] = number + 1
        self._graph = self._saver.put(self._graph, checkpoint, {"step": number}, versions)
        self.acknowledged.graph_checkpoints.append(checkpoint["id"])

    def _remember(self, number: int) -> None:
        statement = f"Ordered parcel {number}"
        self._post("memories/", subject_id=self.name, statement=statement, kind="episodic")
        self.acknowledged.records.append(statement)

    def _act(self, number: int) -> None:
        name = f"{self.name}-{number}"
        intent = {"operation_id": name, "action": "ship", "lease_seconds": LEASE_SECONDS}
        start = self._post("operations/", subject_id=self.name, **intent)
        self.acknowledged.operations.append(name)
        if start["execute"]:  # Otherwise the first answer was lost, and the outcome is unknown.
            self.acknowledged.effects.append(name)
            receipt = {"attempt_token": start["attempt_token"], "receipt": {"parcel": number}}
            self._post(f"operations/{start['id']}/receipts/", outcome="succeeded", **receipt)

    def _post(self, path: str, **body: Any) -> Any:
        headers = {} if path == "operations/" else {"Idempotency-Key": str(uuid4())}
        for _ in range(_MOST_TRIES):
            began = time.monotonic()
            try:
                response = self._http.post(path, json=body, headers=headers)
            except httpx.TransportError:
                response = None
            status = response.status_code if response is not None else None
            self.tries.append(Try(began, time.monotonic() - began, status))
            if response is not None and response.status_code < 500:
                return response.raise_for_status().json()
            time.sleep(_PAUSE_SECONDS)
        raise RuntimeError(f"The server did not come back for {path}.")
