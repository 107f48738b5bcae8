"""Whether background work runs, and how far the search index is."""

from dataclasses import dataclass, replace

from django.db.models import Count
from django.utils.translation import gettext as _

from agents.access.actor import Actor
from agents.inference import embedder, llm, reranker
from agents.inference.errors import Trouble
from agents.inference.states import State
from agents.jobs import queue
from agents.recall import embedding, vectors
from agents.recall.models import Passage


@dataclass(frozen=True)
class Status:
    jobs: queue.Backlog
    worker: str  # up or down
    embedder: State
    reranker: State
    waiting: int  # passages that the current model has yet to embed
    troubles: dict[Trouble, int]  # those of them whose last try failed
    llm: llm.LLMState


def read_status(actor: Actor) -> Status:
    state = _embedder_state()
    counts: dict[str, int] = {}
    if state.space:
        waiting = embedding.waiting(actor.workspace_id, state.space)
        counts = dict(waiting.values_list("trouble").annotate(Count("id")))
    jobs = queue.backlog(actor)
    if counts.get("") and not (jobs.pending or embedding.is_held_up(actor.workspace_id)):
        # The next sweep queues that job. Whoever waits for `pending` to be 0 must wait for it too.
        jobs = replace(jobs, pending=1)
    troubles = {Trouble(reason): count for reason, count in counts.items() if reason}
    worker = "up" if queue.worker_is_up() else "down"
    language_model = llm.state(actor.workspace_id)
    return Status(
        jobs, worker, state, reranker.state(), sum(counts.values()), troubles, language_model
    )


def count_passages(actor: Actor) -> int:
    return Passage.objects.filter(workspace=actor.workspace_id).count()


def _embedder_state() -> State:
    state = embedder.state()
    if state.status == "off" or vectors.is_installed():
        return state
    problem = _(
        "The database lacks pgvector 0.7 or later. Install it, run CREATE EXTENSION vector, "
        "and restart."
    )
    return replace(state, status="off", space=None, progress=None, problem=problem)
