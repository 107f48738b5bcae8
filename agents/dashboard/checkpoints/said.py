"""A message of a checkpoint, as a page shows it."""

from dataclasses import dataclass

from agents.checkpoints import messages
from agents.checkpoints.packing import Node
from agents.dashboard.tool_calls import ToolCall, read_call, structure
from agents.dashboard.words import readable
from agents.threads.models import Speaker
from agents.threads.writing import NewMessage


@dataclass(frozen=True)
class Said:
    message: NewMessage
    index: int | None = None  # in its checkpoint's conversation

    @classmethod
    def of(cls, node: Node) -> "Said | None":
        """Takes an expanded value, which need not be a message."""
        message = messages.read(node)
        return cls(message) if message else None

    @property
    def speaker(self) -> str:
        return self.message.name or str(Speaker(self.message.role).label)

    @property
    def text(self) -> str:
        return self.message.text or ""

    @property
    def calls(self) -> list[ToolCall]:
        return [read_call(call) for call in self.message.tool_calls or []]

    @property
    def result(self) -> object:
        """A tool's answer, if it is JSON."""
        return structure(self.text) if self.message.role == Speaker.TOOL else None

    @property
    def gist(self) -> str:
        return readable(result) if (result := self.result) else self.text

    @property
    def attachments(self) -> list[str]:
        """The types of the parts that are not text."""
        parts = self.message.content if isinstance(self.message.content, list) else []
        return [part["type"] for part in parts if isinstance(part, dict)]
