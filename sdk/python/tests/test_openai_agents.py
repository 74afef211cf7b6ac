"""The adapter, with the real OpenAI Agents and a real gate. The shared scenarios in test/sdk cover the main paths."""

import asyncio
from typing import Annotated

import pytest
from agents import (
    Agent,
    FunctionTool,
    Runner,
    RunState,
    ToolGuardrailFunctionOutput,
    ToolOutputText,
    UserError,
    WebSearchTool,
    function_tool,
    handoff,
    tool_input_guardrail,
)
from agents.mcp import MCPServerStdio
from pydantic import Field

from assent import Assent, UnreachableError
from assent.openai_agents import approve_guarded, guard_agent, guard_tool
from gates import DROP, HANG, free_address, in_background, problem, request
from guide import run_examples
from openai_agents_model import ScriptedModel

SUSPEND = {"suspend": True, "fields": {"session": "chat-7"}}

ran = []


@pytest.fixture(autouse=True)
def forget_runs():
    ran.clear()


async def refund(amount: Annotated[int, Field(le=1000)], notify: bool = True, note: str | None = None) -> str:
    """Refunds a customer."""
    ran.append(amount)
    return f"Refunded {amount}."


def refunds(*amounts):
    return [("refund", {"amount": amount}) for amount in amounts]


class App:
    """Saves its run as text whenever it is suspended."""

    def __init__(self, tool, *steps, **options):
        self.told = []
        self.plain = Agent(name="Support", model=ScriptedModel(steps, self.told.append), tools=[tool])
        self.agent = guard_agent(self.plain, **options)

    def run(self, given="Hello.", **options):
        """Returns the tools' answers, or None if the run is suspended."""
        self.told.clear()
        result = asyncio.run(Runner.run(self.agent, given, **options))
        if result.interruptions:
            self.saved = result.to_state().to_string()
            return None
        return self.told

    def load(self):
        return asyncio.run(RunState.from_string(self.agent, self.saved))

    def resume(self):
        state = self.load()
        approve_guarded(state)
        return self.run(state)

    def run_with(self, gate, **verdict):
        """Runs while ana approves one request."""
        result = in_background(self.run)
        gate.approve(gate.asked(), **verdict)
        [answer] = result.result(HANG)
        return answer


def test_the_card_shows_what_the_tool_gets(gate):
    app = App(function_tool(refund), [("refund", '{"amount": 1, "amount": 900}')])
    answer = app.run_with(gate, edit={"amount": 90}, comment="Say sorry")
    request = gate.only()
    assert request["original_args"] == {"amount": 900, "notify": True, "note": None}
    assert (request["outcome"], request["result"], ran) == ("succeeded", "Refunded 90.", [90])
    assert answer.startswith("Refunded 90.\n\nAssent: Approved by ana. ana edited this call")
    assert answer.endswith("They said: “Say sorry”.")


@pytest.mark.parametrize("options", [{}, SUSPEND], ids=["wait", "suspend"])
@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize(
    "args", ['{"amount": "40"}', '{"amount": 40, "dry_run": true}', '{"amount": NaN}', "[]", "{", ""]
)
def test_a_call_that_the_tool_would_coerce_or_refuse_troubles_nobody(scripted, options, strict, args):
    server = scripted()
    app = App(function_tool(refund, strict_mode=strict), [("refund", args)], gate=Assent(server.url, "t"), **options)
    [answer] = app.run()
    assert answer.startswith("It did not run: ")
    assert (server.steps, ran) == ([], [])


def by_hand(schema, answer="Done."):
    async def invoke(context, arguments):
        ran.append({arguments, context.tool_arguments, context.tool_call.arguments})
        return answer

    return FunctionTool("refund", "Checks nothing.", schema, invoke, strict_json_schema=False)


def test_an_edit_must_fit_the_schema_even_if_the_tool_checks_nothing(gate):
    app = App(by_hand({"properties": {"amount": {"maximum": 1000}}}), refunds(900))
    answer = app.run_with(gate, edit={"amount": 5000})
    assert "5000 is greater than the maximum of 1000" in answer
    assert (gate.only()["outcome"], ran) == ("failed", [])


def test_a_note_stands_beside_a_structured_answer(gate):
    answer = App(by_hand({}, ToolOutputText(text="Done.")), refunds(900)).run_with(gate, edit={"amount": 90})
    assert [part["text"][:16] for part in answer] == ["Done.", "Assent: Approved"]
    assert ran == [{'{"amount": 90}'}]


def test_a_schemas_reference_is_not_fetched(gate, scripted):
    server = scripted(get=[(200, {})])
    [answer] = App(by_hand({"$ref": server.url}), refunds(1)).run()
    assert "cannot be read" in answer
    assert server.steps == []


def test_no_edit_gets_round_the_tools_own_checks(gate):
    async def is_large(context, args, call_id):
        return args["amount"] > 100

    guardrail = tool_input_guardrail(lambda data: ToolGuardrailFunctionOutput.allow())
    for settings in [{"needs_approval": is_large}, {"tool_input_guardrails": [guardrail]}]:
        App(function_tool(refund, **settings), refunds(40)).run_with(gate)
    assert [request.get("editable") for request in gate.requests()] == [None, None]


def test_the_tools_own_approval_is_not_weakened(gate):
    careful = function_tool(refund, needs_approval=True)
    with pytest.raises(ValueError, match="its own needs_approval"):
        guard_tool(careful, **SUSPEND)
    app = App(careful, refunds(1))
    assert app.run() is None
    assert app.resume() is None
    assert (gate.requests(), ran) == ([], [])
    state = app.load()
    state.approve(state.get_interruptions()[0])
    assert app.run(state) == ["Refunded 1."]
    assert gate.only()["outcome"] == "succeeded"


async def broken(amount: int):
    raise OSError("it broke")


async def endless(amount: int):
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("function", "settings", "told", "reported"),
    [
        (broken, {}, "An error occurred while running the tool", "it broke"),
        (broken, {"failure_error_function": lambda context, error: "Oh dear."}, "Oh dear.", "it broke"),
        (endless, {"timeout": 0.001}, "timed out", "timed out"),
        (endless, {"timeout": 0.001, "timeout_error_function": lambda context, error: "Slow."}, "Slow.", "timed out"),
    ],
)
def test_a_failure_that_the_tool_turns_into_an_answer_is_reported(gate, function, settings, told, reported):
    app = App(function_tool(function, name_override="refund", **settings), refunds(40))
    assert app.agent.tools[0].timeout_seconds is None
    assert told in app.run_with(gate)
    assert gate.only()["outcome"] == "failed"
    assert reported in gate.only()["result"]


def test_a_failure_that_the_tool_raises_is_reported_and_raised(gate):
    with pytest.raises(UserError, match="it broke"):
        App(function_tool(broken, name_override="refund", failure_error_function=None), refunds(1)).run()
    assert gate.only()["outcome"] == "failed"


def test_fields_come_from_the_runs_context(gate):
    App(function_tool(refund), refunds(1), fields=lambda call: {"project": call.context}).run(context="shoes")
    assert gate.only()["project"] == "shoes"


def test_suspending_needs_a_session(gate):
    with pytest.raises(UserError, match="suspending needs a session"):
        App(function_tool(refund), refunds(40), suspend=True).run()
    assert gate.requests() == []


def test_approving_in_the_framework_approves_nothing(gate):
    app = App(function_tool(refund), refunds(40), **SUSPEND)
    assert app.run() is None
    for always in [False, True]:
        state = app.load()
        state.approve(state.get_interruptions()[0], always_approve=always)
        assert app.run(state) is None
    assert (gate.only()["status"], ran) == ("pending", [])


@pytest.mark.parametrize("scope", ["", "?project=shop"])
def test_a_pause_keeps_the_run(gate, scope):
    app = App(function_tool(refund), refunds(40), suspend=True, fields={"session": "s", "project": "shop"})
    assert app.run() is None
    gate.approve(gate.only())
    gate.call("POST", "/v1/pause" + scope)
    assert app.resume() is None
    gate.call("POST", "/v1/resume" + scope)
    assert app.resume() == ["Refunded 40."]


def test_the_model_is_told_of_a_pause_whose_denials_are_not_stored(gate):
    gate.pause_past_what_is_stored()
    [answer] = App(function_tool(refund), refunds(40), **SUSPEND).run()
    assert "paused by ana" in answer
    assert (len(gate.requests()), ran) == (1, [])


def test_a_replay_is_told_what_happened(gate):
    app = App(function_tool(refund), refunds(40), **SUSPEND)
    assert app.run() is None
    gate.approve(gate.only())
    app.resume()
    [answer] = app.resume()
    assert answer.endswith("was not run again. Approved by ana. It succeeded. Its result was: Refunded 40.")
    assert (len(gate.requests()), ran) == (1, [40])


def test_the_same_call_in_a_later_turn_is_asked_about_afresh(gate):
    app = App(function_tool(refund), refunds(40), refunds(40), **SUSPEND)
    assert app.run() is None
    gate.approve(gate.only())
    assert app.resume() is None
    assert ([request["status"] for request in gate.requests()], ran) == (["approved", "pending"], [40])
    gate.approve(gate.requests()[1])
    assert app.resume() is not None
    assert ran == [40, 40]


def test_a_later_turn_cannot_use_the_approval_of_a_call_that_a_guardrail_stopped(gate):
    verdicts = [ToolGuardrailFunctionOutput.reject_content("Not now."), ToolGuardrailFunctionOutput.allow()]
    guardrail = tool_input_guardrail(lambda data: verdicts.pop(0))
    app = App(function_tool(refund, tool_input_guardrails=[guardrail]), refunds(40), refunds(40), **SUSPEND)
    assert app.run() is None
    gate.approve(gate.only())
    assert app.resume() is None
    assert (len(gate.requests()), ran) == (2, [])


def test_two_resumes_of_one_result_in_memory_run_once(gate):
    meanwhile = []

    async def is_enabled(context, agent):
        """The runner calls this after it has read the approvals, and before it calls the tool."""
        if meanwhile:
            await meanwhile.pop()()
        return True

    async def resume():
        state = result.to_state()
        approve_guarded(state)
        await Runner.run(app.agent, state)

    app = App(function_tool(refund, is_enabled=is_enabled), refunds(40), **SUSPEND)
    result = asyncio.run(Runner.run(app.agent, "Hello."))
    gate.approve_always(gate.only())
    meanwhile.append(resume)
    asyncio.run(resume())
    assert (meanwhile, len(gate.requests()), ran) == ([], 1, [40])


def test_a_saved_run_that_lost_its_key_still_runs_once(gate):
    app = App(function_tool(refund), refunds(40), **SUSPEND)
    assert app.run() is None
    gate.approve_always(gate.only())
    state = app.load()
    approve_guarded(state)
    assert app.run(state, context={}) is None  # the runner forgets every approval when it is given a context
    app.resume()
    app.resume()
    assert ran == [40]


def test_a_later_run_cannot_use_an_abandoned_ones_approval(gate):
    assert App(function_tool(refund), refunds(40), **SUSPEND).run() is None
    gate.approve(gate.only())
    assert App(function_tool(refund), refunds(40), **SUSPEND).run() is None
    assert (len(gate.requests()), ran) == (2, [])


def test_without_a_gate_a_new_run_goes_on_and_a_resume_raises(gate, scripted):
    down = Assent("http://" + free_address(), patience=0)
    [answer] = App(function_tool(refund), refunds(40), gate=down, **SUSPEND).run()
    assert answer == "It did not run: the approval gate could not be reached."

    app = App(function_tool(refund), refunds(40), **SUSPEND)
    assert app.run() is None
    gate.approve(gate.only())
    app.agent = guard_agent(app.plain, down, **SUSPEND)
    with pytest.raises(UserError) as caught:
        app.resume()
    assert isinstance(caught.value.__cause__, UnreachableError)
    busy = Assent(scripted(create=[problem(429, "busy")]).url, patience=0)
    app.agent = guard_agent(app.plain, busy, **SUSPEND)
    with pytest.raises(UserError, match="busy"):
        app.resume()
    app.agent = guard_agent(app.plain, Assent(token="mistyped"), **SUSPEND)
    with pytest.raises(UserError, match="token"):
        app.resume()
    app.agent = guard_agent(app.plain, **SUSPEND)
    assert app.resume() == ["Refunded 40."]


def test_a_gate_that_comes_back_too_late_to_suspend_leaves_no_card(scripted):
    server = scripted(create=[DROP, (201, request())], claim=[(202, request())])
    [answer] = App(function_tool(refund), refunds(40), gate=Assent(server.url, "t", patience=0), **SUSPEND).run()
    assert "the request was withdrawn" in answer
    assert server.steps[-1] == "cancel"


def test_a_streamed_run_suspends_and_resumes(gate):
    app = App(function_tool(refund), refunds(40), **SUSPEND)

    async def stream(given):
        result = Runner.run_streamed(app.agent, given)
        async for _ in result.stream_events():
            pass
        return result

    app.saved = asyncio.run(stream("Hello.")).to_state().to_string()
    gate.approve(gate.only())
    state = app.load()
    approve_guarded(state)
    asyncio.run(stream(state))
    assert (app.told, len(gate.requests())) == (["Refunded 40."], 1)


def test_cancelling_a_streamed_run_withdraws(gate):
    async def main():
        result = Runner.run_streamed(App(function_tool(refund), refunds(40)).agent, "Hello.")
        await asyncio.to_thread(gate.asked)
        result.cancel()
        return await asyncio.to_thread(gate.next_event, "cancelled")

    assert asyncio.run(main())["reason"] == "caller_cancelled"
    assert ran == []


def test_an_agent_that_is_another_ones_tool_suspends_and_resumes(gate):
    inner = App(function_tool(refund), refunds(40), **SUSPEND)
    helper = inner.agent.clone(name="Refunds").as_tool("helper", "Helps.")
    outer = App(helper, [("helper", {"input": "Refund."})], skip=["helper"])
    assert outer.run() is None
    assert outer.resume() is None
    gate.approve(gate.only())
    assert outer.resume() == ["That is all."]
    outer.resume()
    assert "was not run again" in inner.told[-1]
    assert (len(gate.requests()), ran) == (1, [40])


def test_what_cannot_be_guarded_must_be_named(gate):
    billing = Agent(name="Billing", tools=[function_tool(refund)])
    for name, settings in [
        ("web_search", {"tools": [WebSearchTool()]}),
        ("files", {"mcp_servers": [MCPServerStdio({"command": "never-started"}, name="files")]}),
        ("Billing", {"handoffs": [billing]}),
        ("Billing", {"handoffs": [handoff(billing)]}),
    ]:
        agent = Agent(name="Support", **settings)
        with pytest.raises(ValueError, match=f"cannot guard {name}"):
            guard_agent(agent)
        guard_agent(agent, skip=[name])
    guarded = guard_agent(billing)
    guard_agent(Agent(name="Support", handoffs=[guarded, handoff(guarded), Agent(name="Chat")]))
    with pytest.raises(TypeError, match="only a function tool"):
        guard_tool(WebSearchTool())


def test_a_tool_that_is_guarded_twice_asks_once_and_a_skipped_one_never(gate):
    App(guard_tool(function_tool(refund)), refunds(1)).run()
    App(function_tool(refund), refunds(40), skip=["refund"]).run()
    assert (len(gate.requests()), ran) == (1, [1, 40])


def test_the_guide(gate):
    heading = "Guard an OpenAI Agents agent"
    assert run_examples(gate, heading, lambda: ScriptedModel([refunds(40)], lambda text: None)) == 2
