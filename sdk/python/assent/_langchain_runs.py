"""Two places where the way in which LangGraph runs tools would leave a guarded call behind."""

from __future__ import annotations

import asyncio
import contextlib
import sys
import threading
from collections.abc import AsyncIterator
from contextvars import ContextVar

from ._waiting import BlockingWaiter

_unfinished: dict[asyncio.Future[None], object] = {}  # a future for each guarded call, and the node that it is in
_enclosing_node: ContextVar[object] = ContextVar("assent_node", default=None)


@contextlib.asynccontextmanager
async def raising_last(task: object) -> AsyncIterator[None]:
    """Holds back a call's interrupt, or its error, until the other guarded calls of the same task have come to rest.

    An async ToolNode ends at the first of those, and abandons its other calls, which go on waiting or running.
    """
    loop = asyncio.get_running_loop()
    node = (loop, task)
    if _enclosing_node.get() == node:  # one guarded tool is calling another, and must not be waited for
        yield
        return
    finished = loop.create_future()
    _unfinished[finished] = node
    entered = _enclosing_node.set(node)
    try:
        try:
            yield
        finally:
            del _unfinished[finished]
            finished.set_result(None)
            _enclosing_node.reset(entered)
    except Exception:
        others = [call for call, its_node in _unfinished.copy().items() if its_node == node]
        if others:
            await asyncio.wait(others)
        raise


def waiter_that_sees_ctrl_c() -> BlockingWaiter:
    """Returns a waiter that Ctrl-C stops, or a signal handler that exits, on any thread.

    A sync graph runs its tools on other threads. Ctrl-C reaches only the main one, which then waits for them, so an
    approval would still run the tool. All that those threads can see is the exception that it is handling.
    If Ctrl-C finds it starting such a thread, it does not wait for that one, which can then only see it end.
    """
    earlier = _handled_by_main_thread()
    stopped = False

    def check() -> None:
        nonlocal stopped
        if stopped:  # it raises once, so that the withdrawal is waited for
            return
        handled = _handled_by_main_thread()
        if isinstance(handled, KeyboardInterrupt | SystemExit) and handled is not earlier:
            stopped = True
            raise type(handled)(*handled.args)
        if not threading.main_thread().is_alive():
            stopped = True
            raise RuntimeError("the main thread has ended, so this call was withdrawn; have it wait for the run")

    return BlockingWaiter(check)


def _handled_by_main_thread() -> object:
    handled: object = sys._current_exceptions().get(threading.main_thread().ident or 0)
    return handled[1] if isinstance(handled, tuple) else handled  # a tuple before Python 3.12
