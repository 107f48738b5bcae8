"""Lays a history out in lanes, newest first, as a drawing for each row."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

MAX_LANES = 8  # Further branches share the last one.
_PITCH = 16  # in pixels, like the rest
_DOT_Y = 20
_BEND = 18


@dataclass(frozen=True)
class Line:
    """Straight down. `bottom` may be a percentage, since a row is as high as its text."""

    x: int
    top: int
    bottom: str
    is_live: bool


@dataclass(frozen=True)
class Drawing:
    x: int
    is_live: bool
    lines: list[Line]
    curves: list[str]  # SVG paths; only side branches bend
    y: int = _DOT_Y


@dataclass
class Lanes:
    """Each lane runs down to the checkpoint that it awaits. It carries over from page to page."""

    awaited: list[UUID | None] = field(default_factory=list)
    has_live: bool = False  # the first lane is the branch that the agent is on
    used: int = 1

    @property
    def width(self) -> int:
        return _x(self.used - 1) + _PITCH // 2

    def draw(self, id: UUID, parent: UUID | None) -> Drawing:
        arriving = [lane for lane, awaited in enumerate(self.awaited) if awaited == id]
        own = arriving[0] if arriving else self._free_lane()
        is_live = self._is_live(own)
        lines = [
            Line(_x(lane), 0, "100%", self._is_live(lane))
            for lane, awaited in enumerate(self.awaited)
            if awaited not in (None, id)
        ]
        if arriving:
            lines.append(Line(_x(own), 0, str(_DOT_Y), is_live))
        curves = [_curve(lane, 0, own, _DOT_Y) for lane in arriving[1:]]
        for lane in arriving:
            self.awaited[lane] = None

        # Side branches from one checkpoint share a lane, which keeps many retries narrow.
        if parent and parent in self.awaited[1:own]:
            curves.append(_curve(own, _DOT_Y, self.awaited.index(parent, 1), _DOT_Y + _BEND))
        elif parent:
            self.awaited[own] = parent
            lines.append(Line(_x(own), _DOT_Y, "100%", is_live))
        self.used = max(self.used, len(self.awaited))
        return Drawing(_x(own), is_live, lines, curves)

    def _is_live(self, lane: int) -> bool:
        return self.has_live and lane == 0

    def _free_lane(self) -> int:
        for lane, awaited in enumerate(self.awaited):
            if awaited is None and not self._is_live(lane):
                return lane
        if len(self.awaited) < MAX_LANES:
            self.awaited.append(None)
        return len(self.awaited) - 1


def as_text(awaited: Sequence[UUID | None]) -> str:
    return ".".join(id.hex if id else "" for id in awaited)


def from_text(text: str) -> list[UUID | None]:
    """Raises ValueError."""
    return [UUID(part) if part else None for part in text.split(".")[:MAX_LANES]] if text else []


def _x(lane: int) -> int:
    return lane * _PITCH + _PITCH // 2


def _curve(from_lane: int, top: int, to_lane: int, bottom: int) -> str:
    start, end, middle = _x(from_lane), _x(to_lane), (top + bottom) // 2
    return f"M{start} {top}C{start} {middle} {end} {middle} {end} {bottom}"
