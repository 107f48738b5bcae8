"""Saying things that are then consolidated."""

from tests.cast import run_jobs


def tell(api, text, **options):
    api.say(text, consolidate=True, **options)
    run_jobs()


def tell_all(api, *texts, **options):
    """A month apart, each in a thread of its own."""
    for month, text in enumerate(texts, start=1):
        tell(api, text, thread=f"t{month}", at=f"2026-{month:02}-01", **options)


def send(api, *texts, thread="t1", subject="ann", **body):
    messages = [{"id": f"m{n}", "role": "user", "content": t} for n, t in enumerate(texts, start=1)]
    return api.post("messages/", thread_id=thread, subject_id=subject, messages=messages, **body)


def runs(api, **query):
    return api.get("consolidations/", **query)["results"]


def decisions(api, run=None):
    run = run or runs(api)[0]
    return api.get(f"consolidations/{run['id']}/decisions/", limit=1_000)["results"]
