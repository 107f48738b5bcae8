"""The fixed cast: the workspace `acme`, its subjects Ann and Bob, and an outsider.

Also how the tests are shared out among parallel workers.
"""

import pytest
import time_machine
from django.conf import settings
from redis import Redis

from agents.access.workspaces import ensure_workspace
from agents.jobs import broker
from tests import migrated
from tests.cast import Api, Clock

pytest_plugins = ["tests.economies"]

# These start first, so that no worker is left alone with one of them at the end. Files that mostly
# wait alternate with files that compute.
SLOW = (
    "tests/browser/",
    "tests/launcher/test_stopping.py",
    "tests/memory/test_reference_model.py",
    "tests/execution/test_crashes.py",
    "tests/launcher/test_running_instance.py",
    "tests/memory/test_invariants.py",
    "tests/consolidation/test_killed_worker.py",
    "tests/erasure/test_canary.py",
    "tests/checkpoints/test_restart.py",
    "tests/checkpoints/test_erasing.py",
    "tests/checkpoints/test_differential.py",
    "tests/access/test_every_route.py",
    "tests/launcher/test_external_services.py",
    "tests/core/test_bad_requests.py",
    "tests/openai_agents/",
    "tests/transfer/test_importing.py",
    "tests/transfer/archive/",
    "tests/inference/test_fetching.py",
    "tests/guard/",
    "tests/contexts/test_properties.py",
    "tests/dashboard/",
    "tests/launcher/",
    "tests/python_client/",
    "tests/mcp/",
    "tests/mem0/",
    "tests/recall/",
    "tests/schema/",
    "tests/webhooks/",
)


def pytest_collection_modifyitems(config, items):
    """A file goes to one worker, so its fixtures are made once and its tests keep their order."""
    if not hasattr(config, "workerinput"):
        return
    items.sort(key=_rank)
    for item in items:
        file = item.nodeid.partition("::")[0]
        # The browser tests share one instance across their files.
        group = "tests/browser" if file.startswith("tests/browser/") else file
        item.add_marker(pytest.mark.xdist_group(group))


def _rank(item):
    return next((n for n, path in enumerate(SLOW) if item.nodeid.startswith(path)), len(SLOW))


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings, worker_id):
    """Parallel workers copy one database. A single process is quicker to migrate its own."""
    if worker_id != "master":
        settings.DATABASES["default"]["TEST"]["TEMPLATE"] = migrated.template_database()


@pytest.fixture
def redis_url():
    """An empty Redis database, which no test that is running in parallel uses."""
    broker.finish_waking()  # for earlier tests
    with Redis.from_url(settings.REDIS_URL) as redis:
        redis.flushdb()
    return settings.REDIS_URL


@pytest.fixture
def acme(db):
    return ensure_workspace("acme")


@pytest.fixture
def agent(acme):
    return Api(acme, "agent")


@pytest.fixture
def anns_agent(acme):
    return Api(acme, "agent", subject="ann")


@pytest.fixture
def reader(acme):
    return Api(acme, "reader")


@pytest.fixture
def operator(acme):
    return Api(acme, "operator")


@pytest.fixture
def admin(acme):
    return Api(acme, "admin")


@pytest.fixture
def outsider(db):
    """An admin of another workspace."""
    return Api(ensure_workspace("elsewhere"), "admin")


@pytest.fixture
def clock():
    """Starts on 1 June 2026 and ticks. `clock.advance(days=1)` moves it on."""
    with time_machine.travel(Clock.START, tick=True) as traveller:
        yield Clock(traveller)
