"""What the saver takes from a run's config, and what it passes along in one."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointMetadata, get_checkpoint_metadata

from memoryadmin_client._text import storable

KEPT_CONFIGURABLE = ("user_id", "run_id", "assistant_id", "graph_id")
_SECRET_NAME = re.compile(
    r"api_?key|(?:^|[_-])(?:key|token|auth)$|secret|passw|credential|authorization|cookie",
    re.IGNORECASE,
)


@dataclass(eq=False)
class View:
    """A thread as one run found it. The server refuses saves from a view that is out of date."""

    generation: str | None
    claim: dict[str, str | None] | None = None
    saved: set[str] = field(default_factory=set)
    has_failed: bool = False

    @classmethod
    def of(cls, generation: str | None, claim: str | None) -> "View":
        return cls(generation, {"mine": str(uuid4()), "seen": claim})


class Seen(str):
    """A checkpoint's id, with what its thread was like when it was read.

    LangGraph hands this very object back with a run's first writes. That tells a fork from a run
    that has fallen behind, and leaves configs as they are with any other saver.
    """

    latest: str
    view: View

    @classmethod
    def of(cls, id: str, latest: str, view: View) -> "Seen":
        seen = cls(id)
        seen.latest, seen.view = latest, view
        return seen

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


@dataclass(frozen=True)
class Place:
    thread: str
    namespace: str
    checkpoint: str | None
    subject: str | None
    run: int | None  # None for a call from `update_state` or from the user's own code
    family: object  # what a run has in common with its subgraphs

    @classmethod
    def of(cls, config: RunnableConfig, subject_key: str) -> "Place":
        configurable = config.get("configurable") or {}
        if configurable.get("thread_id") in (None, ""):
            raise ValueError(
                "MemoryAdminSaver needs to know which thread this is. Pass "
                '{"configurable": {"thread_id": "…"}} as the config.'
            )
        name, runtime = configurable.get("checkpoint_id"), configurable.get("__pregel_runtime")
        return cls(
            thread=str(configurable["thread_id"]),
            namespace=configurable.get("checkpoint_ns") or "",
            checkpoint=(name if isinstance(name, str) else str(name)) if name else None,
            subject=named_in(config, subject_key),
            run=id(runtime) if runtime else None,
            family=getattr(runtime, "control", None),
        )

    @property
    def expected_latest(self) -> str | None:
        """Subgraphs are not checked: one run may rightly branch them in parallel."""
        if self.namespace:
            return None
        if isinstance(seen := self.checkpoint, Seen):
            return seen.latest if self.run or seen == seen.latest else None
        return (self.checkpoint or "") if self.run else None


def named_in(config: RunnableConfig, key: str) -> str | None:
    """An entry of `configurable`, or else a field of the run's context."""
    configurable = config.get("configurable") or {}
    if (name := configurable.get(key)) is None:
        context: Any = getattr(configurable.get("__pregel_runtime"), "context", None)
        name = context.get(key) if isinstance(context, Mapping) else getattr(context, key, None)
    return None if name in (None, "") else str(name)


def config_for(thread_id: object, namespace: str, checkpoint_id: str) -> RunnableConfig:
    place = {"thread_id": thread_id, "checkpoint_ns": namespace, "checkpoint_id": checkpoint_id}
    return {"configurable": place}


def metadata_for(
    config: RunnableConfig, metadata: CheckpointMetadata, kept: Collection[str]
) -> dict[str, Any]:
    """Other savers store every scalar in `configurable`, which is where API keys travel."""
    configurable = config.get("configurable") or {}
    merged: Mapping[str, Any] = get_checkpoint_metadata(config, metadata)
    return as_json(
        {
            key: value
            for key, value in merged.items()
            if key in metadata or key in kept or not (key in configurable or _is_secret(key))
        }
    )


def as_json(values: Mapping[str, Any]) -> dict[str, Any]:
    """Metadata is stored as JSON, to be filtered by. What JSON can't hold becomes text."""
    plain = json.loads(json.dumps(values, default=str), parse_constant=str)
    return dict(_storable(plain))


def _is_secret(key: str) -> bool:
    return bool(_SECRET_NAME.search(key))


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return storable(value) if isinstance(value, str) else value
