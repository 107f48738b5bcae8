import signal
import subprocess
import sys

SIGNALLED_IN_A_FINALIZER = """
import signal, sys, time
from memoryadmin.launcher.errors import Stopped, unwind_on_signals

class Garbage:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)

unwind_on_signals()
try:
    Garbage()
    time.sleep(20)
except Stopped as stop:
    sys.exit(stop.signal.value)
"""


def test_a_signal_that_lands_in_a_finalizer_still_stops_the_command():
    command = [sys.executable, "-c", SIGNALLED_IN_A_FINALIZER]

    ended = subprocess.run(command, capture_output=True, check=False)

    assert (ended.returncode, ended.stderr) == (signal.SIGTERM, b"")
