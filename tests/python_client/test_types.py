import subprocess
import sys
from pathlib import Path


def test_both_clients_have_exact_types_on_python_3_10(pytestconfig):
    # The project's own configuration would load Django's plugins, which a user does not have.
    options = ["--config-file=", "--strict", "--python-version=3.10", "--cache-dir=.mypy_cache"]
    options.append("--exclude=/langgraph/")  # LangGraph needs 3.11, and mypy checks that part.
    usage = Path(__file__).with_name("typed_usage.py")

    checked = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "client/src", usage],
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
    )

    assert checked.returncode == 0, checked.stdout + checked.stderr
