"""The two clients. Each only chooses how to wait: the rest is in _protocol.py."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast, overload

from ._connection import Connection
from ._fields import CallFields, NoticeFields, ProposalFields, QuestionFields
from ._protocol import Args, OnPending, Protocol
from ._request import Receipt, Request
from ._waiting import BlockingWaiter, LoopWaiter, Waiter, run_blocking

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")


class Client:
    _waiter: Waiter

    def __init__(self, url: str | None = None, token: str | None = None, patience: float | None = None) -> None:
        """Makes no call, and needs no closing.

        Args:
            url: The gate, or several nodes separated by commas. By default ASSENT_URL, or http://127.0.0.1:7420.
            token: An agent's token. By default ASSENT_TOKEN.
            patience: For how many seconds a call keeps trying a gate that is down; 0 means one try. By default 30,
                or 3 until the gate has answered once. A pending request is always waited for until it expires.
                A busy gate is not down: unless the patience is 0, it is tried for two minutes.
        """
        self._connection = Connection(url, token, patience)
        self._protocol = Protocol(self._connection, self._waiter)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._connection.urls!r})"


class Assent(Client):
    """A client that blocks while it waits. It is safe for threads. KeyboardInterrupt withdraws a waiting request."""

    _waiter = BlockingWaiter()

    def guard(
        self,
        tool: str,
        args: Mapping[str, Any],
        function: Callable[[Args], T],
        *,
        on_pending: OnPending | None = None,
        **fields: Unpack[CallFields],
    ) -> T:
        """Asks, waits, calls `function(args)` once if that is approved, reports, and returns the function's value.

        The function must go by the arguments that it is given, since the approver may have edited them. Its own
        error is raised as it is. `on_pending` is called once if a person has to be waited for, and must be quick.

        Raises:
            NotApprovedError, RefusedError, UnreachableError: The function did not run.
        """
        return cast("T", run_blocking(self._protocol.guard(tool, args, function, fields, on_pending)))

    def detach(
        self, tool: str, args: Mapping[str, Any], *, key: str | None = None, **fields: Unpack[CallFields]
    ) -> Request:
        """Asks without waiting, and returns the request whatever its status. Run it later with `resume`.

        The same key, with the same arguments and fields, finds the same request again.
        """
        return run_blocking(self._protocol.detach(tool, args, fields, key))

    def resume(self, id: str, args: Mapping[str, Any], function: Callable[[Args], T]) -> T:
        """Is `guard` for a detached request, given the arguments that were asked about. It does not wait.

        Raises:
            NotYetError: The request is pending, or the gate is paused. Come back later.
            RefusedError: With the code "already_claimed" if the approval has been used.
        """
        return cast("T", run_blocking(self._protocol.resume(id, args, function)))

    def ask(self, question: str, *, on_pending: OnPending | None = None, **fields: Unpack[QuestionFields]) -> list[str]:
        """Puts a question to a person, waits, and returns at least one text, or raises NoAnswerError."""
        return run_blocking(self._protocol.ask(question, fields, on_pending))

    def ask_detached(self, question: str, *, key: str | None = None, **fields: Unpack[QuestionFields]) -> Request:
        """Puts a question without waiting. The answer comes in a callback, or from `get`."""
        return run_blocking(self._protocol.ask_detached(question, fields, key))

    def notify(self, text: str, **fields: Unpack[NoticeFields]) -> Receipt:
        """Tells the agent's owner something, and waits for no answer."""
        return run_blocking(self._protocol.notify(text, fields))

    def propose(self, action: str, args: Mapping[str, Any], **fields: Unpack[ProposalFields]) -> Request:
        """Asks the gate to run one of its own actions once a person confirms it. Nothing has been done yet."""
        return run_blocking(self._protocol.propose(action, args, fields))

    def get(self, id: str) -> Request:
        """Returns a request as it stands. An approval is not yet leave to run: only `resume` gives that."""
        return run_blocking(self._protocol.get(id))

    def cancel(self, id: str) -> Request:
        """Withdraws a request that has not been claimed."""
        return run_blocking(self._protocol.cancel(id))


class AsyncAssent(Client):
    """`Assent` for asyncio, on any loop. Cancelling a task withdraws the request that it waits for.

    A function that it is given may be async. A plain one is called on the loop.
    """

    _waiter = LoopWaiter()

    @overload
    async def guard(
        self,
        tool: str,
        args: Mapping[str, Any],
        function: Callable[[Args], Awaitable[T]],
        *,
        on_pending: OnPending | None = None,
        **fields: Unpack[CallFields],
    ) -> T: ...

    @overload
    async def guard(
        self,
        tool: str,
        args: Mapping[str, Any],
        function: Callable[[Args], T],
        *,
        on_pending: OnPending | None = None,
        **fields: Unpack[CallFields],
    ) -> T: ...

    async def guard(
        self,
        tool: str,
        args: Mapping[str, Any],
        function: Callable[[Args], Any],
        *,
        on_pending: OnPending | None = None,
        **fields: Unpack[CallFields],
    ) -> Any:
        """Asks, waits, runs the function once if that is approved, and reports. See `Assent.guard`."""
        return await self._protocol.guard(tool, args, function, fields, on_pending)

    async def detach(
        self, tool: str, args: Mapping[str, Any], *, key: str | None = None, **fields: Unpack[CallFields]
    ) -> Request:
        """Asks without waiting. See `Assent.detach`."""
        return await self._protocol.detach(tool, args, fields, key)

    @overload
    async def resume(self, id: str, args: Mapping[str, Any], function: Callable[[Args], Awaitable[T]]) -> T: ...

    @overload
    async def resume(self, id: str, args: Mapping[str, Any], function: Callable[[Args], T]) -> T: ...

    async def resume(self, id: str, args: Mapping[str, Any], function: Callable[[Args], Any]) -> Any:
        """Runs a detached request, if it has been approved. See `Assent.resume`."""
        return await self._protocol.resume(id, args, function)

    async def ask(
        self, question: str, *, on_pending: OnPending | None = None, **fields: Unpack[QuestionFields]
    ) -> list[str]:
        """Puts a question to a person, and waits. See `Assent.ask`."""
        return await self._protocol.ask(question, fields, on_pending)

    async def ask_detached(self, question: str, *, key: str | None = None, **fields: Unpack[QuestionFields]) -> Request:
        """Puts a question without waiting. See `Assent.ask_detached`."""
        return await self._protocol.ask_detached(question, fields, key)

    async def notify(self, text: str, **fields: Unpack[NoticeFields]) -> Receipt:
        """Tells the agent's owner something. See `Assent.notify`."""
        return await self._protocol.notify(text, fields)

    async def propose(self, action: str, args: Mapping[str, Any], **fields: Unpack[ProposalFields]) -> Request:
        """Asks the gate to run one of its own actions. See `Assent.propose`."""
        return await self._protocol.propose(action, args, fields)

    async def get(self, id: str) -> Request:
        """Returns a request as it stands. See `Assent.get`."""
        return await self._protocol.get(id)

    async def cancel(self, id: str) -> Request:
        """Withdraws a request that has not been claimed."""
        return await self._protocol.cancel(id)
