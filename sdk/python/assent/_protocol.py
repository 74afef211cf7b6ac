"""Asking, claiming, running, reporting and withdrawing, for the sync client and the async one alike."""

from __future__ import annotations

import contextlib
import dataclasses
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any

from . import _calls, _json
from ._connection import Call, Connection, Pacer
from ._errors import AssentError, NoAnswerError, NotApprovedError, NotYetError, RefusedError
from ._fields import CallFields, NoticeFields, ProposalFields, QuestionFields, wire_fields
from ._request import Receipt, Request, read_request
from ._waiting import BlockingWaiter, Waiter, run_blocking, start_thread

_log = logging.getLogger("assent")

Args = dict[str, Any]
Fields = Mapping[str, Any]
OnPending = Callable[[Request], object]
Report = tuple[str, str]  # an outcome, and its text


@dataclass(frozen=True)
class Claim:
    """Leave to run once. Whoever holds it must pass it to `run` or to `give_up`."""

    request: Request
    args: Args  # the caller's own, with any edit laid over them


@dataclass(frozen=True)
class _Seen:
    """A request as one reply showed it."""

    request: Request
    http_status: int
    expiry: float  # by this machine's clock, which need not agree with the gate's


def succeeded(value: object) -> Report:
    return "succeeded", value if isinstance(value, str) else ""


def failed(error: BaseException) -> Report:
    try:
        return "failed", str(error) or type(error).__name__
    except Exception:
        return "failed", type(error).__name__


class Protocol:
    def __init__(self, connection: Connection, waiter: Waiter) -> None:
        self._connection = connection
        self._waiter = waiter

    # What the clients offer.

    async def guard(
        self, tool: str, args: object, function: Callable[[Args], Any], fields: Fields, on_pending: OnPending | None
    ) -> Any:
        self._waiter.check_function(function, "function")
        claim = await self.acquire(tool, args, fields, on_pending)
        return await self.run(claim, lambda: self._waiter.call(function, claim.args))

    async def resume(self, request_id: str, args: object, function: Callable[[Args], Any]) -> Any:
        self._waiter.check_function(function, "function")
        claim = await self.claim_detached(request_id, args)
        return await self.run(claim, lambda: self._waiter.call(function, claim.args))

    async def detach(self, tool: str, args: object, fields: Fields, key: str | None) -> Request:
        body = _submission(tool, args, fields)
        seen = await self._create("/v1/requests", {**body, "detached": True}, key)
        return seen.request

    async def ask(self, question: str, fields: Fields, on_pending: OnPending | None) -> list[str]:
        if on_pending is not None:
            self._waiter.check_function(on_pending, "on_pending")
        seen = await self._create("/v1/questions", {"question": question, **wire_fields(fields, QuestionFields)})
        request_id = seen.request.id
        try:
            if seen.request.status == "pending":
                seen = await self._wait_for_person(seen, _calls.get(request_id), on_pending)
        except BaseException as error:
            await self._tidy_up(error, lambda tidy: tidy.cancel(request_id))
            raise
        if seen.request.status != "answered":
            raise NoAnswerError(seen.request)
        if not seen.request.answer:
            raise self._connection.not_a_gate(seen.http_status)
        return seen.request.answer

    async def ask_detached(self, question: str, fields: Fields, key: str | None) -> Request:
        body = {"question": question, **wire_fields(fields, QuestionFields), "detached": True}
        seen = await self._create("/v1/questions", body, key)
        return seen.request

    async def propose(self, action: str, args: object, fields: Fields) -> Request:
        body = {"action": action, "args": _calls.snapshot_args(args), **wire_fields(fields, ProposalFields)}
        seen = await self._create("/v1/proposals", body)
        return seen.request

    async def notify(self, text: str, fields: Fields) -> Receipt:
        call = _calls.create("/v1/notices", {"text": text, **wire_fields(fields, NoticeFields)})
        answer = await self._connection.send(self._waiter, call)
        match answer.value:
            case {"person": str(person), "chats": int(chats)}:
                return Receipt(person, chats)
        raise self._connection.not_a_gate(answer.status)

    async def get(self, request_id: str) -> Request:
        seen = await self._fetch(_calls.get(request_id), request_id)
        return seen.request

    async def cancel(self, request_id: str) -> Request:
        seen = await self._fetch(_calls.cancel(request_id), request_id)
        return seen.request

    # The steps of a guarded call, which the adapters use too.

    async def acquire(self, tool: str, args: object, fields: Fields, on_pending: OnPending | None = None) -> Claim:
        """Asks, waits and claims. If it is cancelled, or gives up, it withdraws the request."""
        if on_pending is not None:
            self._waiter.check_function(on_pending, "on_pending")
        body = _submission(tool, args, fields)
        asked = await self._create("/v1/requests", body)
        request = asked.request
        if request.status not in ("pending", "approved"):
            raise NotApprovedError(request)
        call = _calls.claim(request.id, body["args"])
        try:
            if request.status == "pending":
                claimed = await self._wait_for_person(asked, call, on_pending)
            else:
                claimed = await self._fetch(call, request.id)
            self._check_claim(claimed)
        except BaseException as error:
            if not (isinstance(error, RefusedError) and error.code == "not_approved"):
                await self._tidy_up(error, lambda tidy: tidy._withdraw(request.id, call))
            _raise_if_not_approved(error, if_paused=NotApprovedError)
            raise
        return await self._apply_edit(claimed.request, body["args"], offered=body["editable"])

    async def claim_found(self, request: Request, args: object) -> Claim:
        """Claims what `detach` returned. A denial needs no claim to confirm it, and the gate may not have stored it."""
        if request.status == "denied":
            raise NotApprovedError(request)
        return await self.claim_detached(request.id, args)

    async def claim_detached(self, request_id: str, args: object) -> Claim:
        """Claims without waiting. A request that is pending or paused stands, whatever happens here."""
        own_args = _calls.snapshot_args(args)
        call = _calls.claim(request_id, own_args)
        try:
            claimed = await self._fetch(call, request_id)
        except AssentError as error:
            _raise_if_not_approved(error, if_paused=NotYetError)
            raise
        except BaseException as error:
            if call.sent:
                await self._tidy_up(error, lambda tidy: tidy._end_unused_claim(request_id, call))
            raise
        if claimed.request.status == "pending":
            raise NotYetError(claimed.request)
        self._check_claim(claimed)
        return await self._apply_edit(claimed.request, own_args, offered=claimed.request.editable)

    async def run(
        self, claim: Claim, work: Callable[[], Awaitable[Any]], describe: Callable[[Any], Report] = succeeded
    ) -> Any:
        """Does the work, reports how it ended, and returns its value or raises its error."""
        request_id = claim.request.id
        try:
            value = await work()
        except Exception as error:
            await self._report(request_id, failed(error))
            raise
        except BaseException as error:
            call = _calls.report(request_id, "unknown", "The caller was stopped during the run.")
            await self._tidy_up(error, lambda tidy: tidy._fetch(call, request_id))
            raise
        await self._report(request_id, describe(value))
        return value

    async def give_up(self, request: Request, why: str) -> RefusedError:
        """Reports that a claimed call will not start, and returns the error that says so."""
        detail = f"the approved arguments cannot be used: {why}"
        await self._report(request.id, ("failed", f"Nothing ran, because {detail}"))
        return RefusedError("unusable_edit", detail, request)

    async def is_paused(self, project: str) -> bool:
        answer = await self._connection.send(self._waiter, Call("GET", "/v1/pause"))
        match answer.value:
            case {"paused": bool(whole_gate)}:
                projects = answer.value.get("projects") or []
                return whole_gate or any(pause["project"] == project for pause in projects)
        raise self._connection.not_a_gate(answer.status)

    def _check_claim(self, seen: _Seen) -> None:
        """Returns only if the reply to a claim is leave to run. Nothing else decides that."""
        if (seen.http_status, seen.request.status, seen.request.outcome) != (200, "approved", "running"):
            raise self._connection.not_a_gate(seen.http_status)

    async def _apply_edit(self, request: Request, args: Args, *, offered: bool) -> Claim:
        if request.edit and not offered:
            raise await self.give_up(request, "they were edited, and the caller did not offer to run an edit")
        if not request.edit.keys() <= args.keys():
            raise await self.give_up(request, "the edit names an argument that the call does not have")
        try:
            edit = _json.snapshot(request.edit, "edit")
        except RefusedError:
            raise await self.give_up(request, "the edit has a value that Python cannot hold exactly") from None
        return Claim(request, {**args, **edit})

    async def _report(self, request_id: str, report: Report) -> None:
        """Only warns if it fails: an error would look like the function's, and a model would call that again."""
        call = _calls.report(request_id, *report)
        try:
            await self._fetch(call, request_id)
        except Exception as error:
            _log.warning("assent: request %s %s, but that could not be reported: %s", request_id, report[0], error)
        except BaseException as error:
            await self._tidy_up(error, lambda tidy: tidy._fetch(call, request_id))
            raise

    # Calls whose reply is a request.

    async def _create(self, path: str, body: Mapping[str, object], key: str | None = None) -> _Seen:
        """If it is cancelled, it withdraws the request, unless the caller has a key with which to find it again."""
        call = _calls.create(path, body, key)
        try:
            return await self._fetch(call)
        except AssentError:
            raise
        except BaseException as error:
            if call.sent and key is None:
                await self._tidy_up(error, lambda tidy: tidy._withdraw_created(call))
            raise

    async def _wait_for_person(self, seen: _Seen, call: Call, on_pending: OnPending | None) -> _Seen:
        """Repeats a call for as long as its request is pending.

        The first waits briefly, so that a quick answer needs nothing more. The time between the others is spent in a
        hold. Where there is no hold to be had, each call is a full poll.
        """
        if on_pending is not None:
            await self._waiter.call(on_pending, seen.request)
        timing, pacer = self._connection.timing, Pacer(self._waiter)
        wait, poll_only = timing.brief, False
        while True:
            due = self._waiter.now() + wait
            seen = await self._fetch(call, seen.request.id, seen.expiry, wait)
            if seen.request.status != "pending":
                return seen
            await pacer.pause(due - self._waiter.now())  # only if something cut the wait short
            if not poll_only:
                end = await self._connection.hold(self._waiter, _calls.get(seen.request.id))
                wait = timing.brief if end in ("over", "lost") else timing.poll
                poll_only = end == "refused"

    async def _fetch(
        self, call: Call, request_id: str | None = None, expiry: float | None = None, wait: float = 0
    ) -> _Seen:
        answer = await self._connection.send(self._waiter, call, expiry, wait)
        try:
            request = read_request(answer.value)
        except ValueError:
            raise self._connection.not_a_gate(answer.status) from None
        if request_id is not None and request.id != request_id:
            raise self._connection.not_a_gate(answer.status)
        left = request.expires_at - request.created_at
        with contextlib.suppress(ValueError, TypeError):  # a proxy may drop the date
            left = min(left, request.expires_at - parsedate_to_datetime(answer.date))
        return _Seen(request, answer.status, self._waiter.now() + left.total_seconds())

    # Tidying up after a caller that has left.

    async def _tidy_up(self, cause: BaseException, work: Callable[[Protocol], Coroutine[Any, Any, object]]) -> None:
        """Gives work a few seconds, on a thread of its own, so that a second cancellation does not stop it.

        If the gate cannot be told in that time, it ends the request itself when the caller's grace lapses.
        """
        if isinstance(cause, GeneratorExit):  # the task is being collected, and may wait for nothing
            return
        seconds = self._connection.timing.cleanup
        deadline = time.monotonic() + seconds

        def check_deadline() -> None:
            if time.monotonic() > deadline:
                raise TimeoutError

        def tidy() -> None:
            with contextlib.suppress(AssentError, TimeoutError):
                run_blocking(work(Protocol(self._connection, BlockingWaiter(check_deadline))))

        await self._waiter.wait(start_thread(tidy, daemon=False), seconds)

    async def _withdraw_created(self, create: Call) -> None:
        seen = await self._fetch(create)  # the same key finds the request whose reply was not waited for
        await self.cancel(seen.request.id)

    async def _withdraw(self, request_id: str, claim: Call) -> None:
        try:
            await self.cancel(request_id)
        except RefusedError as too_late:
            if too_late.request is not None and too_late.request.outcome == "running":
                await self._end_unused_claim(request_id, claim)

    async def _end_unused_claim(self, request_id: str, claim: Call) -> None:
        """Repeating a claim shows whether it got through. If so, the gate must learn that no run follows."""
        self._check_claim(await self._fetch(claim, request_id))
        await self._fetch(_calls.report(request_id, "failed", "The caller stopped before it started the run."))


def _submission(tool: str, args: object, fields: Fields) -> dict[str, Any]:
    body = {"tool": tool, "args": _calls.snapshot_args(args), "editable": True}
    return body | wire_fields(fields, CallFields)


def _raise_if_not_approved(error: BaseException, if_paused: type[NotApprovedError | NotYetError]) -> None:
    """Turns the refusal of a claim into the error that says how its request stands."""
    if not isinstance(error, RefusedError) or error.request is None:
        return
    if error.code == "not_approved":
        raise NotApprovedError(error.request) from None
    if error.code == "paused":
        raise if_paused(dataclasses.replace(error.request, reason="paused", message=error.detail)) from None
