"""A real gate with a person at it, and a scripted server that stands in for a faulty one. Both are on loopback."""

import contextlib
import http.client
import json
import os
import queue
import re
import secrets
import socket
import subprocess
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from assent import Assent
from assent._waiting import start_thread

HANG = 120  # seconds; only so that a hang fails its test

SETTINGS = """listen = "{address}"
inbox.queue = true
limits.pending_per_agent = 1000

[[rules]]
name = "small"
tool = "refund"
when = "args.amount == 1"
effect = "allow"
"""


def in_background(work):
    return start_thread(work, daemon=True)


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


class Server:
    """A running `assent serve`, with the person ana."""

    def __init__(self, home):
        self.address = free_address()
        self._env = {"ASSENT_HOME": str(home)}
        (home / "assent.toml").write_text(SETTINGS.format(address=self.address))
        self.cli("people", "add", "ana")
        self.ana = self.cli("tokens", "create", "--person", "ana")
        self._process = subprocess.Popen([os.environ["ASSENT_BIN"], "serve"], env=self._env, stderr=subprocess.PIPE)
        assert any(b"msg=listening" in line for line in self._process.stderr), "the gate did not start"
        self._log = in_background(self._process.stderr.read)

    def cli(self, *args):
        return subprocess.check_output([os.environ["ASSENT_BIN"], *args], env=self._env, text=True).strip()

    def stop(self):
        self._process.kill()
        self._log.result(HANG)
        self._process.communicate()


class Gate:
    """One test's view of the server: an agent of its own, and what ana does about its requests."""

    def __init__(self, server):
        self._server = server
        self.url = "http://" + server.address
        self.agent = "bot-" + secrets.token_hex(4)
        self.token = server.cli("tokens", "create", "--agent", self.agent, "--owner", "ana")
        self._stream = http.client.HTTPConnection(server.address, timeout=HANG)
        self._stream.request("GET", "/v1/events", headers={"Authorization": "Bearer " + server.ana})
        self._events = self._stream.getresponse()

    def close(self):
        self._stream.close()
        self.call("POST", "/v1/resume")

    def call(self, method, path, body=None, token=None):
        with contextlib.closing(http.client.HTTPConnection(self._server.address, timeout=HANG)) as connection:
            headers = {"Authorization": "Bearer " + (token or self._server.ana)}
            connection.request(method, path, body and json.dumps(body), headers)
            reply = connection.getresponse()
            value = json.load(reply)
        assert reply.status == 200, value
        return value

    def next_event(self, *names):
        """Waits for the next step with one of these names, and returns its request."""
        for line in self._events:
            if line.startswith(b"data:"):
                event = json.loads(line[5:])
                if event["event"] in names and event.get("agent") == self.agent:
                    return event["request"]
        raise AssertionError("the gate stopped")

    def asked(self):
        return self.next_event("requested")

    def approve(self, request, **more):
        self.call("POST", f"/v1/requests/{request['id']}/decision", {"decision": "approve_once", **more})

    def approve_always(self, request):
        """Makes a grant, so that a second request for the same call would be approved at once."""
        self.approve(request, decision="approve_always")

    def deny(self, request, comment):
        self.call("POST", f"/v1/requests/{request['id']}/decision", {"decision": "deny", "comment": comment})

    def pause_past_what_is_stored(self):
        """After this, the gate only counts the agent's denied calls."""
        self.call("POST", "/v1/pause")
        Assent(self.url, self.token).detach("refund", {"note": "x " * (1 << 19)})

    def requests(self):
        """Lists the agent's requests, oldest first."""
        return self.call("GET", "/v1/requests?limit=1000", token=self.token)["items"][::-1]

    def only(self):
        [request] = self.requests()
        return request


@dataclass
class Heard:
    """One call, as a scripted server got it. Its step is create, get, hold, claim, outcome or cancel."""

    step: str
    path: str
    headers: object
    body: bytes


def request(status="pending", **more):
    times = {"created_at": "2030-01-01T00:00:00Z", "expires_at": "2030-01-01T00:10:00.5Z"}
    return {"id": "r1", "status": status, "message": f"It is {status}.", **times, **more}


def problem(status, code, about=None):
    return status, {"code": code, "detail": f"It is {code}.", "request": about}


RUNNING = request("approved", outcome="running")
DROP = object()  # closes the connection with no reply
HOLD = object()  # sends nothing until the client leaves


class Scripted(ThreadingHTTPServer):
    """Gives each step its replies in turn, and repeats the last. By default, a person approves.

    A reply is (status, JSON), raw bytes, DROP, HOLD, or a function that returns one of those.
    """

    request_queue_size = 1024

    def __init__(self, tls=None, **replies):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.heard = []
        self.holding = queue.Queue()
        self.replies = {
            "create": [(201, request())],
            "hold": [(200, request())],
            "claim": [(200, RUNNING)],
            "outcome": [(200, request("approved", outcome="succeeded"))],
            "cancel": [(200, request("cancelled"))],
            **replies,
        }
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def steps(self):
        return [call.step for call in self.heard]

    def calls(self, step):
        return [call for call in self.heard if call.step == step]

    def reported(self):
        return json.loads(self.calls("outcome")[-1].body)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer("hold" if self.headers["Upgrade"] else "get")

    def do_POST(self):
        step = re.search("/(claim|outcome|cancel)", self.path)
        self._answer(step[1] if step else "create")

    def _answer(self, step):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.heard.append(Heard(step, self.path, self.headers, body))
        replies = self.server.replies[step]
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if callable(reply):
            reply = reply()
        if isinstance(reply, tuple):
            status, value = reply
            text = value if isinstance(value, str) else json.dumps(value)
            media = "application/json" if status < 400 else "application/problem+json"
            reply = (
                f"HTTP/1.1 {status} X\r\nContent-Type: {media}\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()
            )
        with contextlib.suppress(OSError):  # the client may have left
            if reply is HOLD:
                self.server.holding.put(step)
                self.rfile.read(1)
            elif reply is not DROP:
                self.wfile.write(reply)
