"""Random operations give what InMemoryStore gives. docs/store.md lists what `Reference` changes."""

from random import Random

import pytest
from langgraph.store.base import GetOp, Item, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore, _compare_values

from tests.integrations.items import exactly
from tests.memory.seeds import seeds

BATCHES = 30
LABELS = [
    "users",
    "memories",
    "ann-lee",
    "ann_lee",
    "%",
    "Ann",
    "ann",
    "é",
    "я",
    "a b",
    "*",
    '{,"}',
]
KEYS = ["k", "K", "", "a.b", "ключ"]
FIELDS = ["n", "tag", "nested", "0", "a.b", "%s"]
NUMBERS = [0, 1, 1.0, True, False, 2, 9, 10, 100, -0.0, 2.5, 1e16, 1e-7, "10", " 9.5"]
SCALARS = [*NUMBERS, None, "", "tea", "Tea", "чай 🍵", "a\nb", 2**70]


class Reference(InMemoryStore):
    def batch(self, ops):
        # It keeps every namespace that was ever named, even by a read, and orders by that.
        results = [self._read(op) for op in ops]
        last = {(op.namespace, op.key): op for op in ops if isinstance(op, PutOp)}
        for op in last.values():
            if op.value is not None or op.namespace in self._data:
                super().batch([op])
        return results

    def _read(self, op):
        if isinstance(op, PutOp):
            return None
        view = InMemoryStore()
        for namespace, items in self._data.items():
            if comparable := {k: item for k, item in items.items() if _can_compare(item, op)}:
                view._data[namespace] = comparable
        return view.batch([op])[0]


def _can_compare(item, op):
    """It raises where an ordering meets a field that is no number. Such an item does not match."""
    try:
        for name, wanted in (getattr(op, "filter", None) or {}).items():
            _compare_values(item.value.get(name), wanted)
    except (TypeError, ValueError):
        return False
    return True


class Operations:
    def __init__(self, seed):
        self.random = random = Random(seed)
        labels = random.sample(LABELS, 4)
        self.labels, self.fields, self.values = labels, random.sample(FIELDS, 3), [{}]
        self.namespaces = [tuple(random.choices(labels, k=random.randint(1, 4))) for _ in range(6)]

    def batch(self):
        kinds = [self.put, self.delete, self.get, self.search, self.listing]
        chosen = self.random.choices(kinds, [4, 1, 2, 6, 2], k=self.random.choice([1, 3, 12]))
        return [make() for make in chosen]

    def name(self):
        return self.random.choice(self.namespaces), self.random.choice(KEYS)

    def put(self):
        self.values.append(self.object(depth=2))
        return PutOp(*self.name(), self.values[-1], index=self.random.choice([None, False, ["n"]]))

    def delete(self):
        return PutOp(*self.name(), None)

    def get(self):
        return GetOp(*self.name())

    def search(self):
        random = self.random
        like = random.choice(self.values)
        fields = random.sample(self.fields, random.choice([0, 1, 1, 1, 2]))
        wanted = {name: self.condition(like.get(name)) for name in fields}
        prefix = random.choice(self.namespaces)[: random.choice([0, 0, 1, 2, 4])]
        return SearchOp(prefix, wanted, **self.window())

    def listing(self):
        random = self.random
        conditions = [
            MatchCondition(kind, tuple(random.choices([*self.labels, "*"], k=random.randint(0, 2))))
            for kind in random.choices(["prefix", "suffix"], k=random.randint(0, 2))
        ]
        depth = random.choice([None, None, 0, 1, 2, 99])
        return ListNamespacesOp(tuple(conditions), depth, **self.window())

    def window(self):
        limit = self.random.choice([0, 2, 10, 10, 10, 10**6])
        return {"limit": limit, "offset": self.random.choice([0, 0, 0, 1, 3])}

    def condition(self, like):
        random = self.random
        kind = random.choice(["same", "other", "$eq", "$ne", "range", "within"])
        if kind == "range":
            names = random.sample(["$gt", "$gte", "$lt", "$lte"], random.randint(1, 2))
            return {name: random.choice(NUMBERS) for name in names}
        if kind == "within" and isinstance(like, dict):
            return {k: self.condition(v) for k, v in like.items() if random.random() < 0.7}
        if kind == "within" and isinstance(like, list):
            return [self.condition(inner) for inner in like]
        operand = self.value(depth=1) if kind == "other" or random.random() < 0.3 else like
        return {kind: operand} if kind.startswith("$") else operand

    def object(self, depth):
        fields = self.random.sample(self.fields, self.random.choice([0, 1, 2, 3, 3]))
        return {name: self.value(depth) for name in fields}

    def value(self, depth):
        kind = self.random.random() if depth else 1
        if kind < 0.15:
            return [self.value(depth - 1) for _ in range(self.random.randint(0, 2))]
        return self.object(depth - 1) if kind < 0.3 else self.random.choice(SCALARS)


def plain(result):
    if isinstance(result, Item):
        return result.namespace, result.key, exactly(result.value), getattr(result, "score", None)
    return [plain(inner) for inner in result] if isinstance(result, list) else result


@pytest.mark.parametrize("seed", seeds(1))
def test_random_operations_give_what_the_in_memory_store_gives(store, seed):
    reference, operations = Reference(), Operations(seed)

    for _ in range(BATCHES):
        batch = operations.batch()
        results = zip(batch, store.batch(batch), reference.batch(batch), strict=True)
        for op, ours, theirs in results:
            assert plain(ours) == plain(theirs), op

    assert plain(store.search((), limit=100)) == plain(reference.search((), limit=100)) != []
