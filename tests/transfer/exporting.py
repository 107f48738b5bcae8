"""Exports as tests drive them."""

import io
import zipfile

from tests import canary
from tests.cast import run_jobs


def made(api, **asked):
    export = api.post("exports/", 201, **asked)
    run_jobs()
    return state(api, export)


def state(api, export):
    return api.get(f"exports/{export['id']}/")


def content(api, export):
    response = api.send("GET", f"exports/{export['id']}/content/")
    assert response.status_code == 200, response.content
    return response.getvalue()


def exported(api, **asked):
    return content(api, made(api, **asked))


def unzipped(body):
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        return {name: archive.read(name).decode(errors="replace") for name in archive.namelist()}


def holds_canary(body):
    """A ZIP's members are compressed with no header, so `canary.holds` does not see into them."""
    members = unzipped(body).items() if body.startswith(b"PK") else ()
    return canary.holds(body) or any(canary.holds(name + text) for name, text in members)
