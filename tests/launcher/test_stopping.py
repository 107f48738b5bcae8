"""However an instance ends, nothing stays running and nothing is lost."""

import signal
import subprocess
from contextlib import closing, suppress

import psutil
import pytest

from tests.launcher import probes
from tests.running import Instance, eventually

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def stopped():
    with closing(Instance(fresh=True)) as instance:
        yield instance


@pytest.fixture(scope="module")
def key(stopped):
    """Made before the first start, by two commands at once that take turns with the data."""
    arguments = ("createkey", "--workspace", "acme", "--role", "operator")
    commands = [stopped.spawn(*arguments, stdout=subprocess.PIPE) for _ in range(2)]
    keys = [command.communicate()[0].splitlines() for command in commands]
    assert [command.returncode for command in commands] == [0, 0]
    assert [len(lines) for lines in keys] == [1, 1]
    return keys[0][0]


def test_a_command_stops_the_postgres_that_it_started(stopped, key):
    assert (stopped.home / "postgres/PG_VERSION").exists()
    assert not (stopped.home / "postgres/postmaster.pid").exists()


@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP", "SIGTERM"])
def test_a_stop_during_start_up_leaves_nothing(stopped, key, name):
    stopped.launch()
    eventually(lambda: probes.supervised(stopped, "prepare"))
    processes = probes.descendants(stopped)
    assert stopped.stop(signal.Signals[name]) == 0
    assert probes.alive(processes) == []
    assert "Traceback" not in stopped.log


def test_every_kind_of_stop_leaves_nothing_running_and_loses_nothing(stopped, key):
    def by_signal(processes):
        """The three signals have one handler, and the test above sends each."""
        assert stopped.stop(signal.SIGINT) == 0
        assert probes.alive(processes) == []

    def by_killing_the_supervisor(processes):
        stopped.kill()
        eventually(lambda: not probes.alive(processes))

    def by_power_cut(processes):
        everything = [psutil.Process(stopped.process.pid), *processes]
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for process in everything:
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(number)
        stopped.process.wait()
        assert (stopped.home / "postgres/postmaster.pid").exists()

    stops = [by_power_cut, by_killing_the_supervisor, by_signal]
    secret_key = (stopped.home / "secrets/secret_key").read_text()
    written = set()
    for number, stop in enumerate(stops):
        stopped.start()
        with probes.api(stopped, key) as client:
            assert set(probes.statements(client, "ann")) == written
            body = {"subject_id": "ann", "statement": f"Ann has seen {number} restarts"}
            assert client.post("memories/", json=body).status_code == 201
            written.add(body["statement"])
        stop(probes.descendants(stopped))
        probes.assert_plain_refusal(stopped.run("services"), "is not running")
    count = "from agents.memory.models import Record; print(Record.objects.count())"
    assert stopped.command("shell", "--verbosity=0", "--command", count) == str(len(written))
    assert (stopped.home / "secrets/secret_key").read_text() == secret_key
