"""Waits until the checkpoint that holds a tool call is stored.

By default LangGraph saves in the background. After a crash that lost the checkpoint, the model
would be asked again, and its new call would be a new operation.
"""

import asyncio
import time
from typing import Any

from langchain_core.runnables import RunnableConfig

from memoryadmin_client.langgraph._config import config_for

TIMEOUT = 60.0
FIRST_PAUSE = 0.01
LONGEST_PAUSE = 1.0


class Checkpoints:
    """Those that a task stands on: its own graph's, and one for each graph around it."""

    def __init__(self, config: RunnableConfig) -> None:
        configurable = config["configurable"]
        self._saver: Any = configurable.get("__pregel_checkpointer")
        durability = configurable.get("__pregel_durability")
        if not self._saver or durability == "exit":
            raise ValueError(
                "A guarded tool needs its call to be stored before it runs. Give the agent a "
                'checkpointer, and don\'t use durability="exit".'
            )
        places = {} if durability == "sync" else configurable["checkpoint_map"]
        self._configs = [config_for(configurable["thread_id"], *place) for place in places.items()]
        self._began = time.monotonic()

    def wait(self) -> None:
        for config in self._configs:
            while self._saver.get_tuple(config) is None:
                time.sleep(self._pause())

    async def await_(self) -> None:
        for config in self._configs:
            while await self._saver.aget_tuple(config) is None:
                await asyncio.sleep(self._pause())

    def _pause(self) -> float:
        waited = time.monotonic() - self._began
        if waited > TIMEOUT:
            raise TimeoutError("The checkpoint with this tool call was not stored, so nothing ran.")
        return min(max(waited / 2, FIRST_PAUSE), LONGEST_PAUSE)
