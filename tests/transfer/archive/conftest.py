import pytest

from agents.access.workspaces import ensure_workspace
from tests.execution.files import own_folder  # noqa: F401


@pytest.fixture
def other(db):
    """An empty workspace on the same server."""
    return ensure_workspace("other")
