def tuples(saver, thread="t1"):
    """Everything that a saver gives of a thread, in every namespace."""
    found = saver.list({"configurable": {"thread_id": thread}})
    return sorted(found, key=lambda each: each.checkpoint["id"])


def outcomes(job, thing):
    counts = job.counts.get(thing, {})
    assert counts.get("found", 0) == sum(n for name, n in counts.items() if name != "found")
    return {name: count for name, count in counts.items() if name != "found"}


def codes(notes):
    """Of an import's remarks, or of a list of notes."""
    rows = notes if isinstance(notes, list) else notes.remarks.all()
    return {row.code for row in rows}
