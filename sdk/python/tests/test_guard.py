"""What counts as leave to run, what the function is given, and what is reported."""

import asyncio
import functools
import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from assent import Assent, AsyncAssent, NoAnswerError, NotApprovedError, NotYetError, RefusedError, UnreachableError
from gates import DROP, HANG, RUNNING, in_background, problem, request


def never(args):
    pytest.fail(f"it ran with {args}")


@pytest.mark.parametrize(
    "reply",
    [
        (202, RUNNING),
        (200, request("approved")),
        (200, request("approved", outcome="succeeded")),
        (200, request("blessed", outcome="running")),
        (200, {**RUNNING, "id": "another"}),
        (200, {**RUNNING, "edit": ["amount"]}),
        (200, [RUNNING]),
        (200, "{"),
        (200, "[" * 100_000),
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + json.dumps(RUNNING).encode(),
        b"HTTP/1.1 204 No Content\r\n\r\n",
        b"HTTP/1.1 403 Forbidden\r\nContent-Type: text/html\r\n\r\nSign in",
    ],
    ids=lambda reply: str(reply)[:30],
)
def test_only_the_gates_own_yes_is_leave_to_run(connect, scripted, reply):
    server = scripted(claim=[reply])
    with pytest.raises(UnreachableError, match="not what a gate would send"):
        connect(server.url).guard("refund", {}, never)
    assert server.steps == ["create", "claim", "cancel"]
    with pytest.raises(UnreachableError):
        connect(server.url).resume("r1", {}, never)


def test_a_pending_reply_is_waited_through_and_announced_once(connect, scripted):
    server = scripted(claim=[(202, request()), (200, request()), (200, RUNNING)])
    announced = []
    assert connect(server.url).guard("refund", {}, lambda args: "done", on_pending=announced.append) == "done"
    assert server.steps == ["create", "claim", "hold", "claim", "claim", "outcome"]
    assert [one.id for one in announced] == ["r1"]
    assert server.reported() == {"outcome": "succeeded", "result": "done"}


@pytest.mark.parametrize("status", ["denied", "undeliverable", "something-new"])
def test_any_other_status_is_not_approved(connect, scripted, status):
    server = scripted(create=[(201, request(status))])
    with pytest.raises(NotApprovedError, match=f"It is {status}.") as caught:
        connect(server.url).guard("refund", {}, never)
    assert pickle.loads(pickle.dumps(caught.value)).request == caught.value.request
    assert server.steps == ["create"]


def test_a_claims_key_is_new_for_each_attempt_and_the_same_for_its_retries(connect, scripted):
    server = scripted(claim=[DROP, (200, RUNNING)])
    client = connect(server.url)
    client.detach("refund", {}, key="stable ü")
    client.resume("r1", {}, dict)
    client.resume("r1", {}, dict)
    created, first, retried, second = [
        call.headers["Idempotency-Key"] for call in server.heard if call.step != "outcome"
    ]
    assert created.encode("latin-1").decode() == "stable ü"
    assert first == retried
    assert len({created, first, second}) == 3


def test_the_function_gets_the_snapshot_with_the_edit(connect, scripted):
    server = scripted(claim=[(200, {**RUNNING, "args": {"password": "masked"}, "edit": {"amount": 2**53 + 1}})])
    args = {"amount": 40, "password": "p", "items": [("a", 1.0)]}
    got = connect(server.url).guard("refund", args, dict, on_pending=lambda _: args["items"].append("more"))
    assert repr(got) == repr({"amount": 2**53 + 1, "password": "p", "items": [("a", 1.0)]})
    assert server.calls("claim")[0].body == b'{"args":{"amount":40,"password":"p","items":[["a",1]]}}'


@pytest.mark.parametrize(
    ("edit", "editable"),
    [
        ('{"amount": 4}', False),
        ('{"admin": true}', True),
        ('{"amount": 0.10000000000000000001}', True),
        ('{"amount": [1e400]}', True),
        ('{"amount": 1e-400}', True),
        ('{"amount": NaN}', True),
        ('{"amount": 1' + "0" * 5000 + "}", True),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_edit_that_cannot_be_used_runs_nothing(connect, scripted, edit, editable):
    server = scripted(claim=[(200, json.dumps(RUNNING)[:-1] + f', "edit": {edit}}}')])
    with pytest.raises(RefusedError) as caught:
        connect(server.url).guard("refund", {"amount": 40}, never, editable=editable)
    assert caught.value.code == "unusable_edit"
    assert server.reported()["outcome"] == "failed"


def generator(args):
    yield args


@pytest.mark.parametrize("function", [lambda: 40, lambda a, b: 40, lambda *, args: 40, "its result", generator])
def test_a_function_that_cannot_run_is_refused_before_asking(connect, scripted, function):
    server = scripted()
    with pytest.raises(TypeError):
        connect(server.url).guard("refund", {}, function)
    with pytest.raises(TypeError):
        connect(server.url).resume("r1", {}, function)
    assert server.steps == []


async def refund_later(args):
    await asyncio.sleep(0)
    return "done"


class AsyncCallable:
    async def __call__(self, args):
        pass


@pytest.mark.parametrize("function", [refund_later, functools.partial(refund_later), AsyncCallable()])
def test_the_sync_client_refuses_an_async_function_before_asking(scripted, function):
    server = scripted()
    with pytest.raises(TypeError, match="use AsyncAssent"):
        Assent(server.url, "t").guard("refund", {}, function)
    assert server.steps == []


def test_a_coroutine_from_a_lambda_is_awaited_or_else_a_failure(scripted):
    server = scripted()
    assert asyncio.run(AsyncAssent(server.url, "t").guard("refund", {}, lambda args: refund_later(args))) == "done"
    with pytest.raises(TypeError, match="did not run"):
        Assent(server.url, "t").guard("refund", {}, lambda args: refund_later(args))
    assert server.reported()["outcome"] == "failed"


def test_the_sync_client_leaves_its_function_free_to_start_a_loop(scripted):
    assert Assent(scripted().url, "t").guard("refund", {}, lambda args: asyncio.run(refund_later(args))) == "done"


def test_even_stop_iteration_is_raised_as_it_is(scripted):
    server = scripted()
    with pytest.raises(StopIteration):
        Assent(server.url, "t").guard("refund", {}, lambda args: next(iter(args)))
    assert server.reported()["outcome"] == "failed"


class UnprintableError(Exception):
    def __str__(self):
        raise ValueError


@pytest.mark.parametrize(
    ("error", "text"),
    [(OSError("it \ud800 broke"), "it ? broke"), (KeyError(), "KeyError"), (UnprintableError(), "UnprintableError")],
    ids=["surrogate", "empty", "unprintable"],
)
def test_the_functions_error_is_reported_and_raised_as_it_is(connect, scripted, error, text):
    def function(args):
        raise error

    server = scripted()
    with pytest.raises(type(error)) as caught:
        connect(server.url).guard("refund", {}, function)
    assert caught.value is error
    assert server.reported() == {"outcome": "failed", "result": text}


@pytest.mark.parametrize(("value", "length"), [("é" * 5_000_000, 64_000), (object(), 0)], ids=["long", "object"])
def test_no_value_stops_a_report(connect, scripted, value, length):
    server = scripted()
    assert connect(server.url).guard("refund", {}, lambda args: value) is value
    assert len(server.reported()["result"]) == length


@pytest.mark.parametrize("reply", [DROP, problem(401, "unauthorized")], ids=["dropped", "refused"])
def test_a_failed_report_only_warns(connect, scripted, caplog, reply):
    server = scripted(outcome=[reply])
    assert connect(server.url, patience=0).guard("refund", {}, lambda args: "done") == "done"
    assert "request r1 succeeded, but that could not be reported" in caplog.text
    assert "the-token" not in caplog.text


def test_a_pause_withdraws_a_waiting_request_and_keeps_a_detached_one(connect, scripted):
    server = scripted(claim=[problem(409, "paused", request("approved"))])
    with pytest.raises(NotYetError, match="It is paused."):
        connect(server.url).resume("r1", {}, never)
    assert server.steps == ["claim"]
    with pytest.raises(NotApprovedError, match="It is paused."):
        connect(server.url).guard("refund", {}, never)
    assert server.steps[-1] == "cancel"


def test_an_answer_needs_a_text(connect, scripted):
    with pytest.raises(UnreachableError):
        connect(scripted(get=[(200, request("answered"))]).url).ask("Which?")
    with pytest.raises(NoAnswerError):
        connect(scripted(get=[(200, request("approved", answer=["yes"]))]).url).ask("Which?")


def test_fields_reach_a_real_gate(connect, gate):
    client = connect(gate.url, gate.token)
    fields = {"summary": "Why", "project": "shop", "session": "s", "cwd": "/app", "editable": False, "chat": None}
    made = client.detach("refund", {"amount": 40}, key="k", expires_in=timedelta(minutes=1.5), **fields)
    assert (made.raw["summary"], made.project, made.session, made.raw["cwd"]) == ("Why", "shop", "s", "/app")
    assert (made.detached, made.editable, made.expires_at - made.created_at) == (True, False, timedelta(seconds=90))
    assert (
        client.detach("refund", {"amount": 40}, key="k", expires_in=90, **dict(reversed(fields.items()))).id == made.id
    )
    assert client.get(made.id).status == "pending"
    assert client.cancel(made.id).status == "cancelled"
    assert client.notify("Done.").person == "ana"
    for wrong in ["", "..", "../pause", "a b?wait=5m", "\ud800"]:
        with pytest.raises(RefusedError) as caught:
            client.get(wrong)
        assert caught.value.code == "not_found"


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"detached": True}, TypeError),
        ({"expires_in": 0}, RefusedError),
        ({"expires_in": "90s"}, RefusedError),
        ({"expires_in": float("nan")}, RefusedError),
        ({"key": ""}, RefusedError),
        ({"key": "a\r\nHost: b"}, RefusedError),
        ({"summary": "\ud800"}, RefusedError),
    ],
)
def test_a_bad_field_is_refused_before_asking(connect, scripted, options, error):
    server = scripted()
    with pytest.raises(error, match=next(iter(options))):
        connect(server.url).detach("refund", {}, **options)
    assert server.steps == []


def test_threads_share_one_client(gate):
    client = Assent()
    results = [in_background(functools.partial(client.guard, "send", {"n": n}, dict)) for n in range(20)]
    for _ in results:
        gate.approve(gate.asked())
    assert [result.result(HANG) for result in results] == [{"n": n} for n in range(20)]


def test_hundreds_of_waits_need_no_executor_and_hold_up_no_other_call(gate):
    async def main():
        closed = ThreadPoolExecutor()
        closed.shutdown()
        asyncio.get_running_loop().set_default_executor(closed)
        client = AsyncAssent(gate.url.replace("127.0.0.1", "localhost"), patience=HANG)
        pending = asyncio.Queue()
        waits = [asyncio.create_task(client.guard("send", {"n": n}, dict, on_pending=pending.put)) for n in range(200)]
        requests = [await pending.get() for _ in waits]
        assert await client.guard("refund", {"amount": 1}, refund_later) == "done"
        for one in requests:
            gate.approve(one.raw)
        return await asyncio.gather(*waits)

    assert asyncio.run(asyncio.wait_for(main(), HANG)) == [{"n": n} for n in range(200)]
