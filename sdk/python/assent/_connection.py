"""The way to a gate: its nodes, the token, and the retries that ride out an outage."""

from __future__ import annotations

import math
import os
import random
import re
import threading
from dataclasses import dataclass
from typing import Any
from urllib.parse import SplitResult, urlsplit

from . import _json
from ._errors import RefusedError, UnreachableError
from ._hold import HoldEnd, hold
from ._http import Exchange, Outage, Reply
from ._request import read_request
from ._waiting import Waiter, start_thread

_DEFAULT_URL = "http://127.0.0.1:7420"
_SLOWEST_LINK = 64 << 10  # in bytes a second; it gives a large body or reply the time that it needs
_SECONDS = re.compile("[0-9]{1,9}")
_ASCII_WORD = re.compile("[!-~]+")


@dataclass
class Timing:
    """Every duration that the client goes by, in seconds."""

    first_contact: float = 3  # the patience until a gate has answered
    patience: float = 30
    busy: float = 120  # the patience with a gate that is busy
    brief: float = 1  # the wait before and after a hold
    poll: float = 30  # the longest gap between a hold's heartbeats, or each wait if there is no hold
    stall: float = 15  # how late a reply may be
    cleanup: float = 3  # for tidying up after the caller has left


@dataclass
class Call:
    """One HTTP call, which is safe to repeat."""

    method: str
    path: str
    body: bytes | None = None
    key: str | None = None
    sent: bool = False  # whether some try may have reached the gate


@dataclass(frozen=True)
class Answer:
    """A 2xx reply in JSON."""

    status: int
    date: str
    value: Any


@dataclass(frozen=True)
class _Busy:
    """The answer of a working gate that has no room for a call. The call has had no effect."""

    detail: str
    retry_after: int


class Pacer:
    """Spaces tries out, but by no more than a second: after a restart, nobody can approve until the caller is back."""

    def __init__(self, waiter: Waiter) -> None:
        self._waiter = waiter
        self._step = 0.01

    async def pause(self, at_most: float) -> None:
        self._step = min(2 * self._step, 1)
        await self._waiter.sleep(min(random.SystemRandom().uniform(self._step / 2, self._step), at_most))


class Connection:
    """It is safe for threads, and holds no socket between calls."""

    def __init__(self, url: str | None, token: str | None, patience: float | None) -> None:
        if url is None:
            url = os.environ.get("ASSENT_URL") or _DEFAULT_URL
        if token is None:
            token = os.environ.get("ASSENT_TOKEN", "")
        self._nodes = [_read_url(one) for one in url.split(",")]
        self._token = token.strip()
        if not _ASCII_WORD.fullmatch(self._token):
            raise ValueError(
                "the token is missing, or is more than one word of ASCII; "
                "set ASSENT_TOKEN to what `assent tokens create --agent NAME` printed"
            )
        self.timing = Timing()
        if len(self._nodes) > 1:  # notice a frozen node, and reach another, within the gate's grace
            self.timing.poll, self.timing.stall = 10, 8
        if patience is not None:
            if math.isnan(patience) or patience < 0:
                raise ValueError("patience must be a number of seconds, 0 or more")
            self.timing.first_contact = self.timing.patience = patience
        if patience == 0:
            self.timing.busy = 0
        self._lock = threading.Lock()
        self._current = 0  # the index of the node in use
        self._reached = False

    @property
    def urls(self) -> str:
        return ",".join(node.geturl() for node in self._nodes)

    async def send(self, waiter: Waiter, call: Call, expiry: float | None = None, wait: float = 0) -> Answer:
        """Repeats a call while the gate is busy or away, for as long as the patience lasts.

        With the expiry of a pending request, by the waiter's clock, it keeps trying until then. The gate takes a call
        that it has no room for as a sign of life. `wait` is how long the gate is asked to keep the call open.
        """
        started = waiter.now()
        deadline = max(started + self.timing.busy, expiry or -math.inf)
        while True:
            result = await self._ride_out_outage(waiter, call, expiry, wait)
            if isinstance(result, Answer):
                return result
            # Those whom the gate refused together must not return together.
            pause = result.retry_after * random.SystemRandom().uniform(1, 1.5)
            if waiter.now() + pause > deadline:
                waited = waiter.now() - started
                raise RefusedError("busy", f"the gate is still busy after {waited:.0f}s: {result.detail}")
            await waiter.sleep(pause)

    async def hold(self, waiter: Waiter, read: Call) -> HoldEnd:
        """Turns the read of a request into a hold. The call that follows meets any failure again, and deals with it."""
        node = self._current
        path = _with_wait(read.path, self.timing.poll)
        end = await hold(waiter, self._nodes[node], path, self._headers(read), self.timing.poll + self.timing.stall)
        if end == "lost":  # or a silent node would be waited for twice
            self._leave(node)
        return end

    async def _ride_out_outage(self, waiter: Waiter, call: Call, expiry: float | None, wait: float) -> Answer | _Busy:
        pacer = Pacer(waiter)
        outage_began = math.inf
        tries = 0
        while True:
            started = waiter.now()
            node = self._current
            result = await self._try(waiter, self._nodes[node], call, wait)
            if not isinstance(result, Outage):
                return result
            tries += 1
            self._leave(node)
            outage_began = min(outage_began, waiter.now(), started + wait)
            if tries < len(self._nodes):  # every node gets one try, whatever the patience
                continue
            left = self._deadline(outage_began, expiry) - waiter.now()
            if left <= 0:
                raise self._unreachable(result)
            await pacer.pause(left)

    def not_a_gate(self, status: int) -> UnreachableError:
        """The error for a reply that no gate sends. It quotes nothing, since the reply could be anyone's."""
        cause = f"the reply (HTTP {status}) is not what a gate would send"
        return self._unreachable(Outage(cause, "check the URL, and any proxy in between"))

    def _unreachable(self, outage: Outage) -> UnreachableError:
        return UnreachableError(f"cannot reach the gate at {self.urls}: {outage.cause}; {outage.advice}")

    def _deadline(self, outage_began: float, expiry: float | None) -> float:
        patience = self.timing.patience if self._reached else self.timing.first_contact
        if expiry is None:
            return outage_began + patience
        # A moment past the expiry, for a last-second claim whose reply was lost.
        return max(expiry, outage_began + min(patience, self.timing.cleanup))

    def _leave(self, failed: int) -> None:
        """Moves on from a node, unless another call has done so already."""
        with self._lock:
            if self._current == failed:
                self._current = (failed + 1) % len(self._nodes)

    async def _try(self, waiter: Waiter, node: SplitResult, call: Call, wait: float) -> Answer | _Busy | Outage:
        """Makes a call once, and gives up on a node that stalls."""
        path = _with_wait(call.path, wait)
        exchange = Exchange(node)
        try:
            future = start_thread(lambda: exchange.run(call.method, path, self._headers(call), call.body), daemon=True)
            await waiter.wait(future, wait + self._allowance(len(call.body or b"")))
            if not future.done() and exchange.reply_size:
                await waiter.wait(future, self._allowance(exchange.reply_size))
            result = future.result() if future.done() else Outage("it did not answer in time")
        finally:
            exchange.abort()
            call.sent = call.sent or exchange.connected
        return self._read(result) if isinstance(result, Reply) else result

    def _allowance(self, size: int) -> float:
        """How long the gate has to take in, or send, so many bytes."""
        return self.timing.stall + size / _SLOWEST_LINK

    def _headers(self, call: Call) -> dict[str, bytes]:
        headers = {"Authorization": f"Bearer {self._token}".encode(), "Content-Type": b"application/json"}
        if call.key is not None:
            headers["Idempotency-Key"] = call.key.encode()
        return headers

    def _read(self, reply: Reply) -> Answer | _Busy | Outage:
        """Raises for any reply that is neither a success in JSON nor worth another try."""
        try:
            if reply.status // 100 == 2 and reply.media_type == "application/json":
                answer = Answer(reply.status, reply.date, _json.decode(reply.body))
                self._reached = True
                return answer
            refusal = _read_problem(reply)
        except ValueError:
            if reply.status >= 500:  # a proxy whose gate is down
                return Outage(f"the reply was HTTP {reply.status}")
            raise self.not_a_gate(reply.status) from None
        self._reached = True
        if reply.status == 503:
            return Outage(refusal.detail, "run `assent doctor` on the gate's machine")
        if refusal.code == "busy":
            seconds = int(reply.retry_after) if _SECONDS.fullmatch(reply.retry_after) else 1
            return _Busy(refusal.detail, max(seconds, 1))
        raise refusal


def _with_wait(path: str, seconds: float) -> str:
    return f"{path}?wait={seconds:g}s" if seconds else path


def _read_problem(reply: Reply) -> RefusedError:
    """Reads one of the gate's own errors, or raises ValueError."""
    if reply.status < 400 or reply.media_type != "application/problem+json":
        raise ValueError("it is not a problem")
    problem = _json.decode(reply.body)
    if not isinstance(problem, dict) or not problem.get("code"):
        raise ValueError("a problem has a code")
    request = read_request(problem["request"]) if problem.get("request") else None
    return RefusedError(str(problem["code"]), str(problem.get("detail", "")), request)


def _read_url(text: str) -> SplitResult:
    # The error does not quote the URL, which may hold a password.
    invalid = ValueError(
        "the gate's URL is not valid; write it as http://HOST:PORT or https://HOST, with no password or query"
    )
    text = text.strip().rstrip("/")
    try:
        url = urlsplit(text)
        has_address = url.port != 0 and url.hostname
    except ValueError:
        raise invalid from None
    has_extras = "@" in url.netloc or "?" in text or "#" in text
    if url.scheme not in ("http", "https") or not has_address or has_extras or not _ASCII_WORD.fullmatch(text):
        raise invalid
    return url
