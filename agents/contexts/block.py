"""A fenced section that takes items for as long as they fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agents.contexts.entries import Entry
from agents.contexts.fence import Fence
from agents.contexts.meter import Meter
from agents.contexts.vocabulary import Reason


@dataclass(frozen=True)
class Item:
    line: str
    entry: Entry | None = None
    beside: Sequence[Entry] = ()  # other records that the line shows, such as a rival
    fuller: "Item | None" = None  # It takes this one's place if there is room.


@dataclass
class Block:
    fence: Fence
    meter: Meter
    items: list[Item] = field(default_factory=list)
    dropped: list[Entry] = field(default_factory=list)
    otherwise: str = ""  # what it says if it has no items
    _estimate: int = 0

    @property
    def text(self) -> str:
        return self.fence.around([item.line for item in self.items]) or self.otherwise

    @property
    def tokens(self) -> int:
        return self.meter.system(self.text)

    @property
    def included(self) -> list[Entry]:
        own = [self._entry(item, item.entry) for item in self.items if item.entry]
        return own + [entry for item in self.items for entry in item.beside]

    def add(self, item: Item, room: int | None = None) -> bool:
        """Goes by the sum of the lines' counts. `settle` then counts the text itself."""
        before = self._estimate or self.meter.system(self.fence.around([""]))
        after = before + self._cost(item)
        if room is not None and after > room:
            self.drop(item, Reason.BUDGET)
            return False
        self.items.append(item)
        self._estimate = after
        return True

    def fill_out(self, room: int) -> None:
        """Gives each item in its fuller form, the first ones first, while that fits."""
        for place, item in enumerate(self.items):
            if item.fuller:
                self.items[place] = item.fuller
                if self.tokens > room:
                    self.items[place] = item
                else:
                    self._estimate += self._cost(item.fuller) - self._cost(item)

    def drop(self, item: Item, reason: str) -> None:
        if item.entry:
            self.dropped.append(self._entry(item, item.entry).left_out(reason))

    def settle(self, room: int, *, keep: int = 0) -> None:
        while len(self.items) > keep and self.tokens > room:
            self.drop(self.items.pop(), Reason.BUDGET)

    def _cost(self, item: Item) -> int:
        return self.meter.text(f"{item.line}\n")

    def _entry(self, item: Item, entry: Entry) -> Entry:
        return replace(entry, tokens=self._cost(item))
