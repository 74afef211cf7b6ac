"""How an app takes its order from the shared scenarios in test/sdk, and says what happens."""

import asyncio
import json
import os
import sys
from pathlib import Path

from assent import SignatureError, verify_callback


def say(**line):
    os.write(sys.stdout.fileno(), json.dumps(line).encode() + b"\n")  # in one piece, since tools run in parallel


def save(path, content):
    """Replaces a file at once, since another process may be reading it."""
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(path)


def carry_out(run):
    """Calls `run(order, session, path of the saved run)`, which returns whether the run is suspended."""
    order = json.loads(sys.argv[-1])
    session = order.get("session")
    try:
        if order["do"] == "resume" and not order.get("unchecked"):
            message = json.load(sys.stdin)
            callback = verify_callback(os.environ["ASSENT_CALLBACK_SECRET"], message["headers"], message["body"])
            session = callback.request.session
        suspended = run(order, session, Path(order["folder"], session.encode().hex()))
        say(end="suspended" if suspended else "finished")
    except SignatureError:
        say(end="bad_signature")
    except (KeyboardInterrupt, asyncio.CancelledError):
        say(end="cancelled")
