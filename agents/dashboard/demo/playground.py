"""An earlier thread of the playground's own subject, so that its history and knowledge show."""

from agents.access.actor import Actor
from agents.consolidation.job import consolidate
from agents.dashboard.playground import chatting
from agents.dashboard.playground.forms import SUBJECT, WINDOW


def load_playground(desk: Actor) -> None:
    text = "I'm vegetarian. I visited Sintra yesterday."
    thread = chatting.begin(desk, subject=SUBJECT, scope="", text=text, token="demo")
    chatting.answer(desk, thread.id, WINDOW)
    consolidate(desk.workspace_id, thread.id)
