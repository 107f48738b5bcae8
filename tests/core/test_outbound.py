"""Requests go to this test's own servers. Names are only ever matched, never looked up."""

import gzip
import ssl
import threading
import time
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from agents.core import limits, outbound
from agents.core.errors import Invalid
from agents.core.outbound import Failure, Request, require_allowed, send, send_all
from tests.loopback import Loopback

PATIENCE = timedelta(minutes=1)


class Counting(Loopback):
    """It also counts connections on which no request comes."""

    def __init__(self):
        super().__init__()
        self.connections = 0
        self._server.verify_request = self._count

    def _count(self, *_):
        self.connections += 1
        return True


def self_signed(path):
    """Writes a key and its certificate for the loopback address."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name, day = x509.Name.from_rfc4514_string("CN=loopback"), timedelta(days=1)
    host = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = draft.add_extension(host, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(private + certificate.public_bytes(pem))
    return path


@pytest.fixture
def allowed(settings):
    with Counting() as loopback:
        settings.OUTBOUND_HOSTS = [loopback.host]
        yield loopback


@pytest.fixture
def other():
    with Counting() as loopback:
        yield loopback


def get(loopback, **options):
    return send(Request("GET", loopback.url, **options))


def endless(head, piece, pause=0):
    """An answer that ends only when the caller hangs up."""

    def write(connection):
        connection.write(head)
        while True:
            connection.write(piece)
            time.sleep(pause)

    return lambda received: write


def test_an_allowed_host_gets_the_request_and_its_answer_comes_back(allowed):
    allowed.answer = lambda received: (418, b"short and stout", {"X-Pot": "tea"})
    answer = send(Request("POST", f"{allowed.url}/a?b=c", {"X-Key": "k"}, b"body"))
    assert (answer.status, answer.body, answer.headers["x-pot"]) == (418, b"short and stout", "tea")
    [received] = allowed.received
    assert (received.path, received.headers["X-Key"], received.body) == ("/a?b=c", "k", b"body")


def test_a_host_that_is_not_allowed_gets_no_connection(allowed, other, settings):
    assert get(other) == Failure.NOT_ALLOWED
    settings.OUTBOUND_HOSTS = [other.host]
    assert get(allowed) == Failure.NOT_ALLOWED
    assert get(other).status == 200
    assert (allowed.connections, other.connections) == (0, 1)


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_not_followed_even_to_an_allowed_host(allowed, other, settings, status):
    settings.OUTBOUND_HOSTS = [allowed.host, other.host]
    allowed.answer = lambda received: (status, b"", {"Location": other.url})
    assert get(allowed) == Failure.REDIRECT
    assert other.connections == 0


@pytest.mark.parametrize("location", ["http://[", "http://xn--a.example.test/", "mailto:x"])
def test_a_redirect_that_makes_no_sense_is_a_failure_too(allowed, location):
    allowed.answer = lambda received: (302, b"", {"Location": location})
    assert get(allowed) == Failure.REDIRECT


def test_proxy_variables_are_ignored(allowed, other, monkeypatch):
    for name in ("http_proxy", "all_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, other.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert get(allowed).status == 200
    assert (allowed.connections, other.connections) == (1, 0)


@pytest.mark.parametrize("head", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_an_answer_that_trickles_is_cut_off(allowed, monkeypatch, head):
    monkeypatch.setattr(limits, "OUTBOUND_TIME", timedelta(seconds=0.2))
    allowed.answer = endless(head, b"x", pause=0.01)
    assert send_all([Request("GET", allowed.url)], within=PATIENCE) == [Failure.TIMEOUT]


def test_the_time_for_all_covers_those_that_wait_their_turn(allowed):
    allowed.answer = endless(b"HTTP/1.1 200 OK\r\n\r\n", b"x", pause=0.01)
    requests = [Request("GET", allowed.url)] * (3 * outbound.AT_ONCE)
    assert send_all(requests, within=timedelta(seconds=0.3)) == [Failure.TIMEOUT] * len(requests)


def test_an_answer_that_is_too_large_is_cut_off(allowed):
    allowed.answer = lambda received: (200, b"x" * limits.OUTBOUND_ANSWER_BYTES)
    assert len(get(allowed).body) == limits.OUTBOUND_ANSWER_BYTES
    allowed.answer = endless(b"HTTP/1.1 200 OK\r\n\r\n", b"x" * 8192)
    assert get(allowed) == Failure.TOO_LARGE
    assert get(allowed, reads_body=False).status == 200
    allowed.answer = endless(b"HTTP/1.1 200 OK\r\n", b"X-More: headers\r\n" * 500)
    assert get(allowed) == Failure.BROKEN


def test_a_compressed_answer_is_not_unpacked(allowed):
    packed = gzip.compress(b"x" * 2 * limits.OUTBOUND_ANSWER_BYTES)
    allowed.answer = lambda received: (200, packed, {"Content-Encoding": "gzip"})
    assert get(allowed).body == packed


@pytest.mark.parametrize(
    "sent", [b"", b"not HTTP\r\n\r\n", b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"]
)
def test_a_broken_answer_is_a_failure(allowed, sent):
    allowed.answer = lambda received: lambda connection: connection.write(sent)
    assert get(allowed) == Failure.BROKEN


def test_a_server_that_does_not_speak_tls_gets_no_https_request(allowed):
    assert send(Request("GET", f"https://{allowed.host}/")) in (Failure.UNREACHABLE, Failure.BROKEN)
    assert allowed.received == []


def test_https_needs_a_certificate_that_the_installation_trusts(settings, tmp_path, monkeypatch):
    certificate = self_signed(tmp_path / "own.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    server = Loopback()
    server._server.socket = context.wrap_socket(server._server.socket, server_side=True)
    settings.OUTBOUND_HOSTS = [server.host]
    request = Request("GET", f"https://{server.host}/")
    monkeypatch.setattr(outbound, "_tls", outbound._tls.__wrapped__)  # Read the variable anew.
    with server:
        monkeypatch.setenv("SSL_CERT_FILE", str(self_signed(tmp_path / "other.pem")))
        assert send(request) == Failure.UNREACHABLE
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert send(request).status == 200
    assert len(server.received) == 1


def test_requests_go_out_together_and_answers_keep_their_order(allowed, other):
    together = threading.Barrier(3)

    def answer(received):
        together.wait(PATIENCE.total_seconds())
        return 200, received.path.encode()

    allowed.answer = answer
    urls = [f"{allowed.url}/a", other.url, f"{allowed.url}/b", f"{allowed.url}/c"]
    a, refused, b, c = send_all([Request("GET", url) for url in urls], within=PATIENCE)
    assert (a.body, refused, b.body, c.body) == (b"/a", Failure.NOT_ALLOWED, b"/b", b"/c")


@pytest.mark.parametrize(
    ("entry", "url"),
    [
        ("example.test", "https://example.test/a?b"),
        ("example.test", "http://example.test:8080"),
        (" Example.TEST ", "HTTPS://eXample.Test/"),
        ("example.test:443", "https://example.test/"),
        ("*.example.test", "https://a.b.example.test:8443/"),
        ("*.example.test:8443", "https://a.example.test:8443/"),
        ("xn--e1afmkfd.test", "https://Пример.test/"),
        ("пример.test", "https://xn--e1afmkfd.test/"),
        ("*.пример.test:8443", "https://a.пример.test:8443/"),
        ("[2001:db8::1]:8080", "http://[2001:DB8::1]:8080/"),
    ],
)
def test_an_entry_allows(settings, entry, url):
    settings.OUTBOUND_HOSTS = []
    with pytest.raises(Invalid):
        require_allowed(url)
    settings.OUTBOUND_HOSTS = ["first.test", entry]
    require_allowed(url)


@pytest.mark.parametrize(
    ("entry", "url"),
    [
        ("example.test", "https://a.example.test/"),
        ("example.test", "https://example.test.other.test/"),
        ("example.test", "https://example.test./"),  # A resolver may take it for another name.
        ("example.test", "https://\N{CYRILLIC SMALL LETTER IE}xample.test/"),
        ("example.test", "https://other.test/example.test"),
        ("example.test", "https://other.test#@example.test"),
        ("example.test:443", "http://example.test/"),
        ("example.test:8443", "https://example.test:844/"),
        ("*.example.test", "https://example.test/"),
        ("*.example.test", "https://notexample.test/"),
        ("*.example.test", "https://other.test?.example.test"),
        ("*", "https://example.test/"),
        ("*.", "https://example.test./"),
        ("example.test/only/here", "https://example.test/"),
        ("example.test:https", "https://example.test/"),
        ("", "https://example.test/"),
    ],
)
def test_an_entry_does_not_allow(settings, entry, url):
    settings.OUTBOUND_HOSTS = [entry]
    with pytest.raises(Invalid, match="MEMORYADMIN_OUTBOUND_HOSTS") as refusal:
        require_allowed(url)
    assert refusal.value.code == "host_not_allowed"


@pytest.mark.parametrize(
    "url",
    [
        "",
        "a.example.test",
        "ftp://a.example.test/",
        "https:///path",
        "https://user:password@a.example.test/",
        "https://a.example.test@other.test/",
        "https://a.example.test:0/",
        "https://a.example.test:65536/",
        "https://a.example.test/\r\nX: y",
        "https://other.test\\.example.test/",
        "https://a b.example.test/",
        "https://a..example.test/",
        "https://xn--a.example.test/",
        f"https://{'a' * 64}.example.test/",
    ],
)
def test_only_a_plain_web_address_is_taken(settings, url):
    settings.OUTBOUND_HOSTS = ["*.example.test"]
    with pytest.raises(Invalid, match="Use an http or https address"):
        require_allowed(url)
