"""Short ways to fill a history and to ask it."""


def texts(api, query, **body):
    return [hit["text"] for hit in api.search(query, **body)]


def talk(api, *turns, thread="t1", at=None, subject="ann"):
    """The user and the assistant in turn. A turn may be `(name, text)`."""
    messages = [
        {"role": ("user", "assistant")[n % 2], "name": name, "content": text, "created_at": at}
        for n, (name, text) in enumerate(t if isinstance(t, tuple) else (None, t) for t in turns)
    ]
    api.post(
        "messages/", thread_id=thread, subject_id=subject, messages=messages, consolidate=False
    )
