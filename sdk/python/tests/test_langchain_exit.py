"""A guarded call that its program has left behind, as Ctrl-C can when it lands on the start of a thread."""

import subprocess
import sys

from gates import HANG

PROGRAM = """
import sys, threading
from langchain_core.tools import tool
from assent.langchain import guard_tool

@tool
def refund(amount: int) -> str:
    "Refunds a customer."
    print("ran")

threading.Thread(target=guard_tool(refund).invoke, args=[{"amount": 40}]).start()
sys.stdin.read()
"""


def test_a_sync_call_is_withdrawn_when_the_main_thread_ends(gate):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", PROGRAM], text=True, **pipes) as program:
        try:
            gate.asked()
            printed, complaint = program.communicate(timeout=HANG)
        finally:
            program.kill()
    assert (printed, gate.only()["status"]) == ("", "cancelled")
    assert "the main thread has ended" in complaint
