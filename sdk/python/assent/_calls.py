"""The HTTP calls that the client makes. One that the gate could not take as it is, is refused here."""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from . import _json
from ._connection import Call
from ._errors import RefusedError
from ._http import MAX_BODY

_MAX_KEY = 256
_MAX_RESULT = 64_000  # characters: far more than the gate keeps, since it masks secrets before it cuts


def snapshot_args(args: object) -> dict[str, Any]:
    """Copies a tool's arguments, so that nothing can change them between the card and the run."""
    if not isinstance(args, Mapping):
        raise RefusedError("invalid", 'args must be a dict; name each argument, as in {"path": "a.txt"}')
    copy: dict[str, Any] = _json.snapshot(args, "args", depth=2)
    return copy


def create(path: str, body: Mapping[str, object], key: str | None = None) -> Call:
    """Makes a request or a notice. Every try shares one key, so that it is made once."""
    if key is None:
        key = secrets.token_urlsafe()
    if not 0 < len(key) <= _MAX_KEY or not key.isprintable() or key != key.strip():
        raise RefusedError("invalid", f"key must be 1 to {_MAX_KEY} printable characters, with no space at either end")
    return Call("POST", path, _encode(body), key)


def claim(request_id: str, args: dict[str, Any]) -> Call:
    """Makes one attempt to run. Its key is new, so that no other attempt can pass for a retry of this one."""
    return Call("POST", _path(request_id) + "/claim", _encode({"args": args}), secrets.token_urlsafe())


def get(request_id: str) -> Call:
    return Call("GET", _path(request_id))


def cancel(request_id: str) -> Call:
    return Call("POST", _path(request_id) + "/cancel")


def report(request_id: str, outcome: str, result: str) -> Call:
    sendable = result[:_MAX_RESULT].encode(errors="replace").decode()
    return Call("POST", _path(request_id) + "/outcome", _encode({"outcome": outcome, "result": sendable}))


def _encode(body: Mapping[str, object]) -> bytes:
    checked = {name: _json.snapshot(value, name, depth=2) for name, value in body.items()}
    encoded = _json.encode(checked).encode()
    if len(encoded) > MAX_BODY:
        raise RefusedError("too_large", f"the body is larger than {MAX_BODY >> 20} MiB; send less in one call")
    return encoded


def _path(request_id: str) -> str:
    if not request_id.strip("./"):  # it would vanish from the path
        raise RefusedError("not_found", "that is not a request's id; use the `id` of the request that you were given")
    return "/v1/requests/" + quote(request_id, safe="", errors="replace")
