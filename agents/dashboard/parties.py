"""Words for whoever did something."""

from uuid import UUID

from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.access.roles import ActorType


def party_label(viewer: Actor, type: str, id: UUID | None, names: dict[UUID, str]) -> str:
    """A member is not told the names of staff or of keys."""
    if id == viewer.party.id or (viewer.is_member and type == ActorType.LINK):
        return _("You")
    if id in names and not viewer.is_member:
        return _("Key “%(name)s”") % {"name": names[id]} if type == ActorType.KEY else names[id]
    return {
        ActorType.PERSON.value: _("A person"),
        ActorType.KEY.value: _("The agent"),
        ActorType.LINK.value: _("The subject, by review link"),
        ActorType.SYSTEM.value: _("Background work"),
        ActorType.COMMAND.value: _("The command line"),
    }[type]
