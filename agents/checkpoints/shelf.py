"""One thread's pieces, for the length of one use case."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from uuid import UUID

from agents.checkpoints import folding, sql
from agents.checkpoints.models import Piece
from agents.checkpoints.packing import (
    Malformed,
    Node,
    Ref,
    Splice,
    Tagged,
    children,
    digest_of,
    digests_in,
    pack,
    unpack,
)
from agents.core import limits, prepared
from agents.core.errors import Conflict, FieldError, Invalid, TooLarge
from agents.threads.models import Message

_NODE_BYTES = 16  # A value counts for more than its one byte, as it would in memory.
_MISSING_NAMED = 10_000


class Measure(NamedTuple):
    depth: int
    size: int
    items: int | None = None  # if it is a list


class Reach(NamedTuple):
    """Some values, and the digests of the pieces that they name."""

    roots: list[Node]
    new: list[bytes]
    stored: set[bytes]  # as the caller believes; `Shelf.check` makes sure


class MissingPieces(Conflict):
    """`errors` has their digests in hex, so that a client can send them and try again."""

    code = "missing_pieces"

    def __init__(self, digests: set[bytes]) -> None:
        super().__init__("The thread was pruned or partly erased meanwhile. Read it again.")
        named = sorted(digests)[:_MISSING_NAMED]
        self.errors = [FieldError("pieces", digest.hex()) for digest in named]


class Shelf:
    """Reads pieces in batches and remembers them. New ones wait here until `store`."""

    def __init__(self, thread_id: UUID) -> None:
        self.thread_id = thread_id
        self.bodies: dict[bytes, bytes] = {}
        self._nodes: dict[bytes, Node] = {}
        self._measures: dict[bytes, Measure] = {}
        self._new: set[bytes] = set()
        self._lenders: dict[bytes, UUID] = {}

    # Reading

    def load(self, digests: Iterable[bytes]) -> None:
        if wanted := {digest for digest in digests if digest not in self.bodies}:
            self.bodies |= sql.bodies_of(self.thread_id, wanted)
            if missing := {digest for digest in wanted if digest not in self.bodies}:
                raise MissingPieces(missing)

    def load_all(self, node: Node) -> set[bytes]:
        """Load everything under a node, in one query for each level. Gives those digests."""
        reached: set[bytes] = set()
        level = digests_in(node)
        while level:
            self.load(level)
            reached |= level
            level = digests_in([self.node(digest) for digest in level]) - reached
        return reached

    def node(self, digest: bytes) -> Node:
        if digest not in self._nodes:
            self.load([digest])
            self._nodes[digest] = unpack(self.bodies[digest])
        return self._nodes[digest]

    def open(self, node: Node) -> Node:
        """The node itself, if a ref stands for it. What it holds may still be refs."""
        while isinstance(node, Ref):
            node = self.node(node.digest)
        return node

    def run(self, splice: Splice) -> list[Node]:
        entries: list[Node] = self.node(splice.digest)
        return entries

    def expand(self, node: Node) -> Node:
        """The whole value, with no refs left."""
        self.load_all(node)
        return self._expanded(node)

    def _expanded(self, node: Node) -> Node:
        node = self.open(node)
        if isinstance(node, list):
            items = []
            for entry in node:
                if isinstance(entry, Splice):
                    items += self._expanded(self.run(entry))
                else:
                    items.append(self._expanded(entry))
            return items
        if isinstance(node, dict):
            return {key: self._expanded(item) for key, item in node.items()}
        if isinstance(node, Tagged):
            return Tagged(node.code, self._expanded(node.content))
        return node

    # Writing

    def keep(self, body: bytes) -> bytes:
        digest = digest_of(body)
        self.bodies[digest] = body
        self._new.add(digest)
        return digest

    def fold(self, value: Node) -> Node:
        return folding.fold(value, self.keep)

    def unstored(self) -> list[bytes]:
        return [self.bodies[digest] for digest in self._new]

    def reach(self, roots: list[Node]) -> Reach:
        """Follows the values through the new pieces, as far as the stored ones."""
        new: list[bytes] = []
        seen: set[bytes] = set()
        level = digests_in(roots)
        while level:
            seen |= level
            fresh = level & self._new
            new += fresh
            level = digests_in([self.node(digest) for digest in fresh]) - seen
        return Reach(roots, new, seen - self._new)

    def note_measures(self, rows: list[Any]) -> None:
        self._measures |= {digest: Measure(*measure) for digest, *measure in rows}

    def check(self, reach: Reach) -> None:
        """Refuse values that are incomplete or past a limit."""
        if unmeasured := reach.stored - self._measures.keys():
            self.note_measures(sql.measures_of(self.thread_id, unmeasured))
            if missing := unmeasured - self._measures.keys():
                raise MissingPieces(missing)
        for root in reach.roots:
            self._measure(root, limits.STATE_DEPTH)

    def lend(self, message: Message) -> None:
        """Has the piece with this message's text point to the message, and hold no copy."""
        if message.text and (digest := digest_of(pack(message.text))) in self.bodies:
            self._lenders[digest] = message.id

    def storing(self, checked: Reach) -> list[prepared.Change]:
        rows = []
        for digest in {*checked.new, *self._lenders}:
            lender = self._lenders.get(digest)
            body = self.bodies[digest]
            measure = self._measures.get(digest) or Measure(1, len(body) + _NODE_BYTES)
            rows.append(sql.PieceRow(digest, None if lender else body, lender, *measure))
        return [sql.storing_pieces(self.thread_id, rows)] if rows else []

    def store(self, roots: list[Node]) -> None:
        """Write the new pieces that these values need, and no others."""
        self.check(reach := self.reach(roots))
        prepared.apply(*self.storing(reach))

    def drop_all_but(self, roots: list[Node]) -> None:
        """Delete the pieces that no value needs any more."""
        needed = self.load_all(roots)
        pieces = Piece.objects.filter(thread_id=self.thread_id)
        unneeded = [d for d in pieces.values_list("digest", flat=True) if d not in needed]
        pieces.filter(digest__in=unneeded).delete()

    def _measure_piece(self, digest: bytes, room: int) -> Measure:
        node = self.node(digest)
        depth, size, _ = self._measure(node, room)
        items = folding.length(node) if isinstance(node, list) else None
        return Measure(depth, size + len(self.bodies[digest]), items)

    def _measure(self, node: Node, room: int, *, in_list: bool = False) -> Measure:
        if room < 1:
            raise _too_deep()
        if isinstance(node, Ref | Splice):
            if node.digest not in self._measures:
                self._measures[node.digest] = self._measure_piece(node.digest, room - 1)
            depth, size, items = self._measures[node.digest]
            if isinstance(node, Splice) and not (in_list and node.count == items):
                raise Malformed
        else:
            depth, size = 0, _NODE_BYTES
            for child in children(node):
                inner = self._measure(child, room - 1, in_list=isinstance(node, list))
                depth, size = max(depth, inner.depth), size + inner.size
        if depth >= room:
            raise _too_deep()
        if size > limits.STATE_BYTES:
            raise TooLarge(f"A state may be {limits.STATE_BYTES:,} bytes at most.")
        return Measure(depth + 1, size)


def _too_deep() -> Invalid:
    return Invalid(f"A state may nest {limits.STATE_DEPTH} levels deep at most.")
