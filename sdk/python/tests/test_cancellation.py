"""Cancellation withdraws, wherever it lands, and the function does not start."""

import asyncio
import signal
import subprocess
import sys
import threading

import pytest

from assent import Assent, AsyncAssent
from gates import HANG, HOLD, RUNNING, in_background, problem, request


def never(args):
    pytest.fail("it ran")


def press_ctrl_c(server, call):
    def press():
        server.holding.get(timeout=HANG)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    client = Assent(server.url, "t")
    client._connection.timing.cleanup = HANG
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    try:
        in_background(press)
        with pytest.raises(KeyboardInterrupt):
            call(client)
    finally:
        signal.signal(signal.SIGINT, previous)


def cancel_task(server, call):
    async def main():
        client = AsyncAssent(server.url, "t")
        client._connection.timing.cleanup = HANG
        task = asyncio.create_task(call(client))
        await asyncio.to_thread(server.holding.get, timeout=HANG)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())


@pytest.fixture(params=[press_ctrl_c, cancel_task])
def cancel_when_held(request):
    return request.param


def guard(client):
    return client.guard("refund", {}, never)


@pytest.mark.parametrize(
    "call",
    [guard, lambda c: c.ask("Which?"), lambda c: c.detach("refund", {}), lambda c: c.propose("refund", {})],
    ids=["guard", "ask", "detach", "propose"],
)
def test_during_the_create(scripted, cancel_when_held, call):
    server = scripted(create=[HOLD, (201, request())])
    cancel_when_held(server, call)
    assert server.steps == ["create", "create", "cancel"]
    assert len({one.headers["Idempotency-Key"] for one in server.calls("create")}) == 1


def test_a_request_that_its_key_can_find_again_is_kept(scripted, cancel_when_held):
    server = scripted(create=[HOLD])
    cancel_when_held(server, lambda client: client.detach("refund", {}, key="k"))
    assert server.steps == ["create"]


def test_during_the_wait(scripted, cancel_when_held):
    server = scripted(claim=[HOLD])
    cancel_when_held(server, guard)
    assert server.steps == ["create", "claim", "cancel"]


def test_a_claim_that_got_through_is_reported_as_not_started(scripted, cancel_when_held):
    server = scripted(claim=[HOLD, (200, RUNNING)], cancel=[problem(409, "ended", RUNNING)])
    cancel_when_held(server, guard)
    assert server.reported() == {"outcome": "failed", "result": "The caller stopped before it started the run."}


def test_anothers_claim_is_left_alone(scripted, cancel_when_held):
    server = scripted(claim=[HOLD, problem(409, "already_claimed", RUNNING)], cancel=[problem(409, "ended", RUNNING)])
    cancel_when_held(server, guard)
    assert server.steps == ["create", "claim", "cancel", "claim"]


@pytest.mark.parametrize(("reply", "then"), [((202, request()), []), ((200, RUNNING), ["outcome"])])
def test_a_resume_never_withdraws(scripted, cancel_when_held, reply, then):
    server = scripted(claim=[HOLD, reply])
    cancel_when_held(server, lambda client: client.resume("r1", {}, never))
    assert server.steps == ["claim", "claim", *then]


def test_during_the_report(scripted, cancel_when_held):
    server = scripted(outcome=[HOLD, (200, request("approved", outcome="succeeded"))])
    cancel_when_held(server, lambda client: client.guard("refund", {}, lambda args: "done"))
    assert server.steps == ["create", "claim", "outcome", "outcome"]
    assert server.reported() == {"outcome": "succeeded", "result": "done"}


def test_a_run_that_is_cut_off_ends_as_unknown(scripted):
    server = scripted()

    async def function(args):
        server.holding.put("run")
        await asyncio.Event().wait()

    cancel_task(server, lambda client: client.guard("refund", {}, function))
    assert server.reported()["outcome"] == "unknown"


def test_an_error_in_on_pending_withdraws(connect, scripted):
    server = scripted()
    with pytest.raises(ZeroDivisionError):
        connect(server.url).guard("refund", {}, never, on_pending=lambda _: 1 / 0)
    assert server.steps == ["create", "cancel"]


def test_a_frozen_gate_does_not_hold_up_the_cancellation(scripted):
    server = scripted(cancel=[HOLD])
    client = Assent(server.url, "t")
    client._connection.timing.cleanup = 0.05
    client._connection.timing.stall = 10 * HANG
    result = in_background(lambda: client.guard("refund", {}, never, on_pending=lambda _: 1 / 0))
    assert isinstance(result.exception(HANG), ZeroDivisionError)


def run_python(server, program):
    command = [sys.executable, "-c", program, server.url]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_a_withdrawal_outlasts_a_second_cancellation_and_the_loop(scripted):
    server = scripted(claim=[HOLD])
    process = run_python(
        server,
        """if True:
        import asyncio, sys, assent
        async def main():
            task = asyncio.create_task(assent.AsyncAssent(sys.argv[1], "t").guard("refund", {}, print))
            await asyncio.to_thread(sys.stdin.read)
            while task.cancel():  # as an anyio cancel scope does
                await asyncio.sleep(0)
        asyncio.run(main())
        """,
    )
    server.holding.get(timeout=HANG)
    assert process.communicate(timeout=HANG) == (None, "")
    assert server.steps == ["create", "claim", "cancel"]


def test_a_wait_on_a_forgotten_loop_does_not_hold_up_the_exit(scripted):
    server = scripted(claim=[HOLD])
    process = run_python(
        server,
        """if True:
        import asyncio, sys, assent
        loop = asyncio.new_event_loop()
        task = loop.create_task(assent.AsyncAssent(sys.argv[1], "t").guard("refund", {}, print))
        loop.run_until_complete(asyncio.to_thread(sys.stdin.read))
        """,
    )
    server.holding.get(timeout=HANG)
    _, complaints = process.communicate(timeout=HANG)
    assert process.returncode == 0
    assert "Traceback" not in complaints
