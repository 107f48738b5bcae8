"""A real `create_agent` in processes of its own, against a real instance that gets killed."""

import json
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil
import pytest
from memoryadmin_client import Client

from tests.launcher import probes
from tests.running import Instance, eventually

pytestmark = pytest.mark.long


class AgentProcess(subprocess.Popen):
    def __init__(self, instance, key):
        super().__init__(
            [sys.executable, "-m", "tests.checkpoints.agent_process"],
            cwd=Path(__file__).parents[2],
            env={"MEMORYADMIN_URL": instance.url, "MEMORYADMIN_API_KEY": key},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def say(self, thread, text, durability="async"):
        print(json.dumps([thread, text, durability]), file=self.stdin, flush=True)
        return json.loads(self.stdout.readline())

    def state(self, thread):
        return self.say(thread, None)

    def finish_thinking(self):
        return self.say(None, None)


@pytest.fixture(scope="module")
def instance():
    with Instance() as instance:
        yield instance


@pytest.fixture(scope="module")
def new_agent(instance):
    key = instance.command("createkey", "--workspace", "acme", "--role", "agent")
    with ExitStack() as stack:

        def new_agent():
            agent = stack.enter_context(AgentProcess(instance, key))
            stack.callback(agent.kill)
            return agent

        yield new_agent


def kill_with_its_web_server(instance):
    """No request may be finished on the way out. PostgreSQL ends when its supervisor is gone."""
    processes, web = probes.descendants(instance), probes.supervised(instance, "web")
    doomed = [web, *web.children(recursive=True)]
    instance.kill()
    for process in doomed:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    eventually(lambda: not probes.alive(processes))


def test_threads_outlive_the_server_and_the_agent(instance, new_agent):
    first, survivor = new_agent(), new_agent()
    assert first.say("t1", "I am Ann") == "You are Ann"
    assert first.say("t1", "Who am I?") == "You are Ann"
    assert first.say("t2", "Who am I?") == "Who are you?"
    assert first.say("t2", "I am Bob") == "You are Bob"
    assert survivor.state("t1") == ["I am Ann", "You are Ann", "Who am I?", "You are Ann"]
    before = survivor.state("t1")
    assert first.say("t3", "Think", "sync") == "thinking"

    first.kill()
    second = new_agent()
    kill_with_its_web_server(instance)
    instance.start()

    assert second.state("t1") == before
    assert second.say("t1", "Who am I?") == "You are Ann"
    assert second.say("t2", "Who am I?") == "You are Bob"
    assert second.state("t3") == ["Think"]
    assert survivor.say("t2", "And now?") == "You are Bob"

    # Two processes from one head. The first writes nothing until it has finished thinking.
    assert second.say("t1", "Think", "exit") == "thinking"
    assert survivor.say("t1", "I am Vera") == "You are Vera"
    assert second.finish_thinking() == "thread_moved_on"
    assert second.state("t1")[-4::2] == ["Who am I?", "I am Vera"]


def test_the_shortcut_refuses_what_django_would(instance):
    admin = instance.command("createkey", "--workspace", "guarded", "--role", "admin")
    client = Client(instance.url, admin)
    ann = client.keys.create(role="agent", subject_id="ann")
    bob = client.keys.create(role="agent", subject_id="bob").secret
    reader = client.keys.create(role="reader").secret
    saved = {"thread_id": "t", "checkpoint": {"checkpoint_id": "a", "frame": {}, "state": "gA=="}}

    def post(route, key, body, **headers):
        url = f"{instance.url}/api/v1/checkpoints/packed/{route}"
        return httpx.post(url, json=body, headers={"Authorization": f"Bearer {key}", **headers})

    with client:
        served = post("save/", ann.secret, saved)
        assert served.status_code == 200
        assert "Content-Language" not in served.headers  # which Django's middleware adds
        assert post("read/", bob, {"thread_id": "t"}).json()["checkpoint"] is None
        assert post("save/", bob, saved).status_code == 404
        assert post("save/", reader, saved).status_code == 403
        assert post("save/", "ma_unknown", saved).status_code == 401
        assert post("save/?x=1", ann.secret, saved).json()["errors"][0]["field"] == "x"
        assert post("save/", ann.secret, saved | {"thread_id": ""}).status_code == 400
        assert post("save/", ann.secret, saved, Host="other.test").json()["code"] == "unknown_host"
        repeats = [post("save/", ann.secret, saved, **{"Idempotency-Key": "k"}) for _ in range(2)]
        assert ["Idempotent-Replayed" in answer.headers for answer in repeats] == [False, True]
        client.keys.revoke(ann.key.id)
        assert post("read/", ann.secret, {"thread_id": "t"}).status_code == 401
