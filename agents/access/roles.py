"""The five roles and what each may do."""

from enum import Enum, auto

from django.db import models
from django.utils.translation import gettext_lazy as _


class Role(models.TextChoices):
    MEMBER = "member", _("Member")
    READER = "reader", _("Reader")
    AGENT = "agent", _("Agent")
    OPERATOR = "operator", _("Operator")
    ADMIN = "admin", _("Admin")


PERSON_ROLES = [Role.MEMBER, Role.READER, Role.OPERATOR, Role.ADMIN]
KEY_ROLES = [Role.AGENT, Role.READER, Role.OPERATOR, Role.ADMIN]


class Right(Enum):
    """What goes beyond reading memory and conversations, which every role may do."""

    OVERSEE = auto()  # the workspace as a whole: audit log, jobs, health
    INSPECT = auto()  # read checkpoints, tasks, operations and artifacts
    CONVERSE = auto()  # write those, and messages
    REMEMBER = auto()  # write and change records
    ERASE = auto()
    DECIDE = auto()  # confirm records and decide disputes, as a person or for one
    OPERATE = auto()  # settle operations, edit checkpoints, merge subjects, issue links, and more
    ADMINISTER = auto()  # people, keys and settings


RIGHTS: dict[str, frozenset[Right]] = {
    Role.MEMBER: frozenset({Right.REMEMBER, Right.ERASE, Right.DECIDE}),
    Role.READER: frozenset({Right.OVERSEE, Right.INSPECT}),
    Role.AGENT: frozenset({Right.INSPECT, Right.CONVERSE, Right.REMEMBER, Right.ERASE}),
    Role.OPERATOR: frozenset(Right) - {Right.ADMINISTER},
    Role.ADMIN: frozenset(Right),
}


class ActorType(models.TextChoices):
    PERSON = "person"
    KEY = "key"
    LINK = "link"  # the holder of a review link
    SYSTEM = "system"  # a background job
    COMMAND = "command"  # someone at the server's command line
