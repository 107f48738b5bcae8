"""An old conversation for the demo, archived."""

from datetime import timedelta

from django.utils import timezone

from agents.access.actor import Actor
from agents.archives.archiving import archive_thread
from agents.threads.writing import NewMessage, store_messages

_FERRY = [
    ("user", "Is there a night ferry from Plymouth to Roscoff in March?"),
    ("assistant", "Yes, on most nights. It leaves at 22:00 and arrives at 08:00."),
    ("user", "How much is a cabin for one?"),
    ("assistant", "An inside cabin is about £60 on top of the ticket. Shall I book one?"),
    ("user", "Not yet, thanks."),
]


def load_archives(agent: Actor, desk: Actor) -> None:
    said_at = timezone.now() - timedelta(days=400)
    messages = [NewMessage(role=role, content=text, created_at=said_at) for role, text in _FERRY]
    stored = store_messages(
        agent, thread="night-ferry", subject="alice.sample", messages=messages, consolidate=False
    )
    if stored.thread:
        archive_thread(desk, stored.thread.id)
