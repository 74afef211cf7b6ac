import base64
import hmac
import json
import re
import time

import pytest

from gates import request
from guide import run_examples, sections


@pytest.mark.parametrize("heading", ["Guard a function", "Use asyncio", "Ask, notify and propose", "Come back later"])
def test_an_example(gate, heading):
    assert run_examples(gate, heading) == 1


def test_the_receiver_of_callbacks(monkeypatch):
    key = b"a secret that only this test uses"
    monkeypatch.setenv("ASSENT_CALLBACK_SECRET", "whsec_" + base64.b64encode(key).decode())
    resumed = []
    names = {"resume_run": resumed.append}
    exec(re.search(r"```python\n(.*?)```", sections()["Receive a callback"], re.DOTALL)[1], names)

    data = request("approved", session="chat-7")
    body = json.dumps({"type": "request.approved", "timestamp": data["created_at"], "data": data}).encode()
    now = int(time.time())
    signature = base64.b64encode(hmac.digest(key, b"m1.%d.%s" % (now, body), "sha256")).decode()
    headers = {"webhook-id": "m1", "webhook-timestamp": str(now), "webhook-signature": "v1," + signature}
    assert names["on_callback"](headers, body + b" ") == 401
    assert names["on_callback"](headers, body) == 204
    assert resumed == ["chat-7"]
