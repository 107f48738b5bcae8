"""Archiving as tests do it, and looking at the tables."""

from django.db import connection

from agents.archives.models import Archive
from agents.jobs import runner
from agents.jobs.models import Job, Status
from tests.cast import run_jobs

TABLES = ["threads_message", "checkpoints_checkpoint", "checkpoints_write", "checkpoints_piece"]


def thread_of(api, name="t1"):
    (thread,) = api.get("threads/", thread_id=name)["results"]
    return thread


def archive(operator, name="t1"):
    """Until its rows have moved."""
    run_jobs()
    thread = operator.post(f"threads/{thread_of(operator, name)['id']}/archive/")
    run_jobs()
    assert Archive.objects.filter(thread=thread["id"]).exists()
    return thread


def restore(api, name="t1"):
    return api.post(f"threads/{thread_of(api, name)['id']}/restore/")


def archived_names(api):
    return sorted(thread["thread_id"] for thread in api.get("threads/", archived=True)["results"])


def talk(api, *texts, thread="t1", subject="ann"):
    """The user and the assistant take turns. The ids are m0, m1, …."""
    messages = [
        {"id": f"m{n}", "role": ["user", "assistant"][n % 2], "content": text}
        for n, text in enumerate(texts)
    ]
    body = {"thread_id": thread, "subject_id": subject, "consolidate": False}
    return api.post("messages/", messages=messages, **body)["messages"]


def rows():
    """Every column of every row that an archive may take, as PostgreSQL prints it."""
    with connection.cursor() as cursor:
        return {
            table: sorted(cursor.execute(f"SELECT t::text FROM {table} t").fetchall())
            for table in TABLES
        }


def tidy():
    runner.tidy()
    run_jobs()
    assert not Job.objects.exclude(status=Status.SUCCEEDED).exists()
