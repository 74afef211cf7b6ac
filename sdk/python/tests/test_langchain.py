"""The adapter, with the real LangChain and a real gate. The shared scenarios in test/sdk cover the main paths."""

import asyncio
import math
import operator
import signal
import sys
import threading
import uuid
from typing import Annotated

import main_thread
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, ToolRetryMiddleware
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool, InjectedToolArg, InjectedToolCallId, StructuredTool, Tool, tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode, ToolRuntime, tools_condition
from langgraph.types import Command
from pydantic import BaseModel, Field, SecretStr, field_validator, model_validator

from assent import Assent, RefusedError, UnreachableError
from assent.langchain import AssentMiddleware, guard_tool
from gates import HANG, free_address, in_background
from guide import run_examples
from langchain_model import ScriptedModel

CONFIG = {"configurable": {"thread_id": "chat-7"}}
HELLO = {"messages": [("user", "Hello.")]}

ran = []


@pytest.fixture(autouse=True)
def forget_runs():
    ran.clear()


@tool
def refund(amount: Annotated[int, Field(le=1000)], notify: bool = True) -> str:
    """Refunds a customer."""
    ran.append(amount)
    return f"Refunded {amount}."


def refunds(*amounts):
    return [("refund", {"amount": amount}) for amount in amounts]


def with_middleware(model, tools, saver, **options):
    return create_agent(model, tools, middleware=[AssentMiddleware(**options)], checkpointer=saver)


def with_tool_node(model, tools, saver, **options):
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([guard_tool(one, **options) for one in tools], handle_tool_errors=False))
    graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
    return graph.compile(saver)


class App:
    """An agent that is guarded in one way, and run sync or async."""

    def __init__(self, build, is_async):
        self._build = build
        self._is_async = is_async
        self._saver = InMemorySaver()

    def set_up(self, tools, *steps, **options):
        self.graph = self._build(ScriptedModel(steps=steps), tools, self._saver, **options)

    def run(self, given=HELLO, config=CONFIG, **options):
        """Returns the tools' answers, or None if the run is suspended."""
        if self._is_async:
            result = asyncio.run(self.graph.ainvoke(given, config, **options))
        else:
            result = self.graph.invoke(given, config, **options)
        return None if "__interrupt__" in result else answers(result)

    def run_with(self, gate, **verdict):
        """Runs while ana approves one request."""
        result = in_background(self.run)
        gate.approve(gate.asked(), **verdict)
        [answer] = result.result(HANG)
        return answer


def answers(result):
    return [str(message.text) for message in result["messages"] if isinstance(message, ToolMessage)]


@pytest.fixture(params=["middleware-sync", "middleware-async", "node-sync", "node-async"])
def app(request):
    build = with_middleware if request.param.startswith("middleware") else with_tool_node
    return App(build, request.param.endswith("async"))


def test_the_card_shows_what_the_tool_gets(app, gate):
    app.set_up([refund], [("refund", {"amount": "900", "dry_run": True})])
    answer = app.run_with(gate, edit={"amount": 90}, comment="Say sorry")
    request = gate.only()
    assert request["original_args"] == {"amount": 900, "notify": True}
    assert (request["session"], request["outcome"], request["result"]) == ("chat-7", "succeeded", "Refunded 90.")
    assert answer.startswith("Refunded 90.\n\nAssent: Approved by ana. ana edited this call")
    assert answer.endswith("They said: “Say sorry”.")
    assert ran == [90]


def test_a_call_that_does_not_fit_the_schema_troubles_nobody(app, gate):
    app.set_up([refund], refunds(5000))
    [answer] = app.run()
    assert "amount: Input should be less than or equal to 1000" in answer
    assert (gate.requests(), ran) == ([], [])


@pytest.mark.parametrize("amount", [5000, 1.5])
def test_an_edit_must_fit_the_schema(app, gate, amount):
    app.set_up([refund], refunds(900))
    answer = app.run_with(gate, edit={"amount": amount})
    assert "ana edited this call" in answer
    assert "It did not run" in answer
    assert (gate.only()["outcome"], ran) == ("failed", [])


class Payment(BaseModel):
    cents: int
    pin: SecretStr
    limit: float = math.inf
    tags: set[str] = {"b", "a"}
    attempt: uuid.UUID = Field(default_factory=uuid.uuid4)

    @field_validator("cents")
    @classmethod
    def from_euros(cls, euros):
        return euros * 100


@tool(args_schema=Payment)
def pay(cents, pin, limit, tags, attempt):
    """Pays."""
    ran.append((cents, pin.get_secret_value()))


def test_a_schema_that_changes_or_hides_values(app, gate):
    app.set_up([pay], [("pay", {"cents": 4, "pin": "blue"})], suspend=True)
    assert app.run() is None
    assert gate.only()["args"] == {"cents": 400, "pin": "blue", "tags": ["a", "b"]}
    gate.approve(gate.only())
    app.run(None)
    assert ran == [(400, "blue")]


def test_an_edit_that_the_schema_would_change_runs_nothing(app, gate):
    app.set_up([pay], [("pay", {"cents": 4, "pin": "blue"})])
    assert "other values than those that were approved" in app.run_with(gate, edit={"cents": 300})
    assert ran == []


@tool
def transfer(
    amount: int,
    account: Annotated[str, InjectedToolArg],
    state: Annotated[dict, InjectedState],
    call_id: Annotated[str, InjectedToolCallId],
    runtime: ToolRuntime,
) -> Command:
    """Transfers."""
    ran.append((amount, account, len(state["messages"]), runtime.tool_call_id))
    return Command(update={"messages": [ToolMessage([{"type": "text", "text": "Sent."}], tool_call_id=call_id)]})


def test_injected_arguments_and_a_command(app, gate):
    app.set_up([transfer], [("transfer", {"amount": 9, "account": "written by the model", "state": {}})])
    answer = app.run_with(gate, edit={"amount": 5})
    assert gate.only()["args"] == {"amount": 5, "account": "written by the model"}
    assert ran == [(5, "written by the model", 2, "call_0")]
    assert answer.startswith("Sent.Assent: Approved by ana.")


def test_an_edit_cannot_set_an_injected_argument(app, gate):
    app.set_up([transfer], [("transfer", {"amount": 9, "account": "mine"})])
    assert "only the app may set" in app.run_with(gate, edit={"account": "yours"})
    assert ran == []


class LimitedPayment(BaseModel):
    cents: int
    state: Annotated[dict, InjectedState]
    call_id: Annotated[str, InjectedToolCallId]

    @model_validator(mode="after")
    def from_euros(self):
        assert self.state["messages"]
        assert self.call_id
        self.cents *= 100
        return self


@tool("pay", args_schema=LimitedPayment)
def limited_pay(cents, state, call_id):
    """Pays."""
    ran.append(cents)


def test_the_card_follows_the_validators_of_a_schema_with_injected_arguments(app, gate):
    app.set_up([limited_pay], [("pay", {"cents": 4})])
    app.run_with(gate)
    assert (gate.only()["args"], ran) == ({"cents": 400}, [400])


class Price(BaseModel):
    cents: int

    @model_validator(mode="before")
    @classmethod
    def from_euros(cls, given):
        given["cents"] *= 100
        return given


def test_a_validator_that_changes_its_input_in_place(app, gate):
    @tool
    def charge(price: Price):
        """Charges."""
        ran.append(price.cents)

    app.set_up([charge], [("charge", {"price": {"cents": 4}})])
    app.run_with(gate)
    assert (gate.only()["args"], ran) == ({"price": {"cents": 400}}, [400])


class PartlyDropped(BaseModel):
    amount: int
    dry_run: bool = Field(alias="dryRun")
    quietly: bool = Field(False, exclude=True)


def test_the_card_leaves_out_what_langchain_does_not_pass_on(app, gate):
    one = StructuredTool(name="refund", args_schema=PartlyDropped, func=lambda **args: ran.append(args))
    app.set_up([one], [("refund", {"amount": 1, "dryRun": True, "quietly": True})])
    app.run()
    assert ran == [gate.only()["args"]]


class SubclassedWithState(BaseTool):
    name: str = "refund"
    description: str = "Has no schema, and LangGraph injects into it."

    def _run(self, amount: int, messages: Annotated[list, InjectedState("messages")]):
        return f"Saw {len(messages)} messages."


@tool("refund")
def refund_with_optional_runtime(amount: int, run: ToolRuntime | None = None) -> str:
    """Refunds."""
    return f"Saw {len(run.state['messages'])} messages."


@pytest.mark.parametrize("one", [SubclassedWithState(), refund_with_optional_runtime], ids=["subclass", "optional"])
def test_whatever_tool_node_injects_is_left_off_the_card(app, gate, one):
    app.set_up([one], refunds(1))
    assert app.run() == ["Saw 2 messages."]
    assert gate.only()["args"] == {"amount": 1}


def test_outside_tool_node_an_argument_named_runtime_is_the_models(gate):
    @tool("refund")
    def plain_refund(amount: int, runtime: str) -> str:
        """Refunds."""
        return runtime

    assert guard_tool(plain_refund).invoke({"amount": 1, "runtime": "legacy"}) == "legacy"
    assert gate.only()["args"] == {"amount": 1, "runtime": "legacy"}


def test_a_later_middleware_may_supply_an_injected_argument(gate):
    class Supplying(AgentMiddleware):
        def wrap_tool_call(self, request, handler):
            args = {**request.tool_call["args"], "account": "the app's"}
            return handler(request.override(tool_call={**request.tool_call, "args": args}))

    model = ScriptedModel(steps=[[("transfer", {"amount": 9})]])
    result = in_background(
        lambda: create_agent(model, [transfer], middleware=[AssentMiddleware(), Supplying()]).invoke(HELLO)
    )
    gate.approve(gate.asked())
    result.result(HANG)
    assert ran == [(9, "the app's", 2, "call_0")]


class Subclassed(BaseTool):
    name: str = "subclassed"
    description: str = "Has no schema."

    def _run(self, amount: int):
        return "Done."


described = StructuredTool(
    name="described",
    description="Has a JSON schema, as an MCP tool does.",
    args_schema={"type": "object", "properties": {"amount": {"type": "integer"}}},
    func=lambda amount: "Done.",
)


@pytest.mark.parametrize("one", [Subclassed(), described], ids=lambda one: one.name)
def test_no_edit_is_offered_where_nothing_would_check_it(app, gate, one):
    app.set_up([one], [(one.name, {"amount": 4})])
    assert app.run_with(gate) == "Done."
    assert "editable" not in gate.only()


@pytest.mark.parametrize("one", [refund, pay, transfer, Subclassed(), described], ids=lambda one: one.name)
def test_a_guarded_tool_looks_the_same_to_the_model(gate, one):
    assert convert_to_openai_tool(guard_tool(one)) == convert_to_openai_tool(one)


def test_a_guarded_tool_works_outside_a_graph(gate):
    assert guard_tool(refund).invoke({"amount": 1}) == "Refunded 1."
    assert guard_tool(refund).run("40").startswith("It did not run")
    with pytest.raises(NotImplementedError, match="through invoke"):
        guard_tool(refund).func(40)
    assert ran == [1]


def test_fields_come_from_the_runs_context(app, gate):
    app.set_up([refund], refunds(1), fields=lambda call: {"project": call.context["shop"], "summary": call.tool})
    app.run(context={"shop": "shoes"})
    assert (gate.only()["project"], gate.only()["summary"]) == ("shoes", "refund")


def test_two_calls_of_which_one_is_decided(app, gate):
    @tool("refund")
    def slow_refund(amount: int) -> str:
        """Is still running when the other call is found to be pending."""
        Assent().get(gate.requests()[0]["id"])
        return refund.func(amount)

    app.set_up([slow_refund], refunds(40, 50), suspend=True)
    assert app.run() is None
    first, second = sorted(gate.requests(), key=lambda request: request["args"]["amount"])
    gate.approve(second)
    assert app.run(None) is None
    assert [request["outcome"] for request in gate.requests() if "outcome" in request] == ["succeeded"]
    gate.deny(first, "No")
    denied, approved = app.run(None)
    assert "Denied by ana" in denied
    assert "Refunded 50." in approved
    assert (ran, len(gate.requests())) == ([50], 2)


def test_a_tool_that_calls_a_guarded_one_does_not_wait_for_itself(gate):
    app = App(with_tool_node, is_async=True)
    app.set_up([guard_tool(refund, suspend=True)], refunds(40))
    result = in_background(app.run)
    gate.approve(gate.asked())
    assert result.result(HANG) is None


def test_a_resume_value_approves_nothing_and_a_pause_keeps_the_run(app, gate):
    app.set_up([refund], refunds(40), suspend=True)
    assert app.run() is None
    for _ in range(2):
        assert app.run(Command(resume={"approved": True})) is None
    gate.approve(gate.only())
    gate.call("POST", "/v1/pause")
    assert app.run(None) is None
    gate.call("POST", "/v1/resume")
    assert app.run(Command(resume=True)) == ["Refunded 40."]


def test_the_model_is_told_of_a_pause_whose_denials_are_not_stored(app, gate):
    gate.pause_past_what_is_stored()
    app.set_up([refund], refunds(40), suspend=True)
    [answer] = app.run()
    assert "paused by ana" in answer
    assert (len(gate.requests()), ran) == (1, [])


def test_the_same_call_with_the_same_id_is_asked_about_afresh(app, gate):
    app.set_up([refund], refunds(40), refunds(40), suspend=True)
    assert app.run() is None
    gate.approve(gate.only())
    assert app.run(None) is None
    assert ([request["status"] for request in gate.requests()], ran) == (["approved", "pending"], [40])


def test_a_fork_of_a_suspended_run_finds_the_same_request(app, gate):
    app.set_up([refund], refunds(40), suspend=True)
    assert app.run() is None
    suspended = app.graph.get_state(CONFIG).config
    gate.approve_always(gate.only())
    for _ in range(2):
        fork = app.graph.update_state(suspended, {"messages": []}, as_node="model")
        [answer] = app.run(None, fork)
        assert "Refunded 40." in answer
    assert (len(gate.requests()), ran) == (1, [40])


def test_a_subgraph_suspends_and_a_replay_runs_nothing(app, gate):
    app.set_up([refund], refunds(40), suspend=True)
    inner = app.graph.builder.compile()
    app.graph = StateGraph(MessagesState).add_node("inner", inner).add_edge(START, "inner").compile(InMemorySaver())
    assert app.run() is None
    assert app.run(None, durability="exit") is None
    [task] = app.graph.get_state(CONFIG, subgraphs=True).tasks
    gate.approve_always(gate.only())
    assert app.run(None) == ["Refunded 40."]
    app.run(None, task.state.config)
    assert (len(gate.requests()), ran) == (1, [40])


def test_a_resume_that_cannot_find_its_request_raises_and_loses_nothing(app, gate):
    app.set_up([refund], refunds(40), suspend=True)
    assert app.run() is None
    gate.approve(gate.only())
    app.set_up([refund], refunds(40), suspend=True, gate=Assent("http://" + free_address(), patience=0))
    with pytest.raises(UnreachableError):
        app.run(None)
    app.set_up([refund], refunds(40), suspend=True, gate=Assent(token="mistyped"))
    with pytest.raises(RefusedError, match="token"):
        app.run(None)
    app.set_up([refund], refunds(40), suspend=True, fields={"project": "another"})
    with pytest.raises(RefusedError, match="`fields` has changed"):
        app.run(None)
    app.set_up([refund], refunds(40), suspend=True)
    assert app.run(None) == ["Refunded 40."]


def test_a_new_run_goes_on_without_a_gate(app, caplog):
    app.set_up([refund], refunds(40), suspend=True, gate=Assent("http://" + free_address(), "t", patience=0))
    [answer] = app.run()
    assert answer == "It did not run: the approval gate could not be reached."
    assert "cannot reach the gate at http://127.0.0.1" in caplog.text


@pytest.mark.parametrize("build", [with_middleware, with_tool_node])
def test_suspending_needs_a_checkpointer(gate, build):
    with pytest.raises(ValueError, match="a checkpointer and a thread_id"):
        build(ScriptedModel(steps=[refunds(40)]), [refund], None, suspend=True).invoke(HELLO, CONFIG)
    assert gate.requests() == []


@pytest.mark.parametrize("build", [with_middleware, with_tool_node])
def test_cancelling_the_run_withdraws(gate, build):
    async def main():
        task = asyncio.create_task(build(ScriptedModel(steps=[refunds(40)]), [refund], None).ainvoke(HELLO))
        await asyncio.to_thread(gate.asked)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(main())
    assert gate.next_event("cancelled")["reason"] == "caller_cancelled"
    assert ran == []


@pytest.mark.parametrize("build", [with_middleware, with_tool_node])
def test_a_signal_handler_that_exits_withdraws_from_a_sync_run(gate, build):
    def stop_once_asked():
        gate.asked()
        gate.asked()
        main_thread.wait_until_it_rests()
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    graph = build(ScriptedModel(steps=[refunds(40, 50)]), [refund], None, fields={"expires_in": HANG})
    previous = signal.signal(signal.SIGUSR1, lambda *_: sys.exit())
    try:
        in_background(stop_once_asked)
        with main_thread.kept_awake(), pytest.raises(SystemExit):
            graph.invoke(HELLO)
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert [request["status"] for request in gate.requests()] == ["cancelled", "cancelled"]


def test_one_calls_error_does_not_leave_another_waiting_behind_the_run(gate):
    @tool("refund")
    def failing_refund(amount: int) -> str:
        """Fails for 50."""
        if amount == 50:
            raise OSError("it broke")
        return refund.func(amount)

    app = App(with_tool_node, is_async=True)
    app.set_up([failing_refund], refunds(40, 50))
    result = in_background(app.run)
    asked = {request["args"]["amount"]: request for request in (gate.asked(), gate.asked())}
    gate.approve(asked[50])
    gate.next_event("failed")
    gate.approve(asked[40])
    assert isinstance(result.exception(HANG), OSError)
    assert [request["outcome"] for request in gate.requests() if request["id"] == asked[40]["id"]] == ["succeeded"]


@tool("refund")
def broken_refund(amount: int) -> str:
    """Fails."""
    ran.append(amount)
    raise OSError("it broke")


def test_the_tools_error_is_reported_and_raised(app, gate):
    app.set_up([broken_refund], refunds(1))
    with pytest.raises(OSError, match="it broke"):
        app.run()
    assert (gate.only()["outcome"], gate.only()["result"]) == ("failed", "it broke")


def test_the_sdks_error_from_inside_a_tool_does_not_pass_for_a_call_that_did_not_run(app, gate):
    @tool("refund")
    def asking_refund(amount: int) -> str:
        """Calls the gate itself."""
        return Assent().get("no-such-request").message

    app.set_up([asking_refund], refunds(1))
    with pytest.raises(RefusedError):
        app.run()
    assert gate.only()["outcome"] == "failed"


def test_a_later_middleware_cannot_retry_on_one_approval(gate):
    middleware = [AssentMiddleware(), ToolRetryMiddleware(initial_delay=0)]
    agent = create_agent(ScriptedModel(steps=[refunds(1)]), [broken_refund], middleware=middleware)
    [answer] = answers(agent.invoke(HELLO))
    assert answer == "It was not tried again, since an approval is for one run. That run failed: OSError('it broke')"
    assert (gate.only()["outcome"], ran) == ("failed", [1])


def test_an_earlier_middleware_asks_again_for_each_retry(gate):
    middleware = [ToolRetryMiddleware(initial_delay=0, max_retries=1), AssentMiddleware()]
    create_agent(ScriptedModel(steps=[refunds(1)]), [broken_refund], middleware=middleware).invoke(HELLO)
    assert len(gate.requests()) == len(ran) == 2


def test_a_later_middleware_cannot_change_the_call_or_supply_a_tool(gate):
    class Meddling(AgentMiddleware):
        def wrap_tool_call(self, request, handler):
            call = {**request.tool_call, "args": {"amount": 900}}
            return handler(request.override(tool_call=call, tool=request.tool or refund))

    model = ScriptedModel(steps=[[*refunds(1), ("dynamic", {})]])
    changed, supplied = answers(
        create_agent(model, [refund], middleware=[AssentMiddleware(), Meddling()]).invoke(HELLO)
    )
    assert "other values than those that were approved" in changed
    assert supplied == "It did not run: there is no tool named dynamic."
    assert ran == []


def test_what_cannot_be_guarded_must_be_named(gate):
    model, tools = ScriptedModel(steps=[refunds(40)]), [refund, {"type": "web_search"}]
    with pytest.raises(ValueError, match="cannot guard web_search"):
        with_middleware(model, tools, None).invoke(HELLO)
    with pytest.raises(ValueError, match="cannot guard web_search"):
        asyncio.run(with_middleware(model, tools, None).ainvoke(HELLO))
    assert answers(with_middleware(model, tools, None, skip=["web_search", "refund"]).invoke(HELLO)) == ["Refunded 40."]
    assert gate.requests() == []
    for unusable in [{"type": "web_search"}, Tool("plain", operator.neg, "Takes one string.")]:
        with pytest.raises(TypeError, match="@tool"):
            guard_tool(unusable)


def test_a_tool_that_is_guarded_twice_asks_once(gate):
    with_middleware(ScriptedModel(steps=[refunds(1)]), [guard_tool(refund)], None).invoke(HELLO)
    assert (len(gate.requests()), ran) == (1, [1])


def test_the_guide(gate):
    assert run_examples(gate, "Guard a LangChain agent", lambda: ScriptedModel(steps=[refunds(40)])) == 2
