import pytest

from agents.recall import vectors
from tests.execution.files import own_folder  # noqa: F401
from tests.launcher.conftest import instance_with, new_database  # noqa: F401


@pytest.fixture(autouse=True)
def _forget_what_was_rolled_back():
    yield
    vectors.is_installed.cache_clear()
