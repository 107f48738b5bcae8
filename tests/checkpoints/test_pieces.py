"""The piece format, on seeded random values."""

from collections import Counter
from random import Random
from uuid import UUID

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.serde.types import _DeltaSnapshot
from memoryadmin_client.langgraph import StrictSerializer, _pieces

from agents.checkpoints import lists
from agents.checkpoints.folding import length
from agents.checkpoints.packing import pack, unpack
from agents.checkpoints.shelf import Shelf
from tests.memory.seeds import seeds

# The client takes these for objects and the server for numbers, so they alone are cut differently.
HUGE_NUMBERS = StrictSerializer().dumps_typed([2**64, -(7**200)] * 20)[1]

pytestmark = pytest.mark.parametrize("seed", seeds(10))


def text(random):
    size = random.choice([0, 1, 15, 16, 17, 30, 31, 32, 61, 62, 63, 64, 65, 1_020, 1_025])
    return "".join(random.choices(random.choice(["ab", "яz\x00", "😀"]), k=size))


def scalar(random):
    odd = ["\ud83d", text(random) + "\udc00", UUID(int=random.getrandbits(128))]
    usual = [None, True, random.randrange(-300, 70_000), random.random(), text(random).encode()]
    return random.choice([text(random)] * 4 + usual + [random.choice(odd)])


def value(random, depth=3):
    kind = random.choice(["scalar", "list", "list", "dict", "message", "numbers", "snapshot"])
    if not depth or kind == "scalar":
        return scalar(random)
    if kind == "list":
        size = random.choice([0, 1, 8, 9, 70, 300])
        return [value(random, depth - 1 if size < 10 else 0) for _ in range(size)]
    if kind == "dict":
        keys = [random.choice([text(random), random.randrange(9)]) for _ in range(4)]
        return {key: value(random, depth - 1) for key in keys}
    if kind == "message":
        return AIMessage(text(random), additional_kwargs={"more": value(random, depth - 1)})
    if kind == "snapshot":
        return _DeltaSnapshot(value(random, depth - 1))
    return [random.random() for _ in range(random.choice([5, 200]))]


def payloads(seed):
    random = Random(seed)
    return [StrictSerializer().dumps_typed([value(random)])[1] for _ in range(10)]


def new_shelf():
    """It is never stored, so it needs no thread and no database."""
    return Shelf(UUID(int=0))


def test_the_server_joins_what_it_cut_byte_for_byte(seed):
    for data in [*payloads(seed), HUGE_NUMBERS]:
        shelf = new_shelf()
        folded = unpack(pack(shelf.fold(unpack(data))))

        assert pack(shelf.expand(folded)) == data


def test_the_client_joins_what_it_cut_byte_for_byte(seed):
    writer, reader = _pieces.Pieces(), _pieces.Pieces()
    for data in [*payloads(seed), HUGE_NUMBERS]:
        folded = _pieces.pack(writer.fold(data))
        for body in writer.bodies.values():
            reader.add(body)

        assert _pieces.pack(reader.unfold(folded)) == data


def test_the_client_and_the_server_cut_alike(seed):
    for data in payloads(seed):
        pieces, shelf = _pieces.Pieces(), new_shelf()

        assert _pieces.pack(pieces.fold(data)) == pack(shelf.fold(unpack(data)))
        assert pieces.bodies == shelf.bodies


def items(random, count):
    """With repeats, and some long enough to be pieces."""
    numbers = (random.randrange(random.choice([3, 10**6])) for _ in range(count))
    return [f"{number} " * (1 + number % 2 * 40) for number in numbers]


def entries(shelf, plain):
    return lists.entries_of(shelf, shelf.fold(plain))


def test_a_stretch_is_the_slice_of_the_plain_list(seed):
    random, shelf = Random(seed), new_shelf()
    plain = items(random, random.choice([0, 8, 9, 100, 1_000]))
    folded = entries(shelf, plain)

    assert length(folded) == len(plain)
    for _ in range(20):
        start, stop = sorted(random.randrange(len(plain) + 3) for _ in range(2))
        assert shelf.expand(lists.stretch(shelf, folded, start, stop)) == plain[start:stop]


def test_changes_are_what_only_one_of_the_plain_lists_has(seed):
    random, shelf = Random(seed), new_shelf()
    before = items(random, random.choice([0, 8, 100, 1_000]))
    after = list(before)
    for _ in range(random.randint(1, 4)):
        at = random.randint(0, len(after))
        after[at : at + random.choice([0, 1, 50])] = items(random, random.choice([0, 1, 30]))

    found = lists.changes(shelf, entries(shelf, before), entries(shelf, after))

    for placed, own, other in [(found.added, after, before), (found.removed, before, after)]:
        assert [shelf.expand(item) for _, item in placed] == [own[at] for at, _ in placed]
        assert Counter(own[at] for at, _ in placed) == Counter(own) - Counter(other)


def test_what_is_appended_is_reported_at_the_end_even_if_it_repeats(seed):
    random, shelf = Random(seed), new_shelf()
    plain = [random.choice(["Yes", "No", "Maybe " * 20]) for _ in range(150)]

    for size in range(len(plain)):
        found = lists.changes(
            shelf, entries(shelf, plain[:size]), entries(shelf, plain[: size + 1])
        )
        assert ([at for at, _ in found.added], found.removed) == ([size], [])


def test_a_long_list_that_slides_along_makes_few_new_pieces(seed):
    random, shelf = Random(seed), new_shelf()
    plain = [f"{random.random()} " * 5 for _ in range(1_001)]
    shelf.fold(plain[:-1])
    known = len(shelf.bodies)

    root = shelf.fold(plain[1:])

    assert len(shelf.bodies) - known < 20
    assert len(lists.entries_of(shelf, root)) < 100
