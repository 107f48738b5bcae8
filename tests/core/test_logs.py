import logging
import sys

from agents.core.logs import ContentFreeFormatter


def test_a_log_line_has_an_errors_place_and_type_but_no_text_and_no_link():
    value = "Kazan"
    try:
        int(value)
    except ValueError:
        paths = "At /link/s3cret/ or /mem0/v2/entities/user/Kazan/"
        record = logging.makeLogRecord({"msg": paths, "exc_info": sys.exc_info()})

    line = ContentFreeFormatter().format(record)

    assert ("test_logs.py" in line, line.endswith("ValueError")) == (True, True)
    assert ("Kazan" in line, "s3cret" in line) == (False, False)
