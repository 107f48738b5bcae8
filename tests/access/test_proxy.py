"""A whole instance behind nginx, with the configuration from docs/security.md."""

import re
import ssl
import subprocess
from urllib.parse import urlsplit

import httpx
import pytest
import trustme

from agents.core import limits
from benchmarks.server import reserved_port
from memoryadmin.launcher import programs
from memoryadmin.launcher.network import accepts_connections
from tests.mcp.host import connected
from tests.running import Instance, eventually
from tests.visitors import PASSWORD

pytestmark = pytest.mark.long

NGINX = programs.Program("nginx", "nginx", ("nginx >=1.26",))
AROUND = """
user {user} {group}; daemon off; master_process off; pid {folder}/pid; events {{}}
http {{
    access_log off;
    client_body_temp_path {folder}/body; proxy_temp_path {folder}/proxy;
    fastcgi_temp_path {folder}/f; scgi_temp_path {folder}/s; uwsgi_temp_path {folder}/u;
    {server}
}}
"""
RATE_LIMIT = 30


class Site:
    def __init__(self):
        self.tls_port, self.plain_port = reserved_port(), reserved_port()
        self.url = f"https://localhost:{self.tls_port}"
        self.authority = trustme.CA()
        self.instance = Instance(
            environment={
                "MEMORYADMIN_PUBLIC_URL": self.url,
                "MEMORYADMIN_BEHIND_PROXY": "true",
                "MEMORYADMIN_RATE_LIMIT": RATE_LIMIT,
            }
        )

    def configuration(self, manual, folder):
        certificate = folder / "certificate.pem"
        issued = self.authority.issue_cert("localhost")
        issued.private_key_and_cert_chain_pem.write_to_path(certificate)
        server = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
        for documented, here in {
            "listen 443": f"listen 127.0.0.1:{self.tls_port}",
            "listen 80": f"listen 127.0.0.1:{self.plain_port}",
            "/etc/ssl/memoryadmin.pem": str(certificate),
            "/etc/ssl/memoryadmin.key": str(certificate),
            "http://127.0.0.1:8000": self.instance.url,
        }.items():
            assert documented in server
            server = server.replace(documented, here)
        return AROUND.format(
            folder=folder, user=folder.owner(), group=folder.group(), server=server
        )

    def client(self, key=None, *, address="127.0.0.1"):
        tls = ssl.create_default_context()
        self.authority.configure_trust(tls)
        return httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            transport=httpx.HTTPTransport(verify=tls, local_address=address),
            trust_env=False,
            timeout=60,
        )


@pytest.fixture(scope="module")
def site(pytestconfig, tmp_path_factory):
    site, folder = Site(), tmp_path_factory.mktemp("nginx")
    manual = (pytestconfig.rootpath / "docs/security.md").read_text()
    (folder / "nginx.conf").write_text(site.configuration(manual, folder))
    command = [programs.install(NGINX) / "nginx", "-e", "stderr", "-c", folder / "nginx.conf"]
    with site.instance, subprocess.Popen(command) as nginx:
        try:
            eventually(lambda: nginx.poll() is not None or accepts_connections(site.tls_port))
            assert nginx.poll() is None
            yield site
        finally:
            nginx.terminate()


@pytest.fixture(scope="module")
def key(site):
    return site.instance.command("createkey", "--workspace", "acme", "--role", "agent")


def submit(browser, path, *, origin=None, **form):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(path).text)[1]
    headers = {"Origin": origin or str(browser.base_url).rstrip("/")}
    return browser.post(path, data={"csrfmiddlewaretoken": token, **form}, headers=headers)


def until_refused(send):
    """A minute may turn in between, and the count with it."""
    answers = (send(n) for n in range(2 * RATE_LIMIT + 1))
    return next(answer for answer in answers if answer.status_code == 429)


def test_a_person_signs_in_and_posts_forms_through_the_proxy(site):
    account = {"email": "owner@example.com", "password": PASSWORD}
    assert site.instance.signin_url.startswith(site.url)

    with site.client() as browser:
        assert submit(browser, urlsplit(site.instance.signin_url).path).status_code == 302
        assert submit(browser, "/account/", origin="https://other.example").status_code == 403
        assert submit(browser, "/account/", **account).status_code == 302
    with site.client() as browser:
        assert submit(browser, "/signin/", **account).headers["Location"] == "/"
        assert browser.get("/threads/").status_code == 200
        assert {cookie.name: cookie.secure for cookie in browser.cookies.jar} == {
            "memoryadmin_csrf": True,
            "memoryadmin_session": True,
        }


def test_only_pages_are_redirected_from_http(site, key):
    plain = f"http://127.0.0.1:{site.plain_port}"

    with site.client(key) as caller:
        page = caller.get(f"{plain}/threads/?q=tea")
        assert (page.status_code, page.headers["Location"]) == (301, f"{site.url}/threads/?q=tea")
        for base in (plain, site.instance.url):
            for path in ("/healthz", "/readyz", "/api/v1/status/", "/mem0/v1/ping/"):
                assert caller.get(base + path).status_code == 200


def test_agents_work_through_the_proxy_and_get_https_links(site, key):
    with connected(f"{site.url}/mcp", key) as model:
        for statement in ("Likes tea", "Plays chess"):
            model.call("remember", statement=statement, subject_id="ann")

    with site.client(key) as agent:
        first = agent.get("/api/v1/memories/?limit=1", headers={"X-Forwarded-Proto": "http"}).json()
        assert first["next"].startswith(f"{site.url}/api/v1/memories/?")
        assert len(agent.get(first["next"]).json()["results"]) == 1
        large = agent.post("/api/v1/artifacts/?name=large", content=bytes(limits.BODY_BYTES + 1))
        assert large.status_code == 201


def test_a_forged_address_dodges_no_limit(site, key):
    def guess(n):
        return guesser.get("/api/v1/status/", headers={"X-Forwarded-For": f"127.0.1.{n}"})

    def guess_as_a_lax_proxy_would_pass_it_on(n):
        headers = [("X-Forwarded-For", "127.0.0.4"), ("X_Forwarded_For", f"127.0.1.{n}")]
        return guesser.get(f"{site.instance.url}/api/v1/status/", headers=headers)

    with site.client("ma_wrong", address="127.0.0.2") as guesser:
        assert 0 < int(until_refused(guess).headers["Retry-After"]) <= 60
        assert until_refused(guess_as_a_lax_proxy_would_pass_it_on)
    with site.client("ma_wrong", address="127.0.0.3") as neighbour:
        assert neighbour.get("/api/v1/status/").status_code == 401
    with site.client(key, address="127.0.0.2") as agent:
        assert agent.get("/api/v1/status/").status_code == 200


def test_the_savers_shortcut_is_limited_and_has_the_protective_headers(site):
    def read(_):
        return saver.post("/api/v1/checkpoints/packed/read/", json={"thread_id": "t"})

    own_key = site.instance.command("createkey", "--workspace", "acme", "--role", "agent")
    with site.client(own_key) as saver:
        for answer in (read(0), saver.post("/mcp", json={})):
            assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert until_refused(read).json()["code"] == "throttled"


def test_the_deployment_check_is_clean_for_a_public_https_address(site, monkeypatch):
    monkeypatch.setitem(
        site.instance.environment, "MEMORYADMIN_PUBLIC_URL", "https://memory.example.com"
    )

    assert "no issues (2 silenced)" in site.instance.command("check", "--deploy")
