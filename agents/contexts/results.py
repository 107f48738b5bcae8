"""A tool's result that is too long for a context is kept whole as an artifact."""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import replace
from io import BytesIO
from uuid import UUID

from django.db import transaction

from agents.access import locks
from agents.access.actor import Actor
from agents.contexts.asking import Place
from agents.contexts.chat import Said
from agents.contexts.lines import Line
from agents.core import limits
from agents.core.errors import NotFound, Unavailable
from agents.core.ids import fingerprint
from agents.execution.artifacts import reading, uploading
from agents.execution.artifacts.uploading import Draft

NAME_PREFIX = "tool-result-"


def name_of(result: Said) -> str:
    """An erasure finds the artifact by this, or by `digest_of`."""
    return f"{NAME_PREFIX}{fingerprint(result.call_id).hex[:12]}.txt"


def digest_of(result: Said) -> str:
    return hashlib.sha256(result.text.encode()).hexdigest()


class SavedResults:
    """Saves long results as artifacts, and gives each excerpt the id of its artifact.

    Without `recheck` it only finds what is stored already. `recheck` runs under
    `locks.join_writers`, and raises if something was erased since the context was begun.
    """

    def __init__(
        self,
        actor: Actor,
        place: Place,
        recheck: Callable[[], None] | None = None,
        erased_words: Collection[str] = (),
    ) -> None:
        self.actor, self.place, self.recheck = actor, place, recheck
        self.erased_words = erased_words
        self._saves_left = limits.CONTEXT_NEW_ARTIFACTS

    def addressed(self, line: Line) -> Line:
        if line.artifact_id is None or line.whole is None:
            return line
        if line.whole.text.strip() in self.erased_words:
            return replace(line, artifact_id=None)
        content = line.whole.text.encode()
        draft = Draft(
            name=name_of(line.whole),
            size=len(content),
            sha256=digest_of(line.whole),
            subject=self.place.subject_name,
            thread=self.place.thread_name,
            media_type="text/plain",
            charset="utf-8",
        )
        return replace(line, artifact_id=self._find(draft) or self._store(draft, content))

    def _find(self, draft: Draft) -> UUID | None:
        same = reading.list_artifacts(
            self.actor,
            name=draft.name,
            sha256=draft.sha256,
            subject=draft.subject,
            thread=draft.thread,
        ).filter(subject__isnull=draft.subject is None)
        return same.values_list("id", flat=True).first()

    def _store(self, draft: Draft, content: bytes) -> UUID | None:
        if self.recheck is None or self._saves_left == 0:
            return None
        self._saves_left -= 1
        try:
            with (
                uploading.receive(self.actor, draft, BytesIO(content)) as received,
                transaction.atomic(),
            ):
                locks.join_writers(self.actor.workspace_id)
                locks.lock_names(fingerprint(self.actor.workspace_id, draft.sha256))
                self.recheck()
                return self._find(draft) or received.keep().id
        except (NotFound, Unavailable):
            # The thread is somebody else's, or the storage is down. The excerpt does without.
            self._saves_left = 0
            return None
