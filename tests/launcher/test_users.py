"""Starting as root, and as the ordinary user that root can play."""

import os
import pwd
import sys
import tempfile
from pathlib import Path

import pytest

from memoryadmin.launcher import privileges
from memoryadmin.launcher.embedded_postgres import EmbeddedPostgres
from memoryadmin.launcher.errors import LaunchError
from memoryadmin.launcher.home import Home
from memoryadmin.launcher.paths import cache_dir
from memoryadmin.launcher.supervisor import Supervisor
from tests.launcher import probes
from tests.running import MEMORYADMIN

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or sys.platform != "linux", reason="only root on Linux can play other users"
)

# This Python may be installed under /root, which the user is then allowed to pass through.
BECOME_NOBODY = """
import os, sys
from pathlib import Path
from memoryadmin.launcher import paths, privileges
privileges.account_for(Path(sys.base_prefix), paths.SOURCE_ROOT, paths.cache_dir()).assume()
os.execv(sys.argv[1], sys.argv[1:])
"""


@pytest.fixture
def open_folder():
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.mark.long
def test_an_ordinary_user_serves_every_address_of_the_machine(open_folder, instance_with):
    os.chown(open_folder, pwd.getpwnam("nobody").pw_uid, -1)
    instance = instance_with(
        *("--host", "0.0.0.0"),
        program=(sys.executable, "-c", BECOME_NOBODY, *MEMORYADMIN),
        environment={
            "HOME": open_folder,
            "MEMORYADMIN_HOME": open_folder / "данные и пробел",
            "MEMORYADMIN_CACHE": cache_dir(),
        },
        cwd=open_folder,
    ).start()

    assert {process.username() for process in probes.descendants(instance)} == {"nobody"}
    probes.assert_serves_page(instance.signin_url)
    with probes.http(instance.url, headers={"Host": "office-server:8000"}) as client:
        assert client.get("/", follow_redirects=True).status_code == 200
    assert instance.stop() == 0


def test_postgres_keeps_no_capability_in_an_open_folder(open_folder):
    assert privileges.account_for(open_folder).capability is None


def test_a_closed_folder_works_with_the_capabilities_of_a_container(tmp_path, monkeypatch):
    granted = (privileges.CAP_DAC_OVERRIDE, privileges.CAP_SETPCAP)
    monkeypatch.setattr(privileges, "_holds", lambda capability: capability in granted)
    home = Home(tmp_path)
    with Supervisor() as supervisor:
        EmbeddedPostgres(home, durable=False).start(supervisor)
        pid = (tmp_path / "postgres/postmaster.pid").read_text().split()[0]
        status = Path(f"/proc/{pid}/status").read_text()
    assert f"CapPrm:\t{1 << privileges.CAP_DAC_OVERRIDE:016x}" in status


def test_a_closed_folder_without_capabilities_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(privileges, "_holds", lambda capability: False)
    with pytest.raises(LaunchError, match=f"other users can't enter {tmp_path}"):
        privileges.account_for(tmp_path)
