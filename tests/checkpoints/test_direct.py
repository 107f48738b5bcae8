"""The saver's own socket, against servers that answer as proxies do."""

import ssl
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address
from threading import Thread

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from memoryadmin_client import NetworkError
from memoryadmin_client.langgraph import MemoryAdminSaver

from tests.checkpoints.scripted import on

NOTHING = b'{"generation": null, "claim": null, "latest": "", "checkpoint": null, "pieces": []}'


class Empty(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.seen.append((self.path, self.client_address[1], "User-Agent" in self.headers))
        self.send_response(200)
        if self.server.style == "chunked":
            self.send_header("Transfer-Encoding", "chunked")
            body = b"%x\r\n%s\r\n0\r\n\r\n" % (len(NOTHING), NOTHING)
        else:
            self.send_header("Content-Length", str(len(body := NOTHING)))
            self.send_header("Connection", self.server.style)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(style, certificate=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Empty) as server:
        server.style, server.seen = style, []
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificate)
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def read_three_times(url):
    with MemoryAdminSaver(url, "ma_key", max_retries=0) as saver:
        assert [saver.get_tuple(on()) for _ in range(3)] == [None] * 3


@pytest.mark.parametrize(
    ("style", "connections", "through_httpx"),
    [
        ("keep-alive", 1, [False] * 3),
        ("close", 3, [False] * 3),
        ("chunked", 2, [False, True, True, True]),
    ],
)
def test_each_kind_of_answer_is_read(style, connections, through_httpx):
    with serving(style) as server:
        read_three_times(f"http://127.0.0.1:{server.server_port}/memory")

    paths, ports, agents = zip(*server.seen, strict=True)
    assert set(paths) == {"/memory/api/v1/checkpoints/packed/read/"}
    assert (len(set(ports)), list(agents)) == (connections, through_httpx)


def test_a_certificate_is_checked(tmp_path, monkeypatch):
    certificate = self_signed(tmp_path / "server.pem")

    with serving("keep-alive", certificate) as server:
        url = f"https://127.0.0.1:{server.server_port}"
        with pytest.raises(NetworkError, match="CERTIFICATE_VERIFY_FAILED"):
            read_three_times(url)
        assert server.seen == []
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        read_three_times(url)

    assert [through_httpx for *_, through_httpx in server.seen] == [False] * 3


def self_signed(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    path.write_bytes(private + certificate.public_bytes(pem))
    return path
