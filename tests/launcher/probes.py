"""What a user of a running instance would look at: its pages, its API and its processes."""

import re
from contextlib import suppress

import httpx
import psutil

from tests.running import eventually


def http(url, **options):
    return httpx.Client(base_url=url, trust_env=False, timeout=60, **options)


def api(instance, key):
    return http(f"{instance.url}/api/v1/", headers={"Authorization": f"Bearer {key}"})


def create_key(instance):
    return instance.command("createkey", "--workspace", "acme", "--role", "operator")


def is_ready(url):
    with suppress(httpx.TransportError), http(url) as client:
        return client.get("/readyz").status_code == 200
    return False


def assert_serves_page(url):
    """The page is there, and so is every static file that it names."""
    with http(url, follow_redirects=True) as client:
        page = client.get(url)
        assert page.status_code == 200, page.text
        assets = set(re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text))
        assert any(".css" in asset for asset in assets), page.text
        for asset in assets:
            assert client.get(page.url.join(asset)).status_code == 200, asset


def introduce(client, subject):
    """Stores a message from which a worker will extract a record."""
    message = {"role": "user", "content": "My name is Vera."}
    body = {"thread_id": f"thread-{subject}", "subject_id": subject, "messages": [message]}
    response = client.post("messages/", json=body)
    assert response.status_code == 201, response.text


def statements(client, subject):
    response = client.get("memories/", params={"subject_id": subject})
    assert response.status_code == 200, response.text
    return [record["statement"] for record in response.json()["results"]]


def assert_worker_extracts(client, subject):
    assert "Vera" in eventually(lambda: statements(client, subject))[0]


def descendants(instance):
    return psutil.Process(instance.process.pid).children(recursive=True)


def supervised(instance, word):
    """The process whose command holds `word`, or None while it is down."""
    for tether in psutil.Process(instance.process.pid).children():
        with suppress(psutil.Error):
            if re.search(rf'["/]{word}"', " ".join(tether.cmdline())):
                return next(iter(tether.children()), None)
    return None


def alive(processes):
    survivors = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                survivors.append(process)
    return survivors


def assert_plain_refusal(result, *phrases):
    assert result.returncode == 1, result.stderr
    assert result.stdout == ""
    assert "Traceback" not in result.stderr
    for phrase in phrases:
        assert phrase in result.stderr
