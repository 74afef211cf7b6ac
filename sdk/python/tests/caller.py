"""Carries out one order of the shared scenarios in test/sdk: `caller.py sync|async ORDER`."""

import asyncio
import json
import sys

from apps.main_thread import run_until_ctrl_c

import assent

ENDS = {
    assent.NotApprovedError: "not_approved",
    assent.NoAnswerError: "no_answer",
    assent.NotYetError: "not_yet",
    assent.RefusedError: "refused",
    assent.UnreachableError: "unreachable",
    KeyboardInterrupt: "cancelled",
    asyncio.CancelledError: "cancelled",
}


def say(**line):
    print(json.dumps(line), flush=True)


def start(gate, order):
    """Returns the call's value, or with the async client a coroutine."""

    def function(args):
        say(ran=args)
        if order.get("fail"):
            raise RuntimeError("it broke")
        return "done"

    def on_pending(request):
        say(pending=request.id)

    expiry = {"expires_in": order.get("expires_in")}
    match order["do"]:
        case "guard":
            return gate.guard(order["tool"], order["args"], function, on_pending=on_pending, **expiry)
        case "detach":
            return gate.detach(order["tool"], order["args"], key=order.get("key"), **expiry)
        case "resume":
            return gate.resume(order["id"], order["args"], function)
        case "ask":
            return gate.ask(order["question"], choices=order.get("choices"), on_pending=on_pending, **expiry)
        case "ask_detached":
            return gate.ask_detached(order["question"], choices=order.get("choices"), key=order.get("key"), **expiry)
        case "notify":
            return gate.notify(order["text"])
        case "propose":
            return gate.propose(order["tool"], order["args"], **expiry)
    raise ValueError(f"unknown order {order['do']}")


def main(style, order):
    try:
        if style == "sync":
            value = start(assent.Assent(), order)
        else:
            value = run_until_ctrl_c(start(assent.AsyncAssent(), order))
    except BaseException as error:
        # A Ctrl-C that lands inside one of Python's own locks comes out as the context of a RuntimeError.
        cause = error.__context__ if isinstance(error.__context__, KeyboardInterrupt) else error
        say(end=ENDS.get(type(cause), "failed"), message=str(error))
        return
    if isinstance(value, assent.Request):
        say(end="ok", id=value.id, message=value.message)
    elif isinstance(value, list):
        say(end="ok", answer=value)
    else:
        say(end="ok")


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[-1]))
