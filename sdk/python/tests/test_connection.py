"""Outages, nodes, and where the token may go."""

import socket
import ssl
import subprocess
import sys
import traceback
from pathlib import Path

import pytest

from assent import Assent, AsyncAssent, RefusedError, UnreachableError, _http
from assent._protocol import Protocol
from assent._waiting import BlockingWaiter
from gates import DROP, HOLD, RUNNING, free_address, in_background, problem, request


class Clock(BlockingWaiter):
    """Time passes only in sleeps, which take none."""

    seconds = 0

    def now(self):
        return self.seconds

    async def sleep(self, seconds):
        self.seconds += max(seconds, 0)


def with_clock(url, **options):
    client, clock = Assent(url, "t", **options), Clock()
    client._protocol = Protocol(client._connection, clock)
    return client, clock


@pytest.mark.parametrize(("patience", "at_first", "later"), [(None, 3, 30), (7, 7, 7), (0, 0, 0)])
def test_patience(scripted, patience, at_first, later):
    server = scripted(get=[DROP])
    client, clock = with_clock(server.url, patience=patience)
    with pytest.raises(UnreachableError, match="check that `assent serve` is running"):
        client.get("r1")
    assert clock.seconds == pytest.approx(at_first)
    server.replies["get"] = [problem(503, "unavailable")]
    with pytest.raises(UnreachableError, match="It is unavailable.*assent doctor"):
        client.get("r1")
    assert clock.seconds == pytest.approx(at_first + later)


@pytest.mark.parametrize(("date", "waited"), [("", 600.5), ("Date: Tue, 01 Jan 2030 00:09:00 GMT\r\n", 60.5)])
def test_a_pending_request_is_waited_for_until_it_expires_by_this_machines_clock(scripted, date, waited):
    created = f"HTTP/1.1 201 X\r\nContent-Type: application/json\r\n{date}\r\n{request()}".replace("'", '"')
    server = scripted(create=[created.encode()], claim=[DROP])
    client, clock = with_clock(server.url, patience=0)
    with pytest.raises(UnreachableError):
        client.guard("refund", {}, pytest.fail)
    assert clock.seconds == pytest.approx(waited)
    assert server.steps[-1] == "cancel"


def test_every_kind_of_outage_is_ridden_out(connect, scripted):
    bad_gateway = b"HTTP/1.1 502 X\r\nContent-Type: text/html\r\n\r\nBad gateway"
    cut_short = b"HTTP/1.1 200 X\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{"
    cut_chunk = b"HTTP/1.1 200 X\r\nContent-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n9\r\n{"
    server = scripted(claim=[problem(503, "unavailable"), DROP, bad_gateway, cut_short, cut_chunk, (200, RUNNING)])
    assert connect(server.url).guard("refund", {"amount": 4}, dict) == {"amount": 4}
    assert server.steps == ["create", *["claim"] * 6, "outcome"]


def test_each_node_is_tried_and_the_one_that_works_is_kept(connect, scripted):
    failing, working = scripted(create=[DROP]), scripted()
    client = connect(f"http://{free_address()}, {failing.url},{working.url}/behind/proxy/", patience=0)
    client.guard("refund", {}, dict)
    assert failing.steps == ["create"]
    assert working.steps == ["create", "claim", "outcome"]
    assert working.calls("claim")[0].path == "/behind/proxy/v1/requests/r1/claim?wait=1s"
    assert failing.heard[0].headers["Idempotency-Key"] == working.heard[0].headers["Idempotency-Key"]


def test_a_frozen_node_is_left(connect, scripted):
    frozen, working = scripted(create=[HOLD]), scripted()
    client = connect(f"{frozen.url},{working.url}", patience=120)
    client._connection.timing.stall = 0.2
    assert client.detach("refund", {}).id == "r1"
    assert frozen.holding.get(timeout=120) == "create"


def busy(retry_after):
    body = '{"code": "busy", "detail": "There is no room."}'
    headers = f"Content-Type: application/problem+json\r\nContent-Length: {len(body)}\r\nRetry-After: {retry_after}"
    return f"HTTP/1.1 429 X\r\n{headers}\r\n\r\n{body}".encode()


@pytest.mark.parametrize(("retry_after", "least"), [("10", 10), ("0", 1), ("soon", 1)])
def test_a_busy_gate_is_given_the_time_that_it_asks_for(scripted, retry_after, least):
    server, other = scripted(create=[busy(retry_after), (201, request())]), scripted()
    client, clock = with_clock(f"{server.url},{other.url}", patience=0.001)
    client.detach("refund", {})
    assert least <= clock.seconds <= 1.5 * least
    assert (server.steps, other.steps) == (["create", "create"], [])


@pytest.mark.parametrize(("step", "patience", "limit"), [("create", None, 120), ("create", 0, 0), ("claim", 0, 600.5)])
def test_how_long_a_busy_gate_is_tried(scripted, step, patience, limit):
    client, clock = with_clock(scripted(**{step: [busy(20)]}).url, patience=patience)
    with pytest.raises(RefusedError, match="still busy.*no room") as caught:
        client.guard("refund", {}, pytest.fail)
    assert caught.value.code == "busy"
    assert limit - 30 < clock.seconds <= limit


def test_a_large_call_that_is_refused_unread_is_busy_and_no_outage(connect):
    def refuse(listener):
        with listener.accept()[0] as line:
            line.recv(1024)
            line.sendall(busy(1))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        in_background(lambda: refuse(listener))
        client = connect(f"http://127.0.0.1:{listener.getsockname()[1]}", patience=0)
        with pytest.raises(RefusedError, match="still busy"):
            client.detach("write", {"content": "x" * 4_100_000})


def test_a_node_that_freezes_in_a_hold_is_left(connect, scripted):
    frozen, working = scripted(claim=[(202, request())], hold=[HOLD]), scripted()
    client = connect(f"{frozen.url},{working.url}")
    client._connection.timing.poll, client._connection.timing.stall = 0.1, 2
    client.guard("refund", {}, dict)
    assert (frozen.steps, working.steps) == (["create", "claim", "hold"], ["claim", "outcome"])


def test_the_token_follows_no_redirect_and_no_proxy(connect, scripted, monkeypatch):
    elsewhere = scripted()
    for name in ["http_proxy", "HTTP_PROXY", "all_proxy"]:
        monkeypatch.setenv(name, elsewhere.url)
    monkeypatch.setenv("no_proxy", "")
    server = scripted(create=[f"HTTP/1.1 307 X\r\nLocation: {elsewhere.url}/v1/requests\r\n\r\n".encode()])
    with pytest.raises(UnreachableError, match="HTTP 307"):
        connect(server.url).detach("refund", {})
    assert (server.steps, elsewhere.steps) == (["create"], [])


@pytest.mark.parametrize("reply", [b"Bearer the-token\r\n\r\n", (200, '"the-token'), (200, {"id": "the-token"})])
def test_the_token_is_in_no_error_even_if_it_is_echoed(connect, scripted, reply):
    with pytest.raises(UnreachableError) as caught:
        connect(scripted(create=[reply]).url, patience=0).detach("refund", {})
    assert "the-token" not in "".join(traceback.format_exception(caught.value)) + repr(caught.value)


def test_settings_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("ASSENT_TOKEN", " the-token\n")
    monkeypatch.setenv("ASSENT_URL", "")
    assert repr(Assent()) == "Assent('http://127.0.0.1:7420')"
    monkeypatch.setenv("ASSENT_URL", "http://[::1]:1/")
    assert repr(AsyncAssent()) == "AsyncAssent('http://[::1]:1')"


@pytest.mark.parametrize(
    "url",
    [
        "",
        "127.0.0.1:1",
        "ftp://h",
        "http://",
        "http://a:hunter2@h",
        "http://h?",
        "http://h#x",
        "http://h:hunter2",
        "http://h,",
    ],
)
def test_a_bad_url_is_refused_and_not_quoted(url):
    with pytest.raises(ValueError, match="URL is not valid") as caught:
        Assent(url, "t")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("token", ["", "Bearer hunter2", "hunter2\r\nHost: h", "hunter2é"])
def test_a_bad_token_is_refused_and_not_quoted(token):
    with pytest.raises(ValueError, match="set ASSENT_TOKEN") as caught:
        Assent("http://127.0.0.1:1", token)
    assert "hunter2" not in str(caught.value)


def test_a_certificate_must_be_trusted(connect, scripted, tmp_path, monkeypatch):
    pem = tmp_path / "gate.pem"
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", tmp_path / "gate.key"]
    name = ["-subj", "/CN=gate", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([Path(sys.base_prefix, "bin", "openssl"), "req", "-x509", *key, *name, "-out", pem], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem, tmp_path / "gate.key")
    server = scripted(tls=tls)

    with pytest.raises(UnreachableError, match="CERTIFICATE_VERIFY_FAILED"):
        connect(server.url, patience=0).detach("refund", {})
    assert server.steps == []

    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    _http._tls_context.cache_clear()
    assert connect(server.url).guard("refund", {"amount": 4}, dict) == {"amount": 4}
