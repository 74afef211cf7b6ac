"""Guards the tools of a LangChain agent, or one tool anywhere in LangGraph.

    agent = create_agent(model, tools, middleware=[AssentMiddleware()])
    node = ToolNode([guard_tool(refund), search])

With `suspend=True` a pending call interrupts the graph. Resume it with `agent.invoke(None, config)`: the call then
finds its request again, and only the gate says whether it runs. A resume value approves nothing, and another
`interrupt()` in the same node could take it for its own answer.

Limits:

- The card shows the arguments as the tool's Pydantic schema reads them, with its defaults, except those from a
  `default_factory`. Validators run several times, so they should only check and convert.
- An `InjectedToolArg` is shown if it is JSON, since a model can write one. An edit of it runs nothing.
- A tool with no Pydantic schema, such as an MCP tool, is offered no edit.
- A retrying middleware that is listed earlier asks again for each try, and takes a suspension for an error.
- If a middleware that adds tools is listed later, its tools do not run, and those that the provider runs go unnoticed.
- A fork, or a resume after `update_state`, finds the same request if the state's `messages` still hold the model's
  message and all before it. Otherwise it asks afresh.
- The end of the main thread withdraws a sync run's calls, as Ctrl-C does. Python can miss a Ctrl-C that comes in
  the instant when a call starts: press it again.
- LangGraph needs Python 3.11 to interrupt an async run.
"""

from __future__ import annotations

import dataclasses
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Annotated, Any, NoReturn

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ToolCallRequest
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import BaseTool, Tool
from langgraph.prebuilt import InjectedState
from langgraph.types import Command, interrupt

from ._adapter import FieldSource, Options, ToolCall, answer_for, digest, names_to_skip, note_for
from ._client import Assent, AsyncAssent
from ._errors import AssentError, NotYetError
from ._langchain_args import ToolArguments, function_hints, state_field
from ._langchain_runs import raising_last, waiter_that_sees_ctrl_c
from ._protocol import Args, Claim, Protocol, Report, succeeded
from ._request import Request
from ._waiting import BlockingWaiter, LoopWaiter, Waiter, run_blocking

__all__ = ["AssentMiddleware", "guard_tool"]

# What LangGraph keeps in the configuration of a running node.
_CHECKPOINTER = "__pregel_checkpointer"
_RESUMING = "__pregel_resuming"
_RUNTIME = "__pregel_runtime"
_TASK = "checkpoint_ns"  # differs at every step of a thread, and is the same when the step is resumed

_STATE = "__assent_state"  # the argument in which ToolNode gives a wrapped tool the graph's state
_USE_INVOKE = "call a guarded tool through invoke or ainvoke"


def guard_tool(
    tool: BaseTool, gate: Assent | AsyncAssent | None = None, *, suspend: bool = False, fields: FieldSource = None
) -> BaseTool:
    """Returns a tool that asks before it runs. The arguments are as for `AssentMiddleware`."""
    if not isinstance(tool, BaseTool):
        raise TypeError("only a tool that runs in this process can be guarded; make one with @tool")
    if isinstance(tool, Tool) and tool.args_schema is None:
        raise TypeError(f"{tool.name} has no named arguments for a card to show; give it an args_schema, or use @tool")
    options = Options(gate, suspend, fields)

    async def ask_first(call: _Call) -> Any:
        return await _guard(options, call)

    return _GuardedTool.around(tool, ask_first)


class AssentMiddleware(AgentMiddleware[Any, Any]):
    """Asks before each of an agent's tool calls. A call that may not run is answered with the reason.

    Args:
        gate: By default, the one that ASSENT_URL and ASSENT_TOKEN name. Either client serves both sync and async runs.
        suspend: Interrupt the graph while a request is pending, and do not wait. It needs a checkpointer.
        fields: The request's other fields, or a function from a `ToolCall` to them. The session is by default the
            `thread_id`. When a run is resumed they must be the same again.
        skip: The names of tools that run unasked. A tool that the provider runs must be named here.
    """

    def __init__(
        self,
        gate: Assent | AsyncAssent | None = None,
        *,
        suspend: bool = False,
        fields: FieldSource = None,
        skip: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self._options = Options(gate, suspend, fields)
        self._skip = names_to_skip(skip)

    def wrap_model_call(self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]) -> Any:
        self._refuse_provider_tools(request)
        return handler(request)

    async def awrap_model_call(self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]) -> Any:
        self._refuse_provider_tools(request)
        return await handler(request)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        return run_blocking(self._wrap(waiter_that_sees_ctrl_c(), request, handler))

    async def awrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        return await self._wrap(LoopWaiter(), request, handler)

    def _refuse_provider_tools(self, request: ModelRequest[Any]) -> None:
        for tool in request.tools:
            if not isinstance(tool, dict):
                continue
            name = tool.get("name") or tool.get("type") or next(iter(tool), "")
            if name not in self._skip:
                raise ValueError(f"Assent cannot guard {name}, which the provider runs; remove it, or name it in skip")

    async def _wrap(self, waiter: Waiter, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]) -> Any:
        tool, name, call_id = request.tool, request.tool_call["name"], request.tool_call["id"]
        if name in self._skip or isinstance(tool, _GuardedTool):
            return await waiter.call(handler, request)
        if tool is None:  # a later middleware could supply one, which would then run unasked
            return _refusal(f"It did not run: there is no tool named {name}.", name, call_id)

        injected = ToolArguments(tool, call_id).injected_by_tool_node(request.runtime)

        async def run(args: Args) -> Any:
            tool_call = request.tool_call.copy()
            tool_call["args"] = {name: value for name, value in args.items() if name not in injected}
            usable_once = _usable_once(tool, call_id, args)
            return await waiter.call(handler, request.override(tool_call=tool_call, tool=usable_once))

        args = {**request.tool_call["args"], **injected}
        call = _Call(tool, args, call_id, request.runtime.config, request.runtime.state, waiter, run)
        return await _guard(self._options, call)


@dataclasses.dataclass(frozen=True)
class _Call:
    """One call of a tool, sync or async."""

    tool: BaseTool
    args: Any
    id: str | None
    config: RunnableConfig
    state: object  # the graph's, or None outside a ToolNode
    waiter: Waiter
    run: Callable[[Args], Awaitable[Any]]

    @property
    def graph(self) -> Mapping[str, Any]:
        return self.config.get("configurable", {})

    def turn(self) -> object:
        """Tells the call from earlier ones with its id: by the model's message, or where there is none by the task.

        The message is better, since `update_state` and a fork give the same call another task.
        """
        messages = self.state if isinstance(self.state, list) else state_field(self.state, "messages")
        for place, message in reversed(list(enumerate(messages or []))):
            if isinstance(message, AIMessage) and any(one["id"] == self.id for one in message.tool_calls):
                return (place, message.id) if message.id else self.graph[_TASK]
        return self.graph[_TASK]


async def _guard(options: Options, call: _Call) -> Any:
    if isinstance(call.waiter, BlockingWaiter) or _TASK not in call.graph:  # only an async node abandons its calls
        return await _ask_and_run(options, call)
    async with raising_last((call.graph.get("thread_id"), call.graph[_TASK])):
        return await _ask_and_run(options, call)


async def _ask_and_run(options: Options, call: _Call) -> Any:
    protocol = options.protocol(call.waiter)
    try:
        claim, args = await _claim(options, protocol, call)
    except NotYetError as not_yet:
        _suspend(not_yet.request)
    except AssentError as error:
        options.raise_if_request_would_be_lost(error, resuming=bool(call.graph.get(_RESUMING)))
        return _refusal(answer_for(error), call.tool.name, call.id)
    result = await protocol.run(claim, lambda: call.run(args), lambda result: _describe(result, call.id))
    return _with_note(result, call.id, note_for(claim.request))


async def _claim(options: Options, protocol: Protocol, call: _Call) -> tuple[Claim, Args]:
    """Returns leave to run, and the input with which to call the tool."""
    name = call.tool.name
    arguments = ToolArguments(call.tool, call.id)
    shown = arguments.for_card(call.args)
    context = getattr(call.graph.get(_RUNTIME), "context", None)
    thread = call.graph.get("thread_id")
    if options.suspend and (thread is None or not call.graph.get(_CHECKPOINTER) or call.id is None):
        raise ValueError("suspending needs a model's tool call, in a graph with a checkpointer and a thread_id")
    session = None if thread is None else str(thread)
    fields = options.fields(ToolCall(name, shown, context), can_edit=arguments.can_edit, session=session)
    if options.suspend:
        key = digest(session, call.turn(), call.id, name, shown)
        request = await protocol.detach(name, shown, fields, key)
        if request.status == "pending":
            raise NotYetError(request)
        claim = await protocol.claim_found(request, shown)
    else:
        claim = await protocol.acquire(name, shown, fields)

    # The tool validates its input again, so it is given the call's own values and not the card's.
    edit = claim.request.edit
    args = {**call.args, **edit}
    try:
        fault = arguments.fault_in(args, claim.args, edit)
    except Exception as error:  # the tool's own validator broke
        fault = repr(error)
    if fault is not None:
        raise await protocol.give_up(claim.request, fault)
    return claim, args


def _suspend(request: Request) -> NoReturn:
    while True:  # interrupt returns each value that the graph was resumed with, and none of them is an approval
        interrupt({"assent": {"id": request.id, "tool": request.tool, "message": request.message}})


class _WrappedTool(BaseTool):
    """Looks like another tool to the model and to ToolNode, and hands each call of it to a function."""

    inner: BaseTool
    handle: Callable[[_Call], Awaitable[Any]]
    func: Any = None  # ToolNode reads from it which arguments to inject

    @classmethod
    def around(cls, tool: BaseTool, handle: Callable[[_Call], Awaitable[Any]]) -> BaseTool:
        settings = {name: getattr(tool, name) for name in BaseTool.model_fields}

        def stand_in(*args: Any, **kwargs: Any) -> NoReturn:
            raise NotImplementedError(_USE_INVOKE)

        stand_in.__annotations__ = {_STATE: Annotated[Any, InjectedState], **function_hints(tool)}
        return cls(**settings, inner=tool, handle=handle, func=stand_in)

    def get_input_schema(self, config: RunnableConfig | None = None) -> Any:
        return self.inner.get_input_schema(config)

    def run(self, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        async def run_inner(approved: Args) -> Any:
            return self.inner.run(approved, *args, **kwargs)

        return run_blocking(self._handle(tool_input, kwargs, waiter_that_sees_ctrl_c(), run_inner))

    async def arun(self, tool_input: Any, *args: Any, **kwargs: Any) -> Any:
        async def run_inner(approved: Args) -> Any:
            return await self.inner.arun(approved, *args, **kwargs)

        return await self._handle(tool_input, kwargs, LoopWaiter(), run_inner)

    async def _handle(
        self, tool_input: Any, kwargs: Mapping[str, Any], waiter: Waiter, run: Callable[[Args], Awaitable[Any]]
    ) -> Any:
        config = ensure_config(kwargs.get("config"))
        state = None
        if isinstance(tool_input, dict):
            tool_input = tool_input.copy()
            state = tool_input.pop(_STATE, None)
        return await self.handle(_Call(self.inner, tool_input, kwargs.get("tool_call_id"), config, state, waiter, run))

    def _run(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(_USE_INVOKE)


class _GuardedTool(_WrappedTool):
    """A tool that asks for itself, so that the middleware need not."""


def _usable_once(tool: BaseTool, call_id: str | None, approved: Args) -> BaseTool:
    """Keeps later middleware from retrying an approved call, or from changing its arguments."""
    arguments = ToolArguments(tool, call_id)
    expected = arguments.from_model(approved)
    unused = threading.Lock()
    failure = ""

    async def run_once(call: _Call) -> Any:
        nonlocal failure
        fault = arguments.fault_in(call.args, expected, {})
        if fault is not None:
            return _refusal(f"It did not run: {fault}.", tool.name, call.id)
        if not unused.acquire(blocking=False):
            return _refusal(f"It was not tried again, since an approval is for one run.{failure}", tool.name, call.id)
        try:
            return await call.run(call.args)
        except Exception as error:
            failure = f" That run failed: {error!r}"
            raise

    return _WrappedTool.around(tool, run_once)


def _refusal(text: str, tool: str, call_id: str | None) -> ToolMessage | str:
    if call_id is None:  # the tool was called with plain arguments, and so gives a plain answer
        return text
    return ToolMessage(text, name=tool, tool_call_id=call_id, status="error")


def _message_in(result: object, call_id: str | None) -> ToolMessage | None:
    """Finds the answer to a call, also inside a Command."""
    candidates: Any = [result]
    if isinstance(result, Command):
        candidates = result.update.get("messages") if isinstance(result.update, dict) else result.update
    if not isinstance(candidates, list):
        return None
    return next((one for one in candidates if isinstance(one, ToolMessage) and one.tool_call_id == call_id), None)


def _describe(result: object, call_id: str | None) -> Report:
    message = _message_in(result, call_id)
    if message is None:
        return succeeded(result)
    return "failed" if message.status == "error" else "succeeded", str(message.text)


def _with_note(result: object, call_id: str | None, note: str) -> object:
    if not note:
        return result
    if isinstance(result, str):
        return f"{result}\n\n{note}"
    message = _message_in(result, call_id)
    if message is not None and isinstance(message.content, str):
        message.content += f"\n\n{note}"
    elif message is not None:
        message.content = [*message.content, {"type": "text", "text": note}]
    return result
