from tests.inference.llm import scripted_llm

__all__ = ["scripted_llm"]
