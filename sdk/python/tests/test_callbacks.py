import base64
import hmac
import json
import time

import pytest

from assent import SignatureError, verify_callback, verify_signature
from gates import request

KEY = b"a secret that only these tests use"
SECRET = "whsec_" + base64.b64encode(KEY).decode()
NOW = 1_900_000_000


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: NOW)


def message(kind="request.approved", **more):
    data = request("approved", session="chat-é")
    return json.dumps({"type": kind, "timestamp": "2030-01-01T01:00:00.123456789+01:00", "data": data, **more})


def sign(body, at=NOW, key=KEY):
    signature = base64.b64encode(hmac.digest(key, f"m1.{at}.{body}".encode(), "sha256")).decode()
    return {"Webhook-Id": "m1", "WEBHOOK-TIMESTAMP": str(at), "webhook-signature": "v1," + signature}


def test_the_standards_own_example(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1614265330)
    headers = {
        "webhook-id": "msg_p5jXN8AQM9LWM0D4loKWxJek",
        "webhook-timestamp": "1614265330",
        "webhook-signature": "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
    }
    secret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
    assert verify_signature(secret, headers, b'{"test": 2432232314}') == headers["webhook-id"]


@pytest.mark.parametrize(
    ("kind", "decided"),
    [(kind, True) for kind in ["approved", "denied", "answered", "expired", "cancelled", "undeliverable"]]
    + [(kind, False) for kind in ["succeeded", "failed", "unknown", "not_run", "something_new"]],
)
def test_a_callback_is_read(kind, decided):
    body = message("request." + kind)
    callback = verify_callback(SECRET + "\r\n", sign(body), body.encode())
    assert (callback.id, callback.type, callback.decided) == ("m1", "request." + kind, decided)
    assert callback.request.session == "chat-é"
    assert callback.timestamp.isoformat() == "2030-01-01T01:00:00.123456+01:00"


@pytest.mark.parametrize("at", [NOW - 300, NOW + 300])
def test_one_good_signature_among_several_is_enough(at):
    headers = sign(message(), at)
    headers["webhook-signature"] = f"v1,old v1a,é {headers['webhook-signature']}"
    assert verify_callback(SECRET, headers, message()).decided


@pytest.mark.parametrize(
    "headers",
    [
        {},
        sign(message(), NOW - 301),
        sign(message(), NOW + 301),
        sign(message(), "nan"),
        sign(message(), "9" * 5000),
        sign(message(), key=b"another"),
        sign(message() + " "),
        {**sign(message()), "Webhook-Id": "m2"},
        {**sign(message()), "webhook-signature": "v1,"},
        {**sign(message()), "webhook-signature": "\ud800"},
    ],
)
def test_anything_else_is_refused(headers):
    with pytest.raises(SignatureError):
        verify_callback(SECRET, headers, message())


@pytest.mark.parametrize(
    "body", [message(agent="bot", decided_by="ana"), message("refund"), message(data={}), "[]", "{"]
)
def test_a_signed_message_that_is_no_callback(body):
    assert verify_signature(SECRET, sign(body), body) == "m1"
    with pytest.raises(SignatureError, match="not a callback"):
        verify_callback(SECRET, sign(body), body)


@pytest.mark.parametrize("secret", ["", "whsec_", "whsec_c2hvcnQ=", "é" * 40])
def test_a_weak_secret_verifies_nothing(secret):
    with pytest.raises(ValueError, match="the secret must be"):
        verify_callback(secret, sign(message(), key=b""), message())


def test_a_parsed_body_is_refused():
    with pytest.raises(TypeError, match="not parsed JSON"):
        verify_callback(SECRET, sign(message()), json.loads(message()))
