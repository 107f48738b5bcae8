"""Checks an installed `memoryadmin` from an empty folder. CI passes the command's path."""

import sys
import tempfile
from pathlib import Path

from tests.launcher import probes
from tests.running import Instance


def check(command):
    with (
        tempfile.TemporaryDirectory() as empty,
        Instance("--demo", program=[command], cwd=empty, fresh=True) as instance,
    ):
        probes.assert_serves_page(instance.signin_url)
        with probes.http(instance.url, follow_redirects=True) as client:
            assert "Пароль" in client.get("/", headers={"Accept-Language": "ru"}).text
        with probes.api(instance, probes.create_key(instance)) as client:
            probes.introduce(client, "vera")
            probes.assert_worker_extracts(client, "vera")
        probes.assert_plain_refusal(instance.run("test"), "checkout")
        assert instance.stop() == 0
        assert not list(Path(empty).iterdir())
    print("It served a page with its static files and translations, and ran a job.")


if __name__ == "__main__":
    check(sys.argv[1])
