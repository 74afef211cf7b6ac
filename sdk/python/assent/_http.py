"""One HTTP exchange. It uses `http.client`, which follows no redirect and knows of no proxy."""

from __future__ import annotations

import contextlib
import functools
import http.client
import socket
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import SplitResult

T = TypeVar("T")

MAX_BODY = 4 << 20  # the most that the gate reads
_MAX_REPLY = 64 << 20
_CONNECT_SECONDS = 3


@dataclass(frozen=True)
class Reply:
    status: int
    media_type: str
    date: str
    retry_after: str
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
        return self.run_with(lambda response, _: self._read(response), method, path, headers, body)

    def run_with(
        self,
        read: Callable[[http.client.HTTPResponse, socket.socket], T],
        method: str,
        path: str,
        headers: dict[str, bytes],
        body: bytes | None,
    ) -> T | Outage:
        """Is `run` for a caller that reads the reply itself, and may go on to use the socket."""
        connection = _new_connection(self._node)
        try:
            connection.connect()
            line = connection.sock
            line.settimeout(None)  # whoever waits for the reply keeps the time
            with self._lock:
                if self._aborted:
                    return Outage("the call was stopped")
                self._socket = line
                self.connected = True
            # A gate that refuses a large body may hang up before its end. Its answer is still there to be read.
            with contextlib.suppress(ConnectionError, ssl.SSLEOFError):
                connection.request(method, self._node.path + path, body, headers)
            with connection.getresponse() as response:
                return read(response, line)
        except OSError as error:
            return Outage(error.strerror or str(error))
        except (http.client.HTTPException, ValueError) as error:  # its text quotes the reply, which could be anyone's
            return Outage(f"the reply was broken ({type(error).__name__})")
        finally:
            with self._lock:
                self._socket = None
            connection.close()

    def _read(self, response: http.client.HTTPResponse) -> Reply | Outage:
        self.reply_size = min(response.length or MAX_BODY, _MAX_REPLY)
        body = response.read(_MAX_REPLY)
        if response.length:
            return Outage("the reply broke off")
        date, retry_after = response.getheader("Date", ""), response.getheader("Retry-After", "")
        return Reply(response.status, response.headers.get_content_type(), date, retry_after, body)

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
