from tests.checkpoints.conftest import _nothing_leaves_the_machine, wire  # noqa: F401
from tests.execution.files import own_folder  # noqa: F401
from tests.inference.models import scripted_endpoint  # noqa: F401
