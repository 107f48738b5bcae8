"""`./run` in a checkout of its own, with a stand-in for uv that comes from a loopback mirror."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import zipfile
from base64 import b64encode

import pytest

from memoryadmin.launcher.paths import SOURCE_ROOT
from memoryadmin.launcher.uv_binary import locked_wheel
from tests.launcher.probes import assert_plain_refusal

WHEEL = locked_wheel(SOURCE_ROOT / "uv.lock").filename
# Notes its calls, and makes an environment whose Python prints how it was started.
UV = r"""#!/bin/sh
echo "$@" >> calls
echo "noise on stdout"
mkdir -p .venv/bin
printf '#!/bin/sh\nprintf "%%s\\n" $$ "$PWD" "$@"\n' > .venv/bin/python
chmod +x .venv/bin/python
"""


class Checkout:
    def __init__(self, folder, mirror):
        self.root, self.tools, self.cache = folder / "a checkout", folder / "bin", folder / "cache"
        shutil.copytree(SOURCE_ROOT / "memoryadmin", self.root / "memoryadmin")
        shutil.copy(SOURCE_ROOT / "run", self.root)
        self.tools.mkdir()
        for tool in ("dirname", "mkdir", "chmod"):
            (self.tools / tool).symlink_to(shutil.which(tool))
        self.add_python("python3", f'exec "{sys.executable}" -S "$@"')

        self.wheel = mirror.folder / "uv" / WHEEL
        self.wheel.parent.mkdir()
        with zipfile.ZipFile(self.wheel, "w") as archive:
            archive.writestr("uv-1.data/scripts/uv", UV)
        self.lock(f"{mirror.url}/uv/{WHEEL}")

    def add_python(self, name, script):
        (self.tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.tools / name).chmod(0o755)

    def lock(self, url):
        digest = hashlib.sha256(self.wheel.read_bytes()).hexdigest()
        (self.root / "uv.lock").write_text(
            '[[package]]\nname = "uv"\nversion = "1"\n'
            f'wheels = [{{url = "{url}", hash = "sha256:{digest}"}}]\n'
        )

    def run(self, *arguments, **environment):
        environment = {
            "PATH": str(self.tools),
            "MEMORYADMIN_CACHE": str(self.cache),
            "PIP_CONFIG_FILE": os.devnull,
            **environment,
        }
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = ["../a checkout/run", *arguments]
        with subprocess.Popen(command, cwd=self.tools, env=environment, **pipes) as process:
            self.pid, output = process.pid, process.communicate()
        return subprocess.CompletedProcess(command, process.returncode, *output)

    @property
    def uv_calls(self):
        return (self.root / "calls").read_text().splitlines()


@pytest.fixture
def checkout(tmp_path, mirror):
    return Checkout(tmp_path, mirror)


def test_it_becomes_the_command_with_the_same_folder_arguments_and_stdout(checkout):
    result = checkout.run("importdata", "../my file.json")
    assert result.stdout.splitlines() == [
        str(checkout.pid),
        str(checkout.tools),
        *("-P", "-m", "memoryadmin.cli", "importdata", "../my file.json"),
    ]


def test_packages_are_installed_once_per_lock_file_and_dev_tools_only_for_tests(checkout):
    def syncs():
        return [call.split("sync ")[1] for call in checkout.uv_calls if "sync " in call]

    checkout.run("up")
    assert checkout.run("up").stderr == ""
    assert syncs() == ["--frozen --no-dev --inexact"]
    checkout.run("test")
    assert syncs()[1:] == ["--frozen --inexact"]
    with (checkout.root / "uv.lock").open("a") as lock:
        lock.write("# changed\n")
    checkout.run("up")
    assert len(syncs()) == 3


def test_the_index_in_pips_configuration_is_used_with_its_password(checkout, mirror, tmp_path):
    checkout.lock(f"{mirror.url}/gone/{WHEEL}")
    config = tmp_path / "pip.conf"
    config.write_text(f"[global]\nindex-url = {mirror.url.replace('//', '//ann:p%40ss@')}\n")

    assert checkout.run("up", PIP_CONFIG_FILE=str(config)).returncode == 0
    expected = f"Basic {b64encode(b'ann:p@ss').decode()}"
    assert [headers["Authorization"] for headers in mirror.requests] == [expected] * 2
    assert "pip install" in checkout.uv_calls[-1]


def test_a_failed_download(checkout):
    checkout.wheel.unlink()
    assert_plain_refusal(checkout.run("up"), "uv could not be downloaded", "404")


def test_a_download_that_differs_from_the_lock_file_is_not_run(checkout):
    checkout.wheel.write_bytes(checkout.wheel.read_bytes() + b"changed")
    assert_plain_refusal(checkout.run("up"), "does not match its hash")
    assert not list(checkout.cache.glob("*/uv"))


def test_an_old_python_is_named_and_a_newer_one_beside_it_is_found(checkout):
    (checkout.tools / "python3").rename(checkout.root / "python")
    checkout.add_python("python3", '[ "$1" = --version ] && echo Python 3.9.6')
    assert_plain_refusal(checkout.run("up"), "needs Python 3.11 or later", "found Python 3.9.6")
    (checkout.root / "python").rename(checkout.tools / "python3.12")
    assert checkout.run("up").returncode == 0


@pytest.mark.parametrize(
    ("system", "machine"),
    [("linux", "x86_64"), ("linux", "aarch64"), ("darwin", "x86_64"), ("darwin", "arm64")],
)
def test_the_real_lock_file_has_uv_for_every_supported_platform(system, machine, monkeypatch):
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    assert locked_wheel(SOURCE_ROOT / "uv.lock").filename.endswith(f"{machine}.whl")
