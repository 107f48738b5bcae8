import pytest

from tests.loopback import Loopback
from tests.webhooks.hooks import Hook


@pytest.fixture
def receiver(settings):
    with Loopback() as loopback:
        settings.OUTBOUND_HOSTS = [loopback.host]
        yield loopback


@pytest.fixture
def hook(admin, receiver):
    """It wants every event."""
    return Hook(admin, receiver)
