"""What a message costs in tokens."""

import json
from typing import Any

from agents.inference import tokens

Chat = dict[str, Any]  # a message in OpenAI's chat format

PER_MESSAGE = 4  # what a chat template puts around each message
PER_REPLY = 3  # and before the model's answer
PER_CALL = 4
PER_MEDIUM = 1_600  # an image, a sound or a file
_CHARS_PER_TOKEN = 20  # Only padding packs more into a token.


class Meter:
    def __init__(self, tokenizer: str, room: int) -> None:
        self.tokenizer = tokenizer
        self.room = room
        self._counted: dict[str, int] = {}

    def text(self, text: str) -> int:
        """Exact, except that a text far too long for the whole budget is only sampled."""
        if text not in self._counted:
            sample = text[: max(self.room, 1_000) * _CHARS_PER_TOKEN]
            count = tokens.count(sample, self.tokenizer)
            if len(sample) < len(text):
                count = max(count * len(text) // len(sample), self.room + 1)
            self._counted[text] = count
        return self._counted[text]

    def message(self, message: Chat) -> int:
        content = message["content"] or ""
        parts = [{"text": content}] if isinstance(content, str) else content
        labels = (message[key] for key in ("role", "name", "tool_call_id") if key in message)
        calls = (json.dumps(call, ensure_ascii=False) for call in message.get("tool_calls", ()))
        return (
            PER_MESSAGE
            + sum(self.text(part["text"]) if "text" in part else PER_MEDIUM for part in parts)
            + sum(map(self.text, labels))
            + sum(PER_CALL + self.text(call) for call in calls)
        )

    def system(self, text: str) -> int:
        return self.message({"role": "system", "content": text}) if text else 0

    def cut(self, text: str, most: int) -> str:
        if most <= 0:
            return ""
        return tokens.cut(text[: most * _CHARS_PER_TOKEN], most, self.tokenizer)
