from tests.checkpoints.conftest import _nothing_leaves_the_machine, new_saver, saver, wire

__all__ = ["_nothing_leaves_the_machine", "new_saver", "saver", "wire"]
