"""Where a checkpoint stands in time. LangGraph's ids are UUIDs of version 6, which say so."""

import secrets
from uuid import UUID

from django.utils import timezone

_UNIX_EPOCH = 0x01B21DD213814000  # in a UUID's ticks of 100 ns since 1582
_FAR_FUTURE = 2**59  # leaves a checkpoint room for children


def now() -> int:
    return _UNIX_EPOCH + round(timezone.now().timestamp() * 1_000_000) * 10


def position_in(name: str) -> int | None:
    try:
        id = UUID(name)
    except ValueError:
        return None
    position = (id.int >> 80) << 12 | (id.int >> 64) & 0xFFF
    return position if id.version == 6 and position < _FAR_FUTURE else None


def name_for(position: int) -> str:
    time = (position >> 12) << 16 | 0x6000 | position & 0xFFF
    return str(UUID(int=time << 64 | 1 << 63 | secrets.randbits(62)))
