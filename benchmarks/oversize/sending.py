"""Sends a case as it is, even if the server answers before it has read the body."""

import http.client
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import httpx

from benchmarks.oversize.cases import Case

_PATIENCE_SECONDS = 900
_CHUNK_BYTES = 64 * 1024


@dataclass(frozen=True)
class Answer:
    status: int  # 0 if there was none
    text: str
    seconds: float


class Caller:
    """Has a key and is signed in, so that no request is refused for who sends it."""

    def __init__(self, key: str, signin_url: str) -> None:
        self._address = urlsplit(signin_url).netloc
        with httpx.Client(trust_env=False, timeout=_PATIENCE_SECONDS) as browser:
            browser.get(signin_url)
            browser.post(signin_url, headers={"X-CSRFToken": browser.cookies["memoryadmin_csrf"]})
            self._headers = {
                "Accept": "application/json, text/event-stream",
                "Authorization": f"Bearer {key}",
                "Content-Type": "application/json",
                "Cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items()),
                "X-CSRFToken": browser.cookies["memoryadmin_csrf"],
            }

    def send(self, case: Case, body: bytes) -> Answer:
        headers = {**self._headers, **case.headers}
        if case.declared:
            headers["Content-Length"] = str(case.declared)
        chunks = (body[at : at + _CHUNK_BYTES] for at in range(0, len(body), _CHUNK_BYTES))
        began = time.perf_counter()
        with closing(http.client.HTTPConnection(self._address, timeout=_PATIENCE_SECONDS)) as line:
            with suppress(ConnectionError):
                line.request(case.method, case.path, chunks if case.is_chunked else body, headers)
            try:
                response = line.getresponse()
                status, text = response.status, response.read().decode(errors="replace")
            except (OSError, http.client.HTTPException) as error:
                status, text = 0, repr(error)
        return Answer(status, text, time.perf_counter() - began)
