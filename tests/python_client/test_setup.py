"""What is checked before anything is sent."""

import inspect

import httpx
import pytest
from memoryadmin_client import AsyncClient, Client, ConfigurationError

URL, KEY = "http://memory.test", "ma_secret"


def test_the_address_and_the_key_default_to_the_environment(connect, monkeypatch):
    monkeypatch.setenv("MEMORYADMIN_URL", "https://memory.test/behind/proxy/")
    monkeypatch.setenv("MEMORYADMIN_API_KEY", f"{KEY}\n")
    sent = []

    def answer(request):
        sent.append((str(request.url), request.headers["Authorization"]))
        return httpx.Response(200, json={"values": {}})

    connect(None, None, answer=answer).profile()

    assert sent == [("https://memory.test/behind/proxy/api/v1/profile/", f"Bearer {KEY}")]


@pytest.mark.parametrize(
    ("url", "key", "advice"),
    [
        (None, KEY, "MEMORYADMIN_URL"),
        (URL, None, "MEMORYADMIN_API_KEY"),
        ("127.0.0.1:8000", KEY, "must look like"),
        ("http://memory.test:port", KEY, "must look like"),
        ("http://ann:secret@memory.test", KEY, "must look like"),
        (KEY, URL, "must look like"),
        (URL, "ma_…", "Copy the whole key"),
        (URL, "ma_secret\nmore", "Copy the whole key"),
    ],
)
def test_a_bad_setting_gets_advice_that_shows_no_secret(connect, url, key, advice):
    with pytest.raises(ConfigurationError, match=advice) as raised:
        connect(url, key)

    assert "secret" not in str(raised.value)


def test_an_empty_key_does_not_fall_back_on_the_environment(monkeypatch):
    monkeypatch.setenv("MEMORYADMIN_API_KEY", "ma_admins")

    with pytest.raises(ConfigurationError, match="api_key"):
        Client(URL, "")


def test_the_address_may_include_the_api_prefix():
    with Client(f"{URL}/api/v1/", KEY) as client:
        assert repr(client) == f"<Client {URL}>"


def test_an_argument_that_would_bend_the_request_is_refused(connect):
    client = connect(answer=lambda request: pytest.fail("Nothing should be sent."))

    for id in ("", "chat-1", "../keys"):
        with pytest.raises(ValueError, match="the server gave"):
            client.threads.get(id)
    with pytest.raises(ValueError, match="idempotency_key"):
        client.memories.create("Likes tea", idempotency_key="a\r\nb")
    with pytest.raises(TypeError, match="A bytes can't be sent"):
        client.memories.create("Likes tea", value=b"tea")


def test_a_client_closes_its_own_connections_and_not_yours():
    with httpx.Client() as yours:
        with Client(URL, KEY, http_client=yours), Client(URL, KEY) as own:
            pass

        assert not yours.is_closed
    with pytest.raises(RuntimeError, match="closed"):
        own.status()


@pytest.mark.parametrize("kind", [Client, AsyncClient])
def test_help_shows_each_calls_arguments_and_description(kind):
    retract = kind(URL, KEY).memories.retract

    assert list(inspect.signature(retract).parameters) == ["id", "version", "idempotency_key"]
    assert inspect.getdoc(retract) == "It was never true."
