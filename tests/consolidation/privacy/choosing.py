"""A subject's choices, as tests make them."""

from agents.access.models import Subject


def path_of(api, subject="ann"):
    found, _ = Subject.objects.get_or_create(workspace_id=api.actor.workspace_id, name=subject)
    return f"subjects/{found.id}/privacy/"


def choose(api, expect=None, *, subject="ann", **changes):
    """Changes the current version."""
    path = path_of(api, subject)
    return api.patch(path, expect, **{"version": api.get(path)["version"], **changes})


def off_record(api, **query):
    return [m["content"] for m in api.get("messages/", **query)["results"] if m["off_record"]]
