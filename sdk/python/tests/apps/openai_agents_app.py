"""An OpenAI Agents agent that refunds, as a user would write it."""

from agents import Agent, Runner, RunState, function_tool
from main_thread import run_until_ctrl_c

from assent.openai_agents import approve_guarded, guard_agent
from openai_agents_model import ScriptedModel
from orders import carry_out, save, say


@function_tool
def refund(amount: int) -> str:
    """Refunds a customer."""
    say(ran={"amount": amount})
    return f"Refunded {amount}."


async def run(order, session, path):
    calls = [("refund", {"amount": amount}) for amount in order.get("amounts", [])]
    model = ScriptedModel([calls] if calls else [], on_told=lambda text: say(told=text))
    agent = guard_agent(
        Agent(name="Support", model=model, tools=[refund]),
        suspend=order["do"] != "wait",
        fields=lambda call: {"session": call.context["session"]},
    )
    if order["do"] == "resume":
        state = await RunState.from_string(agent, path.read_text())
        approve_guarded(state)
        result = await Runner.run(agent, state)
    else:
        result = await Runner.run(agent, "Please refund me.", context={"session": session})
    if result.interruptions:
        save(path, result.to_state().to_string().encode())
    return bool(result.interruptions)


if __name__ == "__main__":
    carry_out(lambda *order: run_until_ctrl_c(run(*order)))
