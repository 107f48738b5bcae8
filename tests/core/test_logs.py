import json
import logging
import os
import subprocess
import sys

import pytest

from agents.core import log_settings, logs
from agents.core.logs import ContentFreeFormatter

# Each of these would quote the word, which arrives as an argument so that no source line has it.
TALKATIVE = """
import logging, os, sys, threading, warnings
from agents.core import log_settings

word = sys.argv[1]
log_settings.apply(log_settings.read(os.environ))
for name in ("httpx", "botocore.auth", "celery.app.trace", "mcp.server", "django.security.csrf",
             "django.request", "psycopg", "asyncio", "agents_of_another_library"):
    logging.getLogger(name).error(f"It said {word}")
logging.getLogger("celery.worker").error("Cannot connect to %s", f"redis://:{word}@redis:6379/0")
warnings.warn(word)
thread = threading.Thread(target=int, args=[word])
thread.start()
thread.join()
type("Finalized", (), {"__del__": lambda self: int(word)})()
"""


def talk(**environment):
    command = [sys.executable, "-c", TALKATIVE, "Kazan"]
    environment = os.environ | {log_settings.FORMAT: "json", **environment}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return [json.loads(line) for line in result.stderr.splitlines()]


def test_libraries_warnings_and_threads_are_logged_without_their_words():
    lines = talk(MEMORYADMIN_LOG_LEVEL="debug")

    assert len(lines) == 13
    assert "Kazan" not in str(lines)
    assert [line["message"] for line in lines[9:11]] == [
        "Cannot connect to redis://…@redis:6379/0",
        "<string>:11: UserWarning",
    ]
    assert [line["error"] for line in lines[11:]] == ["ValueError", "ValueError"]


def test_debugging_shows_those_words_but_still_no_password():
    assert [
        line["logger"] for line in talk(MEMORYADMIN_DEBUG="true") if "Kazan" not in str(line)
    ] == ["celery.worker"]


@pytest.mark.parametrize("as_json", [False, True])
def test_a_line_has_an_errors_place_and_type_but_not_its_text(as_json):
    value = "Kazan"
    try:
        int(value)
    except ValueError:
        record = logging.makeLogRecord({"name": "agents.x", "exc_info": sys.exc_info()})

    line = ContentFreeFormatter(as_json=as_json).format(record)

    assert ["test_logs.py" in line, "ValueError" in line, "Kazan" in line] == [True, True, False]
    assert ("\n" in line) is not as_json


def test_a_line_carries_the_fields_of_the_work_around_it_and_of_no_other():
    def line():
        record = logging.makeLogRecord({"name": "agents.x", "msg": "Hello"})
        return ContentFreeFormatter().format(record).partition("Hello")[2]

    logs.note(lost=0)
    with logs.about(request_id=1):
        with logs.about(job_id=2):
            logs.note(attempt=3)
            assert line() == " request_id=1 job_id=2 attempt=3"
        assert line() == " request_id=1"
    assert line() == ""


@pytest.mark.parametrize("name", [log_settings.FORMAT, log_settings.LEVEL, log_settings.REQUESTS])
def test_a_misspelt_setting_is_named_with_its_choices(name):
    with pytest.raises(ValueError, match=rf"{name} must be one of: \w+, \w+"):
        log_settings.read({name: "loud"})
