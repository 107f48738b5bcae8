"""Ann's item, as the store's tests look at it."""

import json

ANN = ("users", "ann")


def read(store, key="k", namespace=ANN, **options):
    item = store.get(namespace, key, **options)
    return item and item.value


def record(api, key="k", **query):
    """The newest record of the item that is not a challenger."""
    found = api.get("memories/", **{"status": "all"} | query)["results"]
    own = [m for m in found if m["store_item"] and m["store_item"]["key"] == key]
    challengers = {
        dispute["challenger"]["id"]
        for dispute in api.get("disputes/", status="all")["results"]
        if dispute["challenger"]
    }
    return next(memory for memory in own if memory["id"] not in challengers)


def decide(operator, decision):
    (dispute,) = operator.disputes()
    return operator.post(f"disputes/{dispute['id']}/resolve/", decision=decision)


def exactly(value):
    """Equal only if the order of keys and the type of every number are."""
    return json.dumps(value)
