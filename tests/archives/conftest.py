from tests.checkpoints.conftest import (  # noqa: F401
    _nothing_leaves_the_machine,
    channel,
    client,
    new_saver,
    saver,
    wire,
)
