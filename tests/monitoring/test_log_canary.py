"""A word goes into a talkative instance by every way in, while all around it fails."""

import http.client
import json
import re
import socket
from urllib.parse import urlsplit

import psycopg
import pytest

from benchmarks.server import reserved_port
from tests import canary
from tests.canary import CANARY
from tests.cast import Api
from tests.erasure import planting
from tests.execution import ledger
from tests.launcher import probes
from tests.loopback import Loopback
from tests.mcp.host import connected
from tests.running import Instance, eventually

# A request, the sweep and a job now each fail, with an error that quotes the word.
BREAK_TABLES = f"""
    CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN RAISE check_violation USING MESSAGE = '{CANARY}'; END $$;
    CREATE TRIGGER refuse BEFORE INSERT ON memory_record EXECUTE FUNCTION refuse();
    CREATE TRIGGER refuse BEFORE INSERT ON jobs_heartbeat EXECUTE FUNCTION refuse();
    CREATE TRIGGER refuse BEFORE DELETE ON threads_message EXECUTE FUNCTION refuse();
"""
# Each must have logged a failure, or the word's absence would prove nothing.
LOGGERS = {
    "agents.access.recovery",
    "agents.core.middleware",
    "agents.execution.artifacts.storage",
    "agents.integrations.mcp.refusing",
    "agents.jobs.runner",
    "celery.app.trace",
    "celery.worker.consumer.consumer",
    "django.request",
    "django.security.TooManyFieldsSent",
}


class Remote(Api):
    def __init__(self, instance, secret):
        self.secret, self._http = secret, probes.api(instance, secret)

    def send(self, method, path, body=None, *, query=None, headers=None):
        content = body if body is None or isinstance(body, str) else json.dumps(body)
        headers = {"Content-Type": "application/json", "Connection": "close"}
        return self._http.request(method, path, content=content, params=query, headers=headers)

    def wait_for_jobs(self):
        """They fail, and would be tried again for minutes."""


def settings_with_secrets(other):
    """Each secret holds the word, so one search finds them all."""
    return {
        "MEMORYADMIN_LOG_LEVEL": "debug",
        "MEMORYADMIN_LOG_FORMAT": "json",
        "MEMORYADMIN_LOG_REQUESTS": "true",
        "MEMORYADMIN_SECRET_KEY": f"secret-key-{CANARY}",
        "MEMORYADMIN_METRICS_TOKEN": f"metrics-token-{CANARY}",
        "MEMORYADMIN_OUTBOUND_HOSTS": other.host,
        "MEMORYADMIN_LLM": other.url,
        "MEMORYADMIN_LLM_MODEL": "scripted",
        "MEMORYADMIN_LLM_KEY": CANARY,
        "MEMORYADMIN_EMBEDDER": other.url,
        "MEMORYADMIN_EMBEDDER_MODEL": "scripted",
        "MEMORYADMIN_EMBEDDER_KEY": CANARY,
        "MEMORYADMIN_STORAGE_URL": f"s3://{CANARY}:{CANARY}@files?endpoint_url={other.url}",
        "MEMORYADMIN_EMAIL_URL": f"smtp://{CANARY}:{CANARY}@127.0.0.1:{reserved_port()}",
    }


def use_the_api(agent, admin, other):
    """Gives the secrets that it was told."""
    hook = admin.post("webhooks/", url=f"{other.url}/hook/{CANARY}", events=["operation.unknown"])
    admin.post("checks/", action="create_ticket", url=f"{other.url}/check/{{operation_id}}")
    started = ledger.start(agent, CANARY)
    ledger.report(agent, started, "unknown", CANARY)
    agent.post("messages/", thread_id=CANARY, subject_id=CANARY, messages=planting.messages())
    planting.plant_in_a_record(agent, admin)
    planting.a_store_items_life(agent, admin, CANARY)
    planting.an_agents_run(agent, CANARY, "run")
    planting.ask_and_be_refused(agent, CANARY)
    agent.post("checkpoints/packed/list/", thread_id=CANARY)
    agent.post("checkpoints/packed/save/", 400, **{CANARY: CANARY})
    agent.post(f"artifacts/?name={CANARY}", 503, log=CANARY)
    return [hook["secret"], started["attempt_token"]]


def use_the_pages(instance, admin):
    """Gives the links' tokens and the cookies."""
    email = f"{CANARY}@example.com"
    invitation = admin.post("invitations/", role="operator", email=email)["url"]
    review = admin.post("review-links/", subject_id=CANARY)["url"]
    with probes.http(instance.url) as browser:

        def submit(path, **form):
            browser.get(path)
            form["csrfmiddlewaretoken"] = browser.cookies["memoryadmin_csrf"]
            return browser.post(path, data=form).status_code

        assert submit("/signin/", email=email, password=CANARY) != 302
        assert submit(invitation, email=email, password=f"password {CANARY}") == 302
        submit("/forgot/", email=email)
        assert browser.get("/search/", params={"q": CANARY}).status_code == 200
        assert browser.post(review, headers={"Origin": f"https://{CANARY}"}).status_code == 403
        links = [url.split("/")[-2] for url in (invitation, review, instance.signin_url)]
        return [*links, *browser.cookies.values()]


def send_nonsense(instance, key):
    names = ["Host", "Authorization", "Cookie", "Origin", "Referer", "User-Agent", "X-Request-ID"]
    names += ["Accept", "Accept-Language", "Content-Type", "Content-Length", "X-Forwarded-For"]
    paths = [
        "/signin/",
        "/api/v1/memories/",
        "/api/v1/checkpoints/packed/save/",
        "/mcp",
        "/metrics",
    ]
    requests = [("POST", path, {name: f"{CANARY} é"}) for path in paths for name in names]
    requests += [
        (CANARY.upper(), f"/{CANARY}", {}),
        ("GET", f"/static/../{CANARY}%00%ff", {}),
        ("GET", f"/link/{CANARY}/?{'&'.join([CANARY] * 1_001)}", {}),
        ("GET", "/metrics", {"Authorization": f"Bearer metrics-token-{CANARY}"}),
        ("DELETE", f"/mem0/v2/entities/user/{CANARY}-nobody/", {"Authorization": f"Token {key}"}),
    ]
    usual = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    for method, path, headers in requests:
        connection = http.client.HTTPConnection("127.0.0.1", instance.port, timeout=60)
        connection.request(method, path, json.dumps({"method": CANARY}), usual | headers)
        connection.getresponse().read()
        connection.close()
    with socket.create_connection(("127.0.0.1", instance.port)) as raw:
        # As curl sends it. Python's clients would escape the letter.
        raw.sendall(f"GET /signin/?{CANARY}=é HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert raw.recv(100).startswith(b"HTTP/1.1 200")


def lines_of(instance):
    return [json.loads(line) for line in re.findall(r"^\{.*\}$", instance.log, re.MULTILINE)]


@pytest.mark.long
def test_no_log_holds_a_users_text_or_a_secret():
    refusal = f"<Error><Code>AccessDenied</Code><Message>{CANARY}</Message></Error>".encode()
    with (
        Loopback(lambda _: (403, refusal, {"X-Said": CANARY})) as other,
        Instance(environment=settings_with_secrets(other)) as instance,
    ):
        services = instance.services()
        key = instance.command("createkey", "--workspace", CANARY, "--role", "admin")
        admin = Remote(instance, key)
        agent = Remote(instance, admin.post("keys/", role="agent", name=CANARY)["secret"])
        secrets = [key, agent.secret, *(urlsplit(url).password for url in services.values())]
        secrets += use_the_api(agent, admin, other) + use_the_pages(instance, admin)
        send_nonsense(instance, agent.secret)

        with psycopg.connect(services["DATABASE_URL"]) as database:
            database.execute(BREAK_TABLES)
        agent.remember(CANARY, 500)
        with connected(f"{instance.url}/mcp", agent.secret) as host:
            assert host.refused("remember", statement=CANARY, subject_id=CANARY)
        admin.post("erasures/", thread_id="run")

        def failures():
            return [line for line in lines_of(instance) if line["level"] in ("warning", "error")]

        def uncalled():
            called = {re.split("[/?]", each.path)[1] for each in other.received}
            return {"hook", "check", "chat", "embeddings", "files"} - called

        eventually(lambda: not uncalled(), explain=uncalled)
        eventually(lambda: any("job_id" in line and "error" in line for line in failures()))
        eventually(lambda: "celery.app.trace" in {line["logger"] for line in failures()})
        for service in ("postgres", "redis-server"):
            probes.supervised(instance, service).kill()

        def silent_loggers():
            agent.send("GET", "memories/", query={"q": CANARY})
            return LOGGERS - {line["logger"] for line in failures()}

        eventually(lambda: not silent_loggers(), explain=silent_loggers)
        instance.stop()

        told = [line for line in instance.log.splitlines() if canary.holds(line, depth=0)]
        assert (told, canary.in_files(instance.home / "logs")) == ([], set())
        logs = instance.log + "".join(log.read_text() for log in instance.home.glob("logs/*"))
        assert [secret for secret in secrets if secret in logs] == []
