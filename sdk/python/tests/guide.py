"""Runs the examples in docs/python.md as they are written, but for the model, while ana says yes to everything."""

import contextlib
import io
import os
import re
from pathlib import Path

from gates import HANG, in_background

EXAMPLE = re.compile(r"```python\n((?:(?!```).)*)```\n\n```text\n(.*?)```", re.DOTALL)


def sections():
    docs = Path(os.environ.get("ASSENT_DOCS") or Path(__file__).parents[3] / "docs")
    parts = (docs / "python.md").read_text().split("\n## ")[1:]
    return dict(part.split("\n", 1) for part in parts)


def say_yes(gate):
    request = gate.asked()
    if request["kind"] == "question":
        gate.call("POST", f"/v1/requests/{request['id']}/answer", {"answer": request["choices"][:1]})
    else:
        gate.approve(request)


def run_examples(gate, heading, new_model=None):
    """Checks what each example of a section prints, and returns how many there are. Each makes one request."""
    examples = EXAMPLE.findall(sections()[heading])
    names = {"new_model": new_model}
    for code, expected in examples:
        decided = None
        if "input(" in code:  # the example waits for Enter, so ana acts only then
            names["input"] = lambda prompt: say_yes(gate)
        else:
            decided = in_background(lambda: say_yes(gate))
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(re.sub(r'"(openai:)?gpt-5"', "new_model()", code), names)
        assert printed.getvalue() == expected
        if decided is not None:
            decided.result(HANG)
    return len(examples)
