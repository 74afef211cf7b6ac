"""One HTTP exchange. It uses `http.client`, which follows no redirect and knows of no proxy."""

from __future__ import annotations

import contextlib
import functools
import http.client
import socket
import ssl
import threading
from dataclasses import dataclass
from urllib.parse import SplitResult

MAX_BODY = 4 << 20  # the most that the gate reads
_MAX_REPLY = 64 << 20
_CONNECT_SECONDS = 3


@dataclass(frozen=True)
class Reply:
    status: int
    media_type: str
    date: str
    body: bytes


@dataclass(frozen=True)
class Outage:
    """A failure that another try may cure."""

    cause: str
    advice: str = "check that `assent serve` is running there"


class Exchange:
    """`run` blocks one thread until the reply is in, and `abort` stops it from another."""

    def __init__(self, node: SplitResult) -> None:
        self.connected = False
        """Whether the call may have reached the gate. It does not change after `abort`."""
        self.reply_size = 0
        """How many bytes to expect, once the reply has begun."""
        self._node = node
        self._lock = threading.Lock()
        self._aborted = False
        self._socket: socket.socket | None = None

    def run(self, method: str, path: str, headers: dict[str, bytes], body: bytes | None) -> Reply | Outage:
        connection = _new_connection(self._node)
        try:
            connection.connect()
            connection.sock.settimeout(None)  # whoever waits for the reply keeps the time
            with self._lock:
                if self._aborted:
                    return Outage("the call was stopped")
                self._socket = connection.sock
                self.connected = True
            connection.request(method, self._node.path + path, body, headers)
            return self._read(connection.getresponse())
        except OSError as error:
            return Outage(error.strerror or str(error))
        except (http.client.HTTPException, ValueError) as error:  # its text quotes the reply, which could be anyone's
            return Outage(f"the reply was broken ({type(error).__name__})")
        finally:
            with self._lock:
                self._socket = None
            connection.close()

    def _read(self, response: http.client.HTTPResponse) -> Reply | Outage:
        with response:
            self.reply_size = min(response.length or MAX_BODY, _MAX_REPLY)
            body = response.read(_MAX_REPLY)
            if response.length:
                return Outage("the reply broke off")
            return Reply(response.status, response.headers.get_content_type(), response.getheader("Date", ""), body)

    def abort(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._aborted = True
            if self._socket is not None:
                # A TLS socket's own shutdown drops its encryption first, while the other thread may be sending.
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)


def _new_connection(node: SplitResult) -> http.client.HTTPConnection:
    if node.scheme == "https":
        return http.client.HTTPSConnection(node.netloc, timeout=_CONNECT_SECONDS, context=_tls_context())
    return http.client.HTTPConnection(node.netloc, timeout=_CONNECT_SECONDS)


@functools.cache
def _tls_context() -> ssl.SSLContext:
    return ssl.create_default_context()
