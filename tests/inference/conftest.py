import pytest

from agents.inference import background
from tests.inference.llm import scripted_llm
from tests.inference.models import real_embedder, real_reranker, scripted_endpoint

__all__ = ["real_embedder", "real_reranker", "scripted_endpoint", "scripted_llm"]


@pytest.fixture
def own_cache(settings, tmp_path):
    settings.MODELS_DIR = tmp_path / "models"
    yield settings.MODELS_DIR
    background.stop()
