"""A spreadsheet for the demo, which waits at its preview."""

import io

from agents.access.actor import Actor
from agents.transfer.importing import directing, foreground
from agents.transfer.options import Options

_CUSTOMERS = """\
Subject;Statement;Valid from;Confidence
carla.example;Prefers the night train to a morning flight;14.02.2025;0,9
carla.example;Travels with a folding bicycle;03.06.2025;0,8
carla.example;;09.09.2025;0,5
dina.obraztsova;Просит место у окна;21.11.2025;1
""".encode("cp1251")


def load_imports(desk: Actor) -> None:
    about = {"size": len(_CUSTOMERS), "name": "customers.csv", "options": Options()}
    foreground.see_through(directing.upload(desk, io.BytesIO(_CUSTOMERS), by_worker=False, **about))
