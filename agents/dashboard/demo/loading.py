"""A made-up workspace to look around in. It goes in through the same use cases as real data."""

from django.db import transaction
from django.utils import timezone

from agents.access import keys, locks, workspaces
from agents.access.actor import Actor
from agents.access.models import Key
from agents.access.roles import Role
from agents.access.subjects import list_subjects
from agents.dashboard.demo.archives import load_archives
from agents.dashboard.demo.cases import load_cases
from agents.dashboard.demo.chats import load_chats
from agents.dashboard.demo.contexts import load_contexts
from agents.dashboard.demo.derived import load_derived
from agents.dashboard.demo.evaluation import load_evaluation
from agents.dashboard.demo.exports import load_exports
from agents.dashboard.demo.history import even_out_audit_log, load_history
from agents.dashboard.demo.imports import load_imports
from agents.dashboard.demo.operations import load_operations
from agents.dashboard.demo.people import load_people
from agents.dashboard.demo.playground import load_playground
from agents.dashboard.demo.privacy import load_privacy
from agents.dashboard.demo.threads import load_threads
from agents.dashboard.overview import storage
from agents.memory.reading import visible_records
from agents.memory.vocabulary import EvidenceKind

WORKSPACE = "demo"
_KEY_NAME = "Demo assistant"
_DESK = "Demo support desk"


def load_demo() -> bool:
    """False if it is already there: what people changed or erased in it stays so."""
    if actors := _load_memory():
        load_contexts(*actors)  # It may call models, so it comes after the transaction.
        load_cases(actors[1])
        load_chats(actors[1])
        load_imports(actors[1])
        load_playground(actors[1])
        load_evaluation(actors[1])
        storage.queue(actors[1].workspace_id)
    return bool(actors)


@transaction.atomic
def _load_memory() -> tuple[Actor, Actor] | None:
    """Gives the demo's agent and its operator."""
    workspace = workspaces.ensure_workspace(WORKSPACE)
    locks.exclude_writers(workspace.id)
    if Key.objects.filter(workspace=workspace, name=_KEY_NAME).exists():
        return None
    admin = Actor.command_line(workspace.id)
    workspaces.require_approval(admin, evidence_kinds=[EvidenceKind.INFERRED])
    agent = keys.use_key(keys.create_key(admin, role=Role.AGENT, name=_KEY_NAME).key)
    desk = keys.use_key(keys.create_key(admin, role=Role.OPERATOR, name=_DESK).key)
    is_unused = not (list_subjects(admin).exists() or visible_records(admin).exists())
    if is_unused:
        load_history(agent, desk)
    began = timezone.now()
    load_people(agent, admin)
    load_privacy(agent, desk)
    load_archives(agent, desk)
    load_threads(agent, desk)
    load_operations(agent, desk)
    load_derived(agent)
    load_exports(desk)
    if is_unused:
        even_out_audit_log(agent, since=began)
    return agent, desk
