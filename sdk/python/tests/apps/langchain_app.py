"""A LangChain agent that refunds, as a user would write it. It waits and suspends sync, and resumes async."""

import asyncio
import pickle

import main_thread
from langchain.agents import create_agent
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langsmith import tracing_context

from assent.langchain import AssentMiddleware
from langchain_model import ScriptedModel
from orders import carry_out, save, say


@tool
def refund(amount: int) -> str:
    """Refunds a customer."""
    say(ran={"amount": amount})
    return f"Refunded {amount}."


def dump(saver):
    """A real app would have a checkpointer with a database."""
    storage = {thread: dict(namespaces) for thread, namespaces in saver.storage.items()}
    return pickle.dumps((storage, dict(saver.writes), dict(saver.blobs)))


def load(saver, content):
    storage, writes, blobs = pickle.loads(content)
    for thread, namespaces in storage.items():
        saver.storage[thread].update(namespaces)
    saver.writes.update(writes)
    saver.blobs.update(blobs)


def no_fields_until_ready_for_ctrl_c(call):
    main_thread.wait_until_it_rests()
    return {}


def run(order, session, path):
    calls = [("refund", {"amount": amount}) for amount in order.get("amounts", [])]
    model = ScriptedModel(steps=[calls], on_told=lambda text: say(told=text))
    saver = InMemorySaver()
    assent = AssentMiddleware(suspend=True)
    if order["do"] == "wait":
        assent = AssentMiddleware(fields=no_fields_until_ready_for_ctrl_c)
    agent = create_agent(model, [refund], middleware=[assent], checkpointer=saver)
    config = {"configurable": {"thread_id": session}}
    if order["do"] == "resume":
        load(saver, path.read_bytes())
        result = asyncio.run(agent.ainvoke(None, config))
    else:
        with main_thread.kept_awake():
            result = agent.invoke({"messages": [("user", "Please refund me.")]}, config)
    suspended = "__interrupt__" in result
    if suspended:
        save(path, dump(saver))
    return suspended


if __name__ == "__main__":
    with tracing_context(enabled=False):
        carry_out(run)
