"""What the OpenAI-compatible endpoints, for embeddings and for chat, have in common."""

from datetime import timedelta
from typing import TypeVar

import httpx
import msgspec

from agents.core import outbound
from agents.inference.errors import InferenceFailed, Trouble

T = TypeVar("T")

REFUSALS = (400, 413, 422)
_BY_STATUS = {
    **dict.fromkeys((*REFUSALS, 404, 405), Trouble.WRONG_ADDRESS),
    401: Trouble.KEY_REFUSED,
    402: Trouble.NO_QUOTA,
    403: Trouble.KEY_REFUSED,
    429: Trouble.RATE_LIMITED,
}
_BY_FAILURE = {
    outbound.Failure.TIMEOUT: Trouble.TIMEOUT,
    outbound.Failure.REDIRECT: Trouble.WRONG_ADDRESS,
    outbound.Failure.TOO_LARGE: Trouble.BAD_ANSWER,
}


class Route:
    def __init__(self, base: httpx.URL, path: str, key: str, answer_bytes: int) -> None:
        """`base` may end with `path` already."""
        self.url = str(base.copy_with(path=base.path.rstrip("/").removesuffix(path) + path))
        self._answer_bytes = answer_bytes
        self._headers = {"Content-Type": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"

    def post(self, body: object, time: timedelta) -> outbound.Answer:
        request = outbound.ConfiguredRequest(
            "POST",
            self.url,
            self._headers,
            msgspec.json.encode(body),
            time=time,
            answer_bytes=self._answer_bytes,
        )
        answer = outbound.send(request)
        if isinstance(answer, outbound.Failure):
            raise InferenceFailed(_BY_FAILURE.get(answer, Trouble.UNREACHABLE))
        return answer


def decode(answer: outbound.Answer, shape: type[T]) -> T:
    if answer.status != 200:
        reason = _BY_STATUS.get(answer.status, Trouble.SERVER_ERROR)
        if answer.status == 429 and b"insufficient_quota" in answer.body:
            reason = Trouble.NO_QUOTA
        raise InferenceFailed(reason, f"HTTP {answer.status}", retry_after=answer.retry_after)
    try:
        return msgspec.json.decode(answer.body, type=shape)
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise InferenceFailed(Trouble.BAD_ANSWER) from None
