"""A conversation that the demo has imported from Claude, with its title and its times."""

import io
import json

from agents.access.actor import Actor
from agents.transfer.importing import directing, foreground
from agents.transfer.options import Options

_TURNS = [
    ("human", "2025-04-12T09:30:00Z", "Что взять с собой на Байкал в мае?"),
    ("assistant", "2025-04-12T09:30:20Z", "Тёплую куртку и очки: на льду холодно и очень ярко."),
]
_CHAT = {
    "uuid": "3f0c9a52-7d1e-4b86-9c35-e2a41b7d6f08",
    "name": "Сборы на Байкал",
    "chat_messages": [
        {"uuid": f"m{number}", "sender": sender, "created_at": time, "text": text}
        for number, (sender, time, text) in enumerate(_TURNS, 1)
    ],
}


def load_chats(desk: Actor) -> None:
    body, options = json.dumps([_CHAT]).encode(), Options(subject_id="boris.primerov")
    job = directing.upload(
        desk,
        io.BytesIO(body),
        size=len(body),
        name="conversations.json",
        options=options,
        by_worker=False,
    )
    foreground.see_through(job)
    foreground.see_through(directing.start(desk, job.id, by_worker=False))
