"""Downloading a model in the background, and what a failure or a kill leaves behind."""

import os
import shutil
import subprocess
import sys
from datetime import timedelta

import psutil
import pytest

from agents.inference import background, embedder, manifest, sources
from agents.inference.errors import Trouble
from benchmarks.server import reserved_port
from tests.inference.hub import COMMIT, NAME, Hub
from tests.inference.models import ready, settled
from tests.inference.reference import write_tiny_model
from tests.launcher.probes import alive
from tests.running import eventually

pytestmark = pytest.mark.long

STARTS = {
    "web": "import memoryadmin.asgi",
    "worker": "import django; from memoryadmin.launcher import worker; django.setup(); "
    "worker.begin(worker.Queue.MODELS)",
}


@pytest.fixture
def hub(settings, tmp_path, own_cache, monkeypatch):
    with Hub(write_tiny_model(tmp_path / "published")) as server:
        for name in [name for name in os.environ if name.startswith(("HF_", "HUGGING"))]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        settings.EMBEDDER = NAME
        yield server


def contents(folder):
    return {path.name for path in folder.iterdir()}


def preparing(parent):
    children = psutil.Process(parent).children()
    return [child for child in alive(children) if "agents.inference.preparation" in child.cmdline()]


def test_a_killed_download_leaves_no_model_and_is_tried_again(hub, own_cache, monkeypatch):
    monkeypatch.setattr(background, "FIRST_RETRY", timedelta())
    monkeypatch.setattr(background, "NICENESS", 1)
    place = sources.configured("embedder").folder
    hub.flowing.clear()

    assert embedder.current() is None
    assert 0 < eventually(lambda: hub.half_sent.is_set() and embedder.state().progress) < 1
    assert (embedder.state().status, embedder.state().space) == ("loading", None)

    [child] = preparing(os.getpid())
    assert child.nice() == min(psutil.Process().nice() + 1, 19)
    hub.status = 404
    child.kill()
    eventually(lambda: embedder.state().problem == f"{Trouble.NOT_FOUND.label} (HTTP 404)")
    assert embedder.state().status == "off"
    assert not place.exists()

    hub.status = None
    hub.flowing.set()
    assert eventually(embedder.current).embed_query("the cat").shape == (32,)
    assert embedder.state().problem == ""
    eventually(lambda: contents(own_cache) == {"lock", place.name})
    assert "model.safetensors" not in contents(place)
    assert all(path.startswith((f"/{NAME}/", f"/api/models/{NAME}")) for _, path in hub.requests)


@pytest.mark.parametrize("start", STARTS.values(), ids=STARTS)
def test_a_start_begins_the_download_which_ends_with_its_process(hub, own_cache, start):
    hub.flowing.clear()
    environment = os.environ | {
        "DJANGO_SETTINGS_MODULE": "memoryadmin.settings",
        "MEMORYADMIN_CACHE": str(own_cache.parent),
        "MEMORYADMIN_EMBEDDER": NAME,
        "MEMORYADMIN_RERANKER": "off",
    }
    heavy = "{'onnxruntime', 'tokenizers', 'sentencepiece', 'huggingface_hub'} & set(sys.modules)"
    script = f"""
import sys, agents.inference.background
agents.inference.background.NICENESS = 0
{start}
print({heavy}, flush=True)
input()"""
    command = [sys.executable, "-c", script]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}

    with subprocess.Popen(command, env=environment, text=True, **pipes) as server:
        assert server.stdout.readline() == "set()\n"
        eventually(hub.half_sent.is_set)
        [child] = preparing(server.pid)
        server.kill()

    eventually(lambda: not alive([child]))
    assert contents(own_cache) == {"lock"}


def test_a_hub_that_cannot_be_reached_is_said_to_be(hub, own_cache, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{reserved_port()}")

    state = settled(embedder)

    assert (state.status, state.name) == ("off", NAME)
    assert state.problem.startswith("The model could not be downloaded.")
    assert contents(own_cache) == {"lock"}


def test_offline_a_copy_in_the_hubs_cache_repairs_a_damaged_model(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    cached = tmp_path / "hf/hub/models--acme--tiny"
    shutil.copytree(tmp_path / "published", cached / "snapshots" / COMMIT)
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text(COMMIT)
    damaged = sources.configured("embedder").folder
    damaged.mkdir(parents=True)
    (damaged / manifest.NOTE).write_text("{")

    assert ready(embedder).embed_query("the cat").shape == (32,)
    assert not hub.requests
    assert (cached / "snapshots" / COMMIT / "model.safetensors").exists()


def test_a_cache_that_cannot_be_written_is_said_to_be(hub, own_cache):
    own_cache.write_text("A file is in the way.")

    assert settled(embedder).problem == Trouble.NO_ROOM.label
