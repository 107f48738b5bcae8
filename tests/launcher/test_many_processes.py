"""Two web processes, two workers and two beats, which share only the services and the files."""

import subprocess
import threading
from contextlib import ExitStack, contextmanager

import httpx
import psutil
import psycopg
import pytest
from memoryadmin_client import AuthenticationError, Client

from benchmarks.server import reserved_port
from tests.inference.llm import ScriptedLLM, facts
from tests.launcher import probes
from tests.running import PATIENCE_SECONDS, Instance, eventually

pytestmark = pytest.mark.long


class Cluster:
    """`up`, and a second copy of each of its processes with a data folder of its own."""

    def __init__(self, stack):
        self.llm = stack.enter_context(ScriptedLLM())
        llm = {"MEMORYADMIN_LLM": f"{self.llm.url}/v1", "MEMORYADMIN_LLM_MODEL": "scripted"}
        llm["MEMORYADMIN_LLM_TIMEOUT"] = "100"
        self.up = stack.enter_context(Instance(environment=llm))
        self.services = self.up.services()
        shared = {
            "MEMORYADMIN_SECRET_KEY": (self.up.home / "secrets/secret_key").read_text(),
            "MEMORYADMIN_STORAGE_URL": (self.up.home / "artifacts").as_uri(),
        }
        other = Instance(environment=llm | self.services | shared)
        stack.callback(other.close)
        port = reserved_port()
        self._other, self._stack = other, stack
        self._spawn("web", "--port", port)
        self._spawn("beat")
        self.start_worker()
        self.urls = [self.up.url, f"http://127.0.0.1:{port}"]
        self.key = self.up.command("createkey", "--workspace", "acme", "--role", "admin")
        self.clients = [stack.enter_context(Client(url, self.key)) for url in self.urls]
        eventually(lambda: probes.is_ready(self.urls[1]))

    def start_worker(self):
        self.worker = self._spawn("worker", "--concurrency", 1)

    def _spawn(self, *command):
        process = self._other.spawn(*command, stderr=subprocess.DEVNULL)
        self._stack.callback(process.wait, PATIENCE_SECONDS)
        self._stack.callback(process.terminate)
        return process

    @contextmanager
    def without(self, service):
        supervisor = psutil.Process(self.up.process.pid)
        head = probes.supervised(self.up, service)
        family = [head, *head.children()]
        supervisor.suspend()  # Or it would be back too soon.
        try:
            head.kill()
            eventually(lambda: not probes.alive(family))
            yield
        finally:
            supervisor.resume()

    @contextmanager
    def model_hanging(self, subjects):
        """Each subject says something, and every place in both workers' queue waits for the LLM."""
        answer = threading.Event()
        self.llm.received.clear()
        self.llm.script = [lambda _request: answer.wait(PATIENCE_SECONDS) and facts()]
        try:
            for name in subjects:
                self.clients[1].messages.add(name, said("I play chess"), subject_id=name)
            eventually(lambda: len(self.llm.received) == 3)
            yield answer.set
        finally:
            answer.set()

    def count(self, query):
        with psycopg.connect(self.services["DATABASE_URL"]) as database:
            return database.execute(f"SELECT count(*) FROM {query}").fetchone()[0]


@pytest.fixture(scope="module")
def cluster():
    with ExitStack() as stack:
        yield Cluster(stack)


def said(text):
    return [{"role": "user", "content": text}]


def test_what_one_web_process_did_holds_at_the_other(cluster):
    one, other = cluster.clients

    artifact = one.artifacts.upload(b"a log", name="log.txt")
    assert other.artifacts.read(artifact.id) == b"a log"

    for client in (one, other):
        client.messages.add("t", said("I have a cat"), subject_id="ann", idempotency_key="once")
    eventually(lambda: one.status().jobs.pending == 0)
    assert len(list(other.messages.list(thread_id="t"))) == 1
    assert [len(fact.evidence) for fact in other.memories.list(subject_id="ann")] == [1]

    starts = [client.operations.start("op", action="ship") for client in (one, other)]
    assert [start.execute for start in starts] == [True, False]

    made = one.keys.create(role="agent")
    with Client(cluster.urls[1], made.secret) as agent:
        agent.status()
        one.keys.revoke(made.key.id)
        with pytest.raises(AuthenticationError):
            agent.status()


def test_a_model_that_hangs_delays_no_correction_erasure_or_lease(cluster):
    client = cluster.clients[1]
    record = client.memories.create("Owns a dog", subject_id="busy-0")
    with cluster.model_hanging(f"busy-{number}" for number in range(6)):
        client.memories.correct(record.id, version=record.version, statement="Owns two dogs")
        erasure = client.erasures.create(memory_id=record.id)
        lapsing = client.operations.start("lapsing", action="ship", lease_seconds=1)
        eventually(lambda: client.erasures.get(erasure.id).status == "done")
        # In the table, since reading it through the API would end the lease.
        ended = f"execution_operation WHERE id = '{lapsing.id}' AND outcome = 'unknown'"
        eventually(lambda: cluster.count(ended))

        assert len(cluster.llm.received) == 3
    eventually(lambda: client.status().jobs.pending == 0)
    assert (len(cluster.llm.received), client.status().jobs.failed) == (6, 0)


def test_workers_whose_jobs_end_while_redis_is_down_take_more_afterwards(cluster):
    with cluster.model_hanging(["a", "b", "c"]) as answer, cluster.without("redis-server"):
        answer()
        eventually(lambda: not cluster.count("jobs_job WHERE status = 'running'"))

    with cluster.model_hanging(["d", "e", "f"]):
        pass
    eventually(lambda: cluster.clients[0].status().jobs.pending == 0)
    assert [fact.statement for fact in cluster.clients[0].memories.list(subject_id="f")] == [
        "I play chess"
    ]


def test_a_worker_that_is_told_to_stop_finishes_its_job_first(cluster):
    places = psutil.Process(cluster.worker.pid).children
    with cluster.model_hanging(["g", "h", "i"]):
        cluster.worker.terminate()
        eventually(lambda: len(probes.alive(places())) <= 1)  # The idle ones have gone.
        assert len(probes.alive(places())) == 1
    status = cluster.worker.wait(PATIENCE_SECONDS)
    cluster.start_worker()

    eventually(lambda: cluster.clients[0].status().jobs.pending == 0)
    assert (status, len(cluster.llm.received)) == (0, 3)


def test_every_way_in_answers_503_while_postgres_is_down_and_recovers_by_itself(cluster):
    calls = [
        ("GET", "/readyz", None),
        ("POST", "/api/v1/memories/", {"statement": "Likes tea"}),
        ("POST", "/api/v1/checkpoints/packed/read/", {"thread_id": "t"}),
        ("POST", "/api/v1/artifacts/?name=late", "text"),
        ("GET", "/mem0/v1/ping/", None),
        ("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "ping"}),
        ("GET", "/memories/", None),
        ("GET", "/no-such-page/", None),
    ]
    headers = {"Authorization": f"Bearer {cluster.key}", "Accept": "application/json, */*"}
    with probes.http(cluster.urls[1], headers=headers) as http:

        def statuses():
            return [
                http.request(method, path, json=body).status_code for method, path, body in calls
            ]

        link = httpx.URL(cluster.up.command("signin", "--workspace", "acme")).path
        http.get(link)
        http.post(link, data={"csrfmiddlewaretoken": http.cookies["memoryadmin_csrf"]})
        assert statuses()[-2:] == [200, 404]

        with cluster.without("postgres"):
            *down, missing = statuses()
        assert (down, missing in (404, 503)) == ([503] * len(down), True)

        eventually(lambda: probes.is_ready(cluster.urls[1]))
        assert max(statuses()) == 404
