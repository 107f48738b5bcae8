"""An export for the demo, which a worker then makes."""

from agents.access.actor import Actor
from agents.transfer.exporting.requesting import request_export
from agents.transfer.exporting.vocabulary import Format


def load_exports(desk: Actor) -> None:
    request_export(desk, subject="alice.sample", format=Format.MARKDOWN)
