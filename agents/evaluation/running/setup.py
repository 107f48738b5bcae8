"""The models and settings that a run's figures depend on. They must not change while it runs."""

from dataclasses import asdict, dataclass
from importlib.metadata import version

from django.conf import settings
from django.utils.translation import gettext_noop

from agents.access.models import Workspace
from agents.evaluation.models import Evaluation
from agents.inference import embedder, reranker
from agents.jobs.kinds import Failure
from agents.recall import embedding

_CHANGED = gettext_noop(
    "The version or a model has changed since this run began, so its figures would be mixed."
)
_NO_RERANKER = gettext_noop("This run asks for the reranker, which is off.")


@dataclass(frozen=True, kw_only=True)
class Setup:
    version: str
    embedder: str | None
    embedder_space: int | None  # It changes with the model's weights too.
    reranker: str | None
    llm: str | None
    needs_approval: list[str]  # the workspace's, as the run began


def is_loading(evaluation: Evaluation) -> bool:
    states = [embedder.state(), *([reranker.state()] if evaluation.chosen.rerank else [])]
    return any(state.status == "loading" and not state.problem for state in states)


def fixed_for(evaluation: Evaluation) -> Setup:
    """The setup as it is now. Raises `Failure` if the run began with another."""
    space, rerank = embedding.current_space(), evaluation.chosen.rerank
    if rerank and reranker.current() is None:
        raise Failure(_NO_RERANKER, final=True)
    began = evaluation.setup and Setup(**evaluation.setup)
    now = Setup(
        version=version("memoryadmin"),
        embedder=embedder.state().name if space else None,
        embedder_space=space,
        reranker=reranker.state().name if rerank else None,
        llm=settings.LLM.model if settings.LLM else None,
        needs_approval=(began or Workspace.objects.get(id=evaluation.workspace_id)).needs_approval,
    )
    if began and asdict(now) != evaluation.setup:
        raise Failure(_CHANGED, final=True)
    return now
