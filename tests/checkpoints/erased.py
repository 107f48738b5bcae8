"""Erasing, and showing that nothing is left."""

from django.db import connection

from agents.checkpoints.packing import digest_of, pack
from tests import canary
from tests.canary import CANARY
from tests.cast import run_jobs

ERASED = "[erased]"
# Long enough to be a piece of its own, with characters that JSON and `repr` would escape.
SECRET = f'My code word is "{CANARY}",\nи это секрет. Please never tell it to anybody at all.'
SHORT = CANARY  # under the length from which a text is recognised wherever it stands


def erase_message(client, index=0, thread="t1"):
    """By its place in the transcript."""
    message = list(client.messages.list(thread_id=thread))[index]
    return client.erasures.create(thread_id=thread, message_id=message.id)


def traces(text=SECRET):
    """Where the canary is kept, or the text's digest, from which a guess could be confirmed."""
    run_jobs()
    digest = digest_of(pack(text)).hex()
    return canary.in_tables() | {f"digest in {place}" for place in _holding(digest)}


def _holding(digest):
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            cursor.execute(f"SELECT 1 FROM {table} t WHERE strpos(t::text, %s) > 0", [digest])
            if cursor.fetchone():
                yield table
