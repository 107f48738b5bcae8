"""`Idempotency-Key`: a repeated request gets the first answer and does nothing again."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction

from agents.access import locks
from agents.access.actor import Actor
from agents.access.models import Replay
from agents.access.secrets import seal
from agents.core import limits
from agents.core.errors import Erased, Invalid, Mismatch
from agents.core.ids import keyed_hash

HEADER = "Idempotency-Key"
_UUID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes
    replayed: bool = False


@transaction.atomic
def once(actor: Actor, key: str, request: object, act: Callable[[], Answer]) -> Answer:
    """Run `act` unless this key has run. The act and its stored answer commit together.

    A refusal is not stored, since it changed nothing.
    """
    request_hash = keyed_hash("request", request)  # Now, since the act may change its input.
    if stored := _stored(actor, key, request_hash):
        return stored
    answer = act()
    Replay.objects.create(
        id=_id_of(actor, key),
        workspace_id=actor.workspace_id,
        request_hash=request_hash,
        status=answer.status,
        sealed_body=seal("replay", key).encrypt(answer.body),  # It can hold new keys and links.
        mentions=list({UUID(found.decode()) for found in _UUID.findall(answer.body)}),
    )
    return answer


@transaction.atomic
def look_up(actor: Actor, key: str, request: object) -> Answer | None:
    """The answer that `once` would replay, for a caller that has slow work to do before it."""
    return _stored(actor, key, keyed_hash("request", request))


def _stored(actor: Actor, key: str, request_hash: UUID) -> Answer | None:
    if not 0 < len(key) <= limits.IDEMPOTENCY_KEY_CHARS:
        detail = f"{HEADER} has 1 to {limits.IDEMPOTENCY_KEY_CHARS} characters."
        raise Invalid(detail, field=HEADER)
    replay_id = _id_of(actor, key)
    locks.lock_replay(replay_id)
    if (stored := Replay.objects.filter(id=replay_id).first()) is None:
        return None
    if stored.request_hash != request_hash:
        detail = f"This {HEADER} was already used for a different request."
        raise Mismatch(detail, field=HEADER)
    if stored.sealed_body is None:
        raise Erased("This request was carried out, and what it concerned was since erased.")
    body = seal("replay", key).decrypt(bytes(stored.sealed_body))
    return Answer(stored.status, body, replayed=True)


def _id_of(actor: Actor, key: str) -> UUID:
    return keyed_hash("replay", actor.party.id, key)


def forget_answers(workspace_id: UUID, ids: Iterable[UUID]) -> int:
    """Drop the stored answers that mention these objects. Their keys still block a repeat."""
    replays = Replay.objects.filter(workspace_id=workspace_id, mentions__overlap=list(ids))
    return replays.update(sealed_body=None, mentions=[])
