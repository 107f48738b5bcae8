"""Who gets in at `/mcp`, and what each key reaches."""

import html
import json
import re
import subprocess
import sys

import httpx
import pytest
from django.db import connection

from agents.core import limits
from tests.cast import Api
from tests.mcp.conftest import serving
from tests.visitors import with_account

WRITING = {"remember", "correct", "expire"}
PROFILE = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "profile"}}


def post(url, key, content=None, **headers):
    """As a client of 2025 sends it."""
    headers = {
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
        **({"Authorization": f"Bearer {key}"} if key else {}),
        **headers,
    }
    content = content or json.dumps(PROFILE)
    return httpx.post(url, content=content, headers=headers, trust_env=False, timeout=60)


@pytest.fixture
def calls(url, agent):
    """A call of each tool that reaches something of Ann's, all of which holds the word Kazan."""
    about = {"subject_id": "ann"}
    home, job = agent.home("Kazan"), agent.remember("Works in Kazan")
    task = agent.post("tasks/", task_id="move", goal="Leave Kazan", **about)
    operation = agent.post("operations/", operation_id="van", action="leave_Kazan", **about)
    return {
        "search": {"query": "kazan", **about},
        "context": {"query": "Where do I live?", **about},
        "profile": about,
        "list_memories": about,
        "get_memory": {"id": home["id"]},
        "list_tasks": about,
        "get_task": {"id": task["id"]},
        "list_operations": about,
        "get_operation": {"id": operation["id"]},
        "remember": {"statement": "Lives in Kazan", "key": "home", "value": "Kazan", **about},
        "correct": {"id": job["id"], "version": 1, "statement": "Studies in Kazan"},
        "expire": {"id": home["id"], "version": 1},
    }


@pytest.mark.parametrize(
    ("role", "subject"),
    [("reader", None), ("agent", None), ("agent", "ann"), ("operator", None), ("admin", None)],
)
def test_a_key_lists_and_uses_just_the_tools_of_its_role(model, acme, calls, role, subject):
    host = model(Api(acme, role, subject=subject))
    allowed = calls.keys() - (WRITING if role == "reader" else set())

    assert host.tools().keys() == allowed
    for tool, arguments in calls.items():
        if tool in allowed:
            assert "Kazan" in json.dumps(host.call(tool, **arguments)), tool
        else:
            assert host.refused(tool, **arguments)["code"] == "forbidden"


@pytest.mark.parametrize("stranger", ["bob's key", "another workspace"])
def test_no_tool_reaches_another_subject_or_workspace(
    model, acme, agent, outsider, calls, stranger
):
    host = model(Api(acme, "agent", subject="bob") if stranger == "bob's key" else outsider)
    calls["remember"] |= {"statement": "Lives in Perm", "value": "Perm"}
    before = agent.get("memories/", status="all")

    for tool, arguments in calls.items():
        if "id" in arguments:
            assert host.refused(tool, **arguments)["code"] == "not_found"
        else:
            result = host.result(tool, **arguments)
            (text,) = (part.text for part in result.content)
            assert "Kazan" not in text, tool
            assert not result.is_error or json.loads(text)["code"] in ("not_found", "forbidden")
    assert agent.get("memories/", status="all") == before


def test_a_key_that_is_bound_to_a_subject_shares_nothing(model, anns_agent):
    problem = model(anns_agent).refused("remember", statement="We close at six", shared=True)

    assert problem["code"] == "forbidden"


def test_a_missing_unknown_or_revoked_key_is_a_401(url, agent, admin):
    assert post(url, agent.secret).json()["result"]["structuredContent"] == {"values": {}}
    admin.post(f"keys/{agent.key.id}/revoke/")

    for key, cause in [(None, "Send a key"), ("ma_guess", "not known"), (agent.secret, "revoked")]:
        response = post(url, key)
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert cause in response.json()["detail"]


def test_only_the_servers_own_hosts_and_origins_are_answered(url, agent, settings):
    settings.ALLOWED_HOSTS = ["127.0.0.1", "memory.example"]

    own = post(url, agent.secret, Host="memory.example", Origin="https://memory.example")
    assert (own.status_code, own.headers["Cache-Control"]) == (200, "no-store")
    assert post(url, agent.secret, Host="other.example").json()["code"] == "unknown_host"
    for origin in ("https://other.example", "null"):
        response = post(url, agent.secret, Origin=origin)
        assert (response.status_code, response.json()["code"]) == (403, "unknown_origin")


def test_a_body_has_the_limit_of_the_rest_api_even_in_chunks(url, agent, monkeypatch):
    monkeypatch.setattr(limits, "BODY_BYTES", 1_000)
    fits, over = (json.dumps(PROFILE).ljust(size).encode() for size in (1_000, 1_001))

    assert post(url, agent.secret, fits).status_code == 200
    assert post(url, agent.secret, iter([fits])).status_code == 200
    assert "1,000 bytes" in post(url, agent.secret, over).json()["detail"]
    assert post(url, agent.secret, iter([over])).status_code == 413


def test_a_body_that_is_no_message_is_a_400(url, agent):
    for body in (b"{", b"[]", b"\xff", b"[" * 100_000):
        assert post(url, agent.secret, body).status_code == 400


def test_any_process_answers_a_call_with_no_session(url, agent):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "test", "version": "1"}
    greeting = post(
        url, agent.secret, json.dumps(PROFILE | {"method": "initialize", "params": hello})
    )
    assert greeting.json()["result"]["serverInfo"]["name"] == "memoryadmin"
    assert "Mcp-Session-Id" not in greeting.headers

    listening = {"Authorization": f"Bearer {agent.secret}", "Accept": "text/event-stream"}
    assert httpx.get(url, headers=listening, trust_env=False).status_code == 405

    with serving() as (other, _):
        assert post(other, agent.secret).json()["result"]["isError"] is False


def test_a_call_closes_a_connection_that_is_too_old(server, model, agent, short_lived_connections):
    host = model(agent)

    for tool, arguments in [("profile", {}), ("get_memory", {"id": str(agent.key.id)})]:
        host.result(tool, **arguments)
        assert server[1].submit(lambda: connection.connection).result() is None


def test_the_configuration_in_settings_connects(url, acme, agent, settings):
    from tests.mcp.host import connected

    settings.PUBLIC_URL = url.removesuffix("/mcp")
    page = with_account(acme, "admin").read("/settings/clients/")
    command, entry, mem0 = map(html.unescape, re.findall(r"<code>(.*?)</code></pre>", page, re.S))

    server = json.loads(entry.replace("YOUR_KEY", agent.secret))["mcpServers"]["memoryadmin"]
    with connected(server["url"], server["headers"]["Authorization"].split()[1]) as host:
        assert "remember" in host.tools()
    assert f"--transport http memoryadmin {url} " in command
    assert f'host="{settings.PUBLIC_URL}/mem0"' in mem0


def test_a_web_process_starts_without_the_sdk():
    started = "import sys, memoryadmin.asgi; sys.exit('mcp' in sys.modules)"

    subprocess.run([sys.executable, "-c", started], check=True)
