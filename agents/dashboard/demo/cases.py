"""The corrections about the demo's Alice, saved as cases."""

from agents.access.actor import Actor
from agents.evaluation.saved.keeping import Offer, offer_for, save_case
from agents.memory.reading import visible_records


def load_cases(desk: Actor) -> None:
    alices = visible_records(desk).filter(subject__name="alice.sample")
    for record in alices.filter(corrected_at__isnull=False).order_by("id"):
        if offer_for(desk, record) == Offer():
            save_case(desk, record.id)
