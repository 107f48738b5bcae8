from tests.inference.models import real_embedder, real_reranker, scripted_endpoint

__all__ = ["real_embedder", "real_reranker", "scripted_endpoint"]
