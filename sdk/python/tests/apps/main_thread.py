"""For tests that signal a program as soon as it has asked, which is sooner than Python can always take a signal."""

import asyncio
import contextlib
import signal
import sys
import threading
import time
import traceback


def wait_until_it_rests():
    """Returns once the main thread waits for its workers. A signal may find it starting one until then."""
    while True:
        stack = traceback.extract_stack(sys._current_frames()[threading.main_thread().ident])
        if stack[-1].name == "wait" and any(frame.filename.endswith("futures/_base.py") for frame in stack):
            return
        time.sleep(0.001)


@contextlib.contextmanager
def kept_awake():
    """Python leaves a signal unhandled if it comes just as the main thread goes to sleep, until another wakes it."""
    previous = signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def run_until_ctrl_c(coroutine):
    """Is asyncio.run, with Ctrl-C as a cancellation. Python 3.10 would raise it anywhere, even inside the loop."""

    async def main():
        asyncio.get_running_loop().add_signal_handler(signal.SIGINT, asyncio.current_task().cancel)
        return await coroutine

    return asyncio.run(main())
