"""The only difference between the sync client and the async one: how they wait.

The protocol is written once, as coroutines that wait through a Waiter. With a LoopWaiter they run on asyncio.
A BlockingWaiter never suspends, so `run_blocking` can run the same coroutines with no event loop at all.
"""

from __future__ import annotations

import asyncio
import concurrent.futures
import inspect
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


class Waiter(ABC):
    def now(self) -> float:
        return time.monotonic()

    async def sleep(self, seconds: float) -> None:
        never: Future[None] = Future()
        await self.wait(never, seconds)

    @abstractmethod
    async def wait(self, future: Future[Any], seconds: float) -> None:
        """Returns once the future is done, or the time is up. It raises if the caller is cancelled."""

    @abstractmethod
    async def call(self, function: Callable[[T], Any], argument: T) -> Any:
        """Calls one of the user's functions to its end."""

    def check_function(self, function: Callable[..., Any], name: str) -> None:
        """Raises TypeError unless `call` can run the function."""
        if not callable(function):
            raise TypeError(f"{name} must be a function, not its result")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(f"{name} is a generator, so calling it would run nothing; return a list instead")
        try:
            signature = inspect.signature(function)
        except ValueError:  # some built-in functions do not tell
            return
        try:
            signature.bind(None)
        except TypeError:
            raise TypeError(f"{name} must take exactly one argument, and go by what it is given") from None


class LoopWaiter(Waiter):
    """Waits on the running asyncio loop."""

    async def wait(self, future: Future[Any], seconds: float) -> None:
        on_loop = asyncio.wrap_future(future)
        try:
            await asyncio.wait([on_loop], timeout=seconds)
        finally:
            on_loop.cancel()  # a future that is running goes on, and no longer needs the loop

    async def call(self, function: Callable[[T], Any], argument: T) -> Any:
        value = function(argument)
        return await value if inspect.isawaitable(value) else value


class BlockingWaiter(Waiter):
    """Blocks its thread. It calls `check` often, which may end the wait by raising."""

    _SLICE = 0.1  # on Windows, Ctrl-C is noticed only between waits

    def __init__(self, check: Callable[[], None] = lambda: None) -> None:
        self._check = check

    async def wait(self, future: Future[Any], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not future.done() and time.monotonic() < deadline:
            self._check()
            concurrent.futures.wait([future], min(self._SLICE, deadline - time.monotonic()))
        self._check()

    async def call(self, function: Callable[[T], Any], argument: T) -> Any:
        try:
            value = function(argument)
        except StopIteration as stop:
            raise _CarriedStopError(stop) from None
        if inspect.iscoroutine(value):
            value.close()
            raise TypeError("the function returned a coroutine, which did not run; use AsyncAssent")
        return value

    def check_function(self, function: Callable[..., Any], name: str) -> None:
        super().check_function(function, name)
        if inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__):
            raise TypeError(f"{name} is async, so this client cannot run it; use AsyncAssent")


class _CarriedStopError(Exception):
    """Carries a function's StopIteration out to its caller. Python lets none leave a coroutine."""


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine that waits only through a BlockingWaiter."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        value: T = finished.value
        return value
    except _CarriedStopError as carried:
        raise carried.args[0] from None
    raise AssertionError("a blocking call waited for an event loop")


def start_thread(work: Callable[[], T], *, daemon: bool) -> Future[T]:
    """Runs work on a thread of its own. In a pool, long waits would queue up behind one another."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name="assent", daemon=daemon).start()
    return future
