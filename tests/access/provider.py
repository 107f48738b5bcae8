"""A real OpenID Connect provider on loopback, behind a relay that can replace its answers.

It needs an older Authlib than the server's, so it runs from packages of its own in the cache.
"""

import subprocess
import sys
import sysconfig
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from benchmarks.server import reserved_port
from memoryadmin.launcher.bootstrap import LOCK_FILE, run_uv
from memoryadmin.launcher.network import accepts_connections
from memoryadmin.launcher.paths import cache_dir, make_public_dir
from memoryadmin.launcher.uv_binary import find_uv
from tests.loopback import Loopback
from tests.running import eventually
from tests.visitors import Visitor

ANN = "ann@example.com"
PACKAGES = ("oidc-provider-mock==0.3.4", "authlib==1.6.5", "flask==3.1.3")
SERVE = """
import sys, oidc_provider_mock as mock, werkzeug
app = mock.app(require_client_registration=True, require_nonce=True)
werkzeug.run_simple("127.0.0.1", int(sys.argv[1]), app, threaded=True)
"""


class Provider(Loopback):
    """`answers` replaces the answer to a path."""

    def __init__(self, http):
        super().__init__(self._relay)
        self.http, self.answers = http, {}

    def _relay(self, got):
        if got.path in self.answers:
            return 200, self.answers[got.path]
        real = self.http.request(got.method, got.path, headers=dict(got.headers), content=got.body)
        kept = {n: real.headers[n] for n in ("Content-Type", "Location") if n in real.headers}
        return real.status_code, real.content, kept

    def register(self, public_url):
        """A new client's id and secret."""
        callbacks = [f"{public_url}/signin/oidc/callback/"]
        client = self.http.post("/oauth2/clients", json={"redirect_uris": callbacks}).json()
        return client["client_id"], client["client_secret"]

    def approve(self, url, sub="ann", **claims):
        """Where the provider sends the browser back to."""
        self.http.put(f"/users/{sub}", json={"email": ANN, "email_verified": True, **claims})
        return self.http.post(url, data={"sub": sub}).headers["Location"]

    def sign_in(self, sub="ann", *, start="/signin/oidc/", **claims):
        visitor = Visitor()
        visitor.answer = visitor.get(self.approve(visitor.get(start).url, sub, **claims))
        return visitor


@contextmanager
def running_provider():
    port = reserved_port()
    command = [sys.executable, "-S", "-P", "-c", SERVE, str(port)]
    variables = {"PYTHONPATH": str(_packages()), "AUTHLIB_INSECURE_TRANSPORT": "1"}
    with (
        subprocess.Popen(command, env=variables) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http,
    ):
        try:
            eventually(lambda: process.poll() is not None or accepts_connections(port))
            with Provider(http) as provider:
                yield provider
        finally:
            process.terminate()


def _packages():
    shelf = cache_dir() / "oidc-provider"
    folder = shelf / "-".join([sysconfig.get_config_var("SOABI"), *PACKAGES])
    if not folder.exists():
        make_public_dir(shelf)
        with tempfile.TemporaryDirectory(dir=shelf) as work:
            unfinished = Path(work, "packages")
            where = ("--python", sys.executable, "--target", unfinished)
            run_uv(find_uv(LOCK_FILE), "pip", "install", *where, *PACKAGES)
            with suppress(OSError):  # Another checkout's tests were quicker.
                unfinished.rename(folder)
    return folder
