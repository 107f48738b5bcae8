import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.long
def test_both_clients_have_exact_types_on_python_3_10(pytestconfig, tmp_path):
    # The project's own configuration would load Django's plugins, which a user does not have.
    # This one leaves out httpx's command line, which would bring in all of rich and click.
    config = tmp_path / "mypy.ini"
    config.write_text(
        "[mypy]\ncache_dir = .mypy_cache\nfixed_format_cache = True\n"
        "[mypy-httpx._main]\nfollow_imports = skip\n"
    )
    options = [f"--config-file={config}", "--strict", "--python-version=3.10"]
    # These extras need 3.11, and the project's own run of mypy checks them.
    options.append("--exclude=/(langgraph|langchain|pydantic_ai)/")
    usage = Path(__file__).with_name("typed_usage.py")

    checked = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "client/src", usage],
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
    )

    assert checked.returncode == 0, checked.stdout + checked.stderr
