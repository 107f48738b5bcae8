def note(client, text, **options):
    """Add a memory in these very words, for Ann unless an id is given, and give its id."""
    if not any(name.endswith("_id") for name in options):
        options["user_id"] = "ann"
    [added] = client.add(text, infer=False, **options)["results"]
    return added["id"]


def texts(client, filters=None, **options):
    found = client.get_all(filters=filters or {"user_id": "ann"}, **options)["results"]
    return sorted(memory["memory"] for memory in found)


def found(client, query, filters=None, **options):
    results = client.search(query, filters=filters or {"user_id": "ann"}, **options)["results"]
    return [memory["memory"] for memory in results]
