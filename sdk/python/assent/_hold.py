"""A hold: a wait that lasts until its request is answered, and costs one byte each way now and then."""

from __future__ import annotations

import contextlib
import http.client
import queue
import socket
from concurrent.futures import Future
from typing import Literal
from urllib.parse import SplitResult

from ._http import Exchange, Outage
from ._waiting import Waiter, start_thread

_BEAT = b"."
_OVER = b"!"
_UPGRADE = {"Connection": b"Upgrade", "Upgrade": b"assent-hold"}

HoldEnd = Literal[
    "over",  # there may be news
    "lost",  # the node fell silent, or gave up
    "failed",  # none began, but one may next time
    "refused",  # the gate, or a proxy before it, does not carry holds
]

# Where the hold's thread puts what it hears next: None for a heartbeat.
_News = Future[HoldEnd | None]


async def hold(waiter: Waiter, node: SplitResult, path: str, headers: dict[str, bytes], silence: float) -> HoldEnd:
    """Sends each heartbeat back until the hold ends, or the node has been silent for so many seconds.

    The thread echoes only when the caller asks for more news. So a caller whose event loop is stuck counts as gone.
    """
    exchange = Exchange(node)
    asked: queue.SimpleQueue[_News | None] = queue.SimpleQueue()
    news = _ask_for_news(asked)
    try:
        start_thread(lambda: _Listener(asked).run(exchange, path, headers), daemon=True)
        while True:
            await waiter.wait(news, silence)
            end = news.result() if news.done() else "lost"
            if end is not None:
                return end
            news = _ask_for_news(asked)
    finally:
        asked.put(None)
        exchange.abort()


def _ask_for_news(asked: queue.SimpleQueue[_News | None]) -> _News:
    news: _News = Future()
    news.set_running_or_notify_cancel()  # so that a waiter cannot cancel it
    asked.put(news)
    return news


class _Listener:
    """The thread of a hold. It answers each request for news, until it is handed None."""

    def __init__(self, asked: queue.SimpleQueue[_News | None]) -> None:
        self._asked = asked
        self._news = asked.get()

    def run(self, exchange: Exchange, path: str, headers: dict[str, bytes]) -> None:
        end = exchange.run_with(self._listen, "GET", path, headers | _UPGRADE, None)
        if self._news is not None:
            self._news.set_result("failed" if isinstance(end, Outage) else end)

    def _listen(self, response: http.client.HTTPResponse, line: socket.socket) -> HoldEnd:
        if response.status != 101:
            return "failed" if response.status == 429 or response.status >= 500 else "refused"
        with contextlib.suppress(OSError):
            while self._news is not None:
                received = response.fp.read(1)  # the response's own `read` takes a 101 to have no body
                if received != _BEAT:
                    return "over" if received == _OVER else "lost"
                self._news.set_result(None)
                self._news = self._asked.get()
                line.sendall(_BEAT)
        return "lost"
