"""Privacy choices for the demo: a conversation off the record, and an excluded topic."""

from datetime import timedelta

from django.utils import timezone

from agents.access.actor import Actor
from agents.access.models import Subject
from agents.consolidation.privacy.choosing import change_choices
from agents.consolidation.vocabulary import Topic
from agents.threads.writing import NewMessage, store_messages

_SURPRISE = [
    ("user", "I'm planning a surprise weekend in Seville for my sister. Which trains go there?"),
    ("assistant", "There is no direct train from Lisbon. Shall I look at buses and flights?"),
]


def load_privacy(agent: Actor, desk: Actor) -> None:
    alice = Subject.objects.get(workspace_id=agent.workspace_id, name="alice.sample")
    paused = change_choices(agent, alice.id, version=1, paused=True)
    said_at = timezone.now() - timedelta(days=9)
    messages = [NewMessage(role=role, content=text, created_at=said_at) for role, text in _SURPRISE]
    store_messages(agent, thread="a-surprise", subject=alice.name, messages=messages)
    change_choices(
        desk,
        alice.id,
        version=paused.version,
        paused=False,
        topics=[Topic.MONEY],
        words=["walnuts"],
    )
