"""Guards the tools of an OpenAI Agents agent.

    agent = guard_agent(Agent(name="Support", tools=[refund]))
    agent = Agent(name="Support", tools=[guard_tool(refund), search])

With `suspend=True` a pending call ends the run with an interruption. To resume, call `approve_guarded(state)` and
run the state: the call then finds its request again, and only the gate says whether it runs.

Limits:

- The arguments must fit the tool's JSON schema before anyone is asked, so "40" is no number. The card shows them
  with the top-level defaults, and before the tool's Pydantic validators. With `strict_mode=False`, it can show a
  stray field in a nested object, which the tool drops.
- A tool with input guardrails, or with a function as its `needs_approval`, is offered no edit. One with any
  `needs_approval` can only wait in place.
- A tool's `timeout` counts its run, and not the wait for a person.
- With `Runner.run(agent, state, context=...)` the runner forgets the run's approvals, and stays suspended.
- For an agent that is used as a tool, guard that agent, and name the tool in the outer one's `skip`. A result in
  memory that is resumed twice starts the inner agent all over again. Do not let it suspend if your provider reuses
  call ids: within one process, the framework can hand its suspended run to another run that makes the same call.
"""

from __future__ import annotations

import contextlib
import copy
import inspect
import json
import secrets
from collections.abc import Sequence
from typing import Any, TypeVar

import jsonschema  # OpenAI Agents needs it too
import referencing
from agents import (
    Agent,
    FunctionTool,
    Handoff,
    ItemHelpers,
    RunContextWrapper,
    RunState,
    ToolOutputText,
    ToolTimeoutError,
)
from agents.tool import (
    default_tool_timeout_error_message,
    invoke_function_tool,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from . import _calls
from ._adapter import FieldSource, Options, ToolCall, answer_for, bad_arguments, digest, names_to_skip, note_for
from ._client import Assent, AsyncAssent
from ._errors import AssentError, NotYetError, RefusedError
from ._protocol import Args, Claim, Report, failed, succeeded
from ._request import Request
from ._waiting import LoopWaiter

__all__ = ["approve_guarded", "guard_agent", "guard_tool"]

Context = TypeVar("Context")

_GUARDED = "_assent_guarded"  # marks an agent that guard_agent returned


def guard_agent(
    agent: Agent[Context],
    gate: Assent | AsyncAssent | None = None,
    *,
    suspend: bool = False,
    fields: FieldSource = None,
    skip: Sequence[str] = (),
) -> Agent[Context]:
    """Returns a copy of an agent that asks before each tool call. A call that may not run is answered with the reason.

    Args:
        gate: By default, the one that ASSENT_URL and ASSENT_TOKEN name.
        suspend: End the run with an interruption while a request is pending, and do not wait. It needs a session.
        fields: The request's other fields, or a function from a `ToolCall` to them. When a run is resumed they
            must be the same again.
        skip: The names of what runs unasked. Whatever cannot be guarded must be named here: a hosted tool, an MCP
            server, or a handoff to an agent that has tools and has not been through `guard_agent`.
    """
    options = Options(gate, suspend, fields)
    skipped = names_to_skip(skip)
    for name, why in _beyond_reach(agent):
        if name not in skipped:
            raise ValueError(f"Assent cannot guard {name}: {why}, or name it in skip")
    tools = list(agent.tools)
    for i, tool in enumerate(tools):
        if isinstance(tool, FunctionTool) and tool.name not in skipped and _guard_of(tool) is None:
            tools[i] = _Guard(tool, options).guarded_tool()
    guarded = agent.clone(tools=tools)
    setattr(guarded, _GUARDED, True)
    return guarded


def guard_tool(
    tool: FunctionTool, gate: Assent | AsyncAssent | None = None, *, suspend: bool = False, fields: FieldSource = None
) -> FunctionTool:
    """Returns a copy of a function tool that asks before it runs. The arguments are as for `guard_agent`."""
    if not isinstance(tool, FunctionTool):
        raise TypeError("only a function tool can be guarded; make one with @function_tool")
    return _Guard(tool, Options(gate, suspend, fields)).guarded_tool()


def approve_guarded(state: RunState[Any, Any]) -> None:
    """Lets each call that Assent suspended go back to the gate. Any other interruption is left to you.

    This approves nothing at the gate. A call whose request is still pending suspends the run again.
    """
    # The states of one result share its approvals, so one resume would take back another's.
    if state._context is not None:
        state._context = copy.copy(state._context)
        state._context._approvals = copy.deepcopy(state._context._approvals)
    for item in state.get_interruptions():
        guards = [_guard_of(tool) for tool in item.agent.tools if tool.name == item.tool_name]
        if any(guard is not None and guard.options.suspend for guard in guards):
            state.approve(item)


def _guard_of(tool: object) -> _Guard | None:
    invoke = getattr(tool, "on_invoke_tool", None)
    owner = getattr(invoke, "__self__", None)
    return owner if isinstance(owner, _Guard) else None


def _beyond_reach(agent: Agent[Any]) -> list[tuple[str, str]]:
    """Names what an agent could do without asking, each with the remedy."""
    found = [
        (tool.name, "it is not a function tool; remove it")
        for tool in agent.tools
        if not isinstance(tool, FunctionTool)
    ]
    found += [(server.name, "it is an MCP server; put it behind `assent mcp`") for server in agent.mcp_servers]
    for handoff in agent.handoffs:
        target: object = handoff
        if isinstance(handoff, Handoff):
            target = handoff._agent_ref() if handoff._agent_ref else None
        is_harmless = isinstance(target, Agent) and not (target.tools or target.mcp_servers or target.handoffs)
        if not is_harmless and not getattr(target, _GUARDED, False):
            name = handoff.agent_name if isinstance(handoff, Handoff) else handoff.name
            found.append((name, "it is another agent; hand off to what guard_agent returns for it"))
    return found


class _Guard:
    """Stands between the runner and one tool."""

    def __init__(self, tool: FunctionTool, options: Options) -> None:
        if options.suspend and tool.needs_approval is not False:
            raise ValueError(
                f"{tool.name} has its own needs_approval, and resuming for Assent would answer that too; "
                "remove it, or guard this tool without suspend"
            )
        self.options = options
        self._tool = tool
        self._protocol = options.protocol(LoopWaiter())
        self._schema = _Schema(tool.params_json_schema)
        # The runner has applied these checks to the model's arguments, and would not to an edit.
        self._can_edit = not tool.tool_input_guardrails and not callable(tool.needs_approval)

    def guarded_tool(self) -> FunctionTool:
        guarded = copy.copy(self._tool)
        guarded.on_invoke_tool = self._invoke
        guarded.timeout_seconds = None  # it is for the run, and must not count the wait for a person
        if self.options.suspend:
            guarded.needs_approval = self._must_suspend
        return guarded

    async def _must_suspend(self, context: RunContextWrapper[Any], sent: object, call_id: str) -> bool:
        """The runner asks this before every call, and again when it resumes one."""
        resuming = context.is_tool_approved(self._tool.name, call_id) is True
        try:
            args = self._schema.check(sent)
            saved = _SavedCall(context, self._tool.name, call_id, args)
            saved.begin(resuming=resuming)
            must_wait = await self._must_wait_for(await self._detach(context, args, saved))
        except AssentError as error:
            self.options.raise_if_request_would_be_lost(error, resuming=resuming)
            must_wait = False  # only the tool's own answer can tell the model why
        _forget_approval(context, self._tool.name, call_id)
        return must_wait

    async def _must_wait_for(self, request: Request) -> bool:
        if request.status == "approved" and not request.outcome:
            return await self._protocol.is_paused(request.project)
        return request.status == "pending"

    async def _invoke(self, context: ToolContext[Any], arguments: str) -> Any:
        resuming = False
        try:
            args = self._schema.check(_parse(arguments))
            if self.options.suspend:
                saved = _SavedCall(context, self._tool.name, context.tool_call_id, args)
                resuming = saved.is_resumed
                request = await self._detach(context, args, saved)
                claim = await self._protocol.claim_found(request, args)
            else:
                claim = await self._protocol.acquire(self._tool.name, args, self._fields(context, args))
            await self._check_edit(claim)
        except NotYetError as not_yet:  # the gate came back, or was paused, just after the chance to suspend
            if resuming:
                raise
            await self._withdraw(not_yet.request)
            return "It did not run: the gate was not ready, and the request was withdrawn. Call it again."
        except AssentError as error:
            self.options.raise_if_request_would_be_lost(error, resuming=resuming)
            return answer_for(error)
        run = _Run(self._tool)
        result = await self._protocol.run(claim, lambda: run.start(context, claim.args), run.describe)
        return _with_note(result, note_for(claim.request))

    def _fields(self, context: RunContextWrapper[Any], args: Args) -> dict[str, Any]:
        return self.options.fields(ToolCall(self._tool.name, args, context.context), can_edit=self._can_edit)

    async def _detach(self, context: RunContextWrapper[Any], args: Args, saved: _SavedCall) -> Request:
        fields = self._fields(context, args)
        return await self._protocol.detach(self._tool.name, args, fields, saved.key(fields["session"]))

    async def _withdraw(self, request: Request) -> None:
        with contextlib.suppress(AssentError):  # nothing will claim it in any case
            await self._protocol.cancel(request.id)

    async def _check_edit(self, claim: Claim) -> None:
        try:
            self._schema.check(claim.args)
        except RefusedError as error:
            raise await self._protocol.give_up(claim.request, str(error)) from None


def _forget_approval(context: RunContextWrapper[Any], tool: str, call_id: str) -> None:
    """Keeps the app's yes from counting again, or for a later call with the same id. There is no public way."""
    record = context._get_or_create_approval_entry(tool)
    approved = record.approved if isinstance(record.approved, list) else []
    record.approved = [other for other in approved if other != call_id]


class _SavedCall:
    """What a run remembers of one call. It is kept among the run's approvals, since a RunState saves those."""

    def __init__(self, context: RunContextWrapper[Any], tool: str, call_id: str, args: Args) -> None:
        self._name = "assent:" + digest(tool, call_id, args)
        self._record = context._get_or_create_approval_entry(self._name)

    def begin(self, *, resuming: bool) -> None:
        """Gives a new call a random mark, since some providers use one id for many calls. A resumed one keeps its."""
        if not resuming:
            self._record.approved = [secrets.token_urlsafe()]
        self._record.rejected = ["resumed"] if resuming else []

    @property
    def is_resumed(self) -> bool:
        return bool(self._record.rejected)

    def key(self, session: str) -> str:
        """Returns the key of the call's request. Even if the mark has been lost, every replay gets the same one."""
        return digest(session, self._name, self._record.approved)


class _Schema:
    """Holds arguments to the schema that the model was given, so that the tool has nothing to coerce or drop."""

    def __init__(self, schema: dict[str, Any]) -> None:
        schema = dict(schema)
        if schema.get("properties"):
            schema.setdefault("additionalProperties", False)
        self._schema = schema
        # The empty registry keeps a $ref from being fetched.
        kind = jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
        self._validator = kind(schema, registry=referencing.Registry())

    def check(self, sent: object) -> Args:
        """Returns the arguments with the schema's defaults, or refuses them."""
        args = _calls.snapshot_args(sent)
        try:
            self._add_defaults(args)
            faults = [f"{fault.json_path}: {fault.message}" for fault in self._validator.iter_errors(args)]
        except Exception as error:
            faults = [f"it cannot be read ({error})"]
        if faults:
            raise bad_arguments(faults)
        return args

    def _add_defaults(self, args: Args) -> None:
        for name, field in self._schema.get("properties", {}).items():
            if name in args or not isinstance(field, dict):
                continue
            # A strict schema requires every field, and leaves out a default of None.
            has_default = "default" in field or name in self._schema.get("required", ())
            if has_default and self._validator.evolve(schema=field).is_valid(field.get("default")):
                args[name] = copy.deepcopy(field.get("default"))


class _Run:
    """One run of a tool. A tool turns its errors into answers, so this notes them on their way, for the report."""

    def __init__(self, tool: FunctionTool) -> None:
        self._tool = tool
        self._error: Exception | None = None

    async def start(self, context: ToolContext[Any], args: Args) -> Any:
        watched = copy.copy(self._tool)
        set_function_tool_failure_error_function(watched, self._on_failure)
        watched.timeout_error_function = self._on_timeout
        context = copy.copy(context)
        context.tool_arguments = json.dumps(args, ensure_ascii=False)
        if context.tool_call is not None and not self._tool._is_agent_tool:  # an agent's run is found by this object
            context.tool_call = context.tool_call.model_copy(update={"arguments": context.tool_arguments})
        return await invoke_function_tool(function_tool=watched, context=context, arguments=context.tool_arguments)

    def describe(self, result: object) -> Report:
        return succeeded(result) if self._error is None else failed(self._error)

    async def _on_failure(self, context: RunContextWrapper[Any], error: Exception) -> str:
        self._error = error
        answer = await maybe_invoke_function_tool_failure_error_function(
            function_tool=self._tool, context=context, error=error
        )
        if answer is None:
            raise error
        return answer

    async def _on_timeout(self, context: RunContextWrapper[Any], error: Exception) -> str:
        self._error = error
        if self._tool.timeout_error_function is None:
            assert isinstance(error, ToolTimeoutError)
            return default_tool_timeout_error_message(tool_name=error.tool_name, timeout_seconds=error.timeout_seconds)
        answer = self._tool.timeout_error_function(context, error)
        return await answer if inspect.isawaitable(answer) else answer


def _parse(arguments: str) -> object:
    try:
        return json.loads(arguments or "{}")
    except (ValueError, RecursionError):
        raise RefusedError("malformed", "the arguments are not valid JSON") from None


def _with_note(result: object, note: str) -> object:
    if not note:
        return result
    if isinstance(ItemHelpers._convert_tool_output(result), str):
        return f"{result}\n\n{note}"
    parts = result if isinstance(result, list | tuple) else [result]  # texts, images or files
    return [*parts, ToolOutputText(text=note)]
