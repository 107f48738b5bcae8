import sys
from contextlib import suppress

import psutil
import pytest

from memoryadmin.launcher import supervisor as supervising
from memoryadmin.launcher.errors import LaunchError
from memoryadmin.launcher.supervisor import Child, Supervisor
from memoryadmin.launcher.tether import Command
from tests.launcher import probes
from tests.running import eventually


def python(code, log, *, is_service=False, **options):
    return Child("It", Command([sys.executable, "-c", code], **options), log, is_service)


def wait_for_pid(supervisor, log):
    supervisor.wait_until(lambda: log.read_text().endswith("\n"))
    return psutil.Process(int(log.read_text()))


def test_a_child_that_fails_to_start_is_reported_with_its_log(tmp_path):
    with Supervisor() as supervisor:
        supervisor.start(python("raise SystemExit('disk full')", tmp_path / "log"))
        with pytest.raises(LaunchError, match=r"(?s)It failed with status 1.*disk full"):
            supervisor.wait_until(lambda: False)


def test_restarts_back_off_up_to_a_limit(tmp_path, monkeypatch):
    notices = []

    def note(message):
        notices.append(message)
        if len(notices) == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(supervising, "say", note)
    monkeypatch.setattr(supervising, "LONGEST_DELAY_SECONDS", 1)
    with suppress(KeyboardInterrupt), Supervisor() as supervisor:
        supervisor.start(python("raise SystemExit(3)", tmp_path / "log"))
        supervisor.keep_alive()
    delays = [notice.split("restarts in ")[1].split()[0] for notice in notices]
    assert delays == ["0.5", "1", "1", "1"]


def test_a_child_that_ignores_the_request_to_stop_is_killed(tmp_path):
    code = """
import os, signal
signal.signal(signal.SIGTERM, signal.SIG_IGN)
print(os.getpid(), flush=True)
signal.pause()"""
    with Supervisor() as supervisor:
        supervisor.start(python(code, tmp_path / "log", grace_seconds=0.1))
        child = wait_for_pid(supervisor, tmp_path / "log")
    assert probes.alive([child]) == []


@pytest.mark.skipif(sys.platform != "linux", reason="the parent-death signal is Linux's")
def test_a_child_ends_with_its_tether(tmp_path):
    code = "import os, signal; print(os.getpid(), flush=True); signal.pause()"
    with Supervisor() as supervisor:
        supervisor.start(python(code, tmp_path / "log"))
        child = wait_for_pid(supervisor, tmp_path / "log")
        child.parent().kill()
        assert eventually(lambda: not probes.alive([child]))


def test_services_stop_after_the_processes_that_use_them(tmp_path):
    log = tmp_path / "log"
    code = """
import signal, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print("up", flush=True)
signal.sigwait([signal.SIGTERM])
time.sleep({pause})
print("{name}")"""
    with Supervisor() as supervisor:
        supervisor.start(python(code.format(name="service", pause=0), log, is_service=True))
        supervisor.start(python(code.format(name="user", pause=0.3), log))
        supervisor.wait_until(lambda: log.read_text().count("up") == 2)
    assert log.read_text().split()[-2:] == ["user", "service"]
