"""Checks what the gate posts, as Standard Webhooks describes."""

from __future__ import annotations

import base64
import hmac
import re
import time
import typing
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from . import _json
from ._errors import SignatureError
from ._request import Request, read_request, read_time

_TOLERANCE_SECONDS = 5 * 60
_MIN_SECRET_BYTES = 24
_DECISIONS = ("approved", "denied", "answered", "expired", "cancelled", "undeliverable")


class Headers(typing.Protocol):
    """A dict, or the headers of any web framework. The case of a name does not matter."""

    def items(self) -> Iterable[tuple[str, str]]: ...


@dataclass(frozen=True)
class Callback:
    """News of a request. It is never leave to run, and it may come more than once."""

    id: str
    """The same on every delivery of this callback."""
    type: str
    """Such as "request.approved"."""
    timestamp: datetime
    request: Request
    decided: bool
    """True for the one callback on which to resume: the request is no longer pending."""


def verify_callback(secret: str, headers: Headers, body: bytes | str) -> Callback:
    """Returns the callback in a POST, or raises SignatureError. The body must be as it arrived, not parsed."""
    message_id = verify_signature(secret, headers, body)
    not_a_callback = SignatureError("the message is signed, but is not a callback; use verify_signature for an action")
    try:
        message = _json.decode(_as_bytes(body))
        # An action's message is signed alike, and the agent writes its data. Only it has these two fields.
        if not isinstance(message, dict) or "agent" in message or "decided_by" in message:
            raise not_a_callback
        request = read_request(message.get("data"))
        timestamp = read_time(message.get("timestamp"))
    except ValueError:
        raise not_a_callback from None
    kind = str(message.get("type"))
    if not kind.startswith("request."):
        raise not_a_callback
    return Callback(message_id, kind, timestamp, request, decided=kind.removeprefix("request.") in _DECISIONS)


def verify_signature(secret: str, headers: Headers, body: bytes | str) -> str:
    """Returns the id of a message that was signed within five minutes of now, or raises SignatureError.

    It is for a `url` action's message. For a callback, use `verify_callback`.
    """
    key = _read_secret(secret)
    named = {name.lower(): value for name, value in headers.items()}
    message_id = named.get("webhook-id", "")
    sent_at = named.get("webhook-timestamp", "")
    signatures = named.get("webhook-signature", "").split()
    if not message_id or not signatures or not re.fullmatch("[0-9]{1,15}", sent_at):
        raise SignatureError("a webhook-id, webhook-timestamp or webhook-signature header is missing or not valid")
    signed = _as_bytes(f"{message_id}.{sent_at}.") + _as_bytes(body)
    expected = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
    if not any(hmac.compare_digest(_as_bytes(signature), expected) for signature in signatures):
        raise SignatureError("the signature does not match; check the secret, and pass the body exactly as it arrived")
    if abs(time.time() - int(sent_at)) > _TOLERANCE_SECONDS:
        raise SignatureError("the message was not signed within five minutes of now; check both machines' clocks")
    return message_id


def _read_secret(secret: str) -> bytes:
    try:
        key = base64.b64decode("".join(secret.split()).removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if len(key) < _MIN_SECRET_BYTES:
        raise ValueError(f"the secret must be whsec_ and at least {_MIN_SECRET_BYTES} bytes in base64, as in its file")
    return key


def _as_bytes(text: object) -> bytes:
    if isinstance(text, str):
        return text.encode(errors="surrogatepass")
    if isinstance(text, bytes | bytearray):
        return bytes(text)
    raise TypeError("the body must be the bytes that arrived, not parsed JSON")
