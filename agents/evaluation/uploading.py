"""A suite that arrives as a request's body. A run keeps its scenarios, and never the file."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Lock

from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.access.roles import Right
from agents.core import limits
from agents.core.errors import TooLarge, Unavailable
from agents.evaluation.suite import Suite
from agents.evaluation.suites.files import open_suite
from agents.execution.artifacts.storage import Readable
from agents.execution.artifacts.uploading import arriving

_UNNAMED = "upload"
_reading = Lock()  # A small file can unpack to hundreds of megabytes, so they take turns.


@dataclass(frozen=True)
class Received:
    path: Path
    name: str
    sha256: str

    def as_suite(self) -> Suite:
        return open_suite(self.path, self.name)


@contextmanager
def receive(actor: Actor, body: Readable, *, size: int, name: str) -> Iterator[Received]:
    """The file lasts as long as the block, so start the run inside it."""
    actor.require(Right.OPERATE)
    if size > limits.EVALUATION_UPLOAD_BYTES:
        detail = _("A suite may be %(limit)s bytes at most. Compress it, or use the command line.")
        raise TooLarge(detail % {"limit": f"{limits.EVALUATION_UPLOAD_BYTES:,}"})
    sha256 = hashlib.sha256()
    with NamedTemporaryFile(prefix="memoryadmin-suite-") as file:
        try:
            for block in arriving(body, size):
                sha256.update(block)
                file.write(block)
            file.flush()
        except OSError:
            detail = _("The server has no room for the upload. Try again later.")
            raise Unavailable(detail, code="storage_unavailable") from None
        with _reading:
            yield Received(Path(file.name), name or _UNNAMED, sha256.hexdigest())
