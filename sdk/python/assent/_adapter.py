"""What the adapters share: how a tool call is put to the gate, and what the model is told."""

from __future__ import annotations

import hashlib
import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from . import _calls
from ._client import Assent, Client
from ._errors import AssentError, NotApprovedError, RefusedError, UnreachableError
from ._fields import CallFields
from ._protocol import Protocol
from ._request import Request
from ._waiting import Waiter

_log = logging.getLogger("assent")


@dataclass(frozen=True)
class ToolCall:
    """What an adapter's `fields` function is given."""

    tool: str
    args: dict[str, Any]
    context: Any
    """The context that the app gave this run, or None."""


FieldSource = CallFields | Callable[[ToolCall], CallFields] | None


class Options:
    """What every adapter takes."""

    def __init__(self, gate: Client | None, suspend: bool, fields: FieldSource) -> None:
        self._gate = gate or Assent()
        self._fields = fields
        self.suspend = suspend

    def protocol(self, waiter: Waiter) -> Protocol:
        """Either kind of client will do, since the framework decides how to wait."""
        return Protocol(self._gate._connection, waiter)

    def fields(self, call: ToolCall, *, can_edit: bool, session: str | None = None) -> dict[str, Any]:
        """Returns the fields of one call's request. `session` is the framework's own, if it has one."""
        copy = ToolCall(call.tool, _calls.snapshot_args(call.args), call.context)
        fields: dict[str, Any] = dict(self._fields(copy) if callable(self._fields) else self._fields or {})
        fields["session"] = fields.get("session") or session
        if not can_edit:
            fields["editable"] = False
        if self.suspend and not fields["session"]:
            raise ValueError("suspending needs a session, by which a callback finds the run; return one from `fields`")
        return fields

    def raise_if_request_would_be_lost(self, error: AssentError, *, resuming: bool) -> None:
        """An answer to the model ends a suspended call for good. After an error, the app can resume it again."""
        code = error.code if isinstance(error, RefusedError) else None
        is_shut_out = isinstance(error, UnreachableError) or code in ("unauthorized", "forbidden", "busy")
        if self.suspend and resuming and is_shut_out:
            raise error
        if code == "idempotency_reused":
            raise RefusedError(code, "`fields` has changed since the run was suspended; give it the same context")


def answer_for(error: AssentError) -> str:
    """Returns what the model is told in place of a result."""
    if isinstance(error, NotApprovedError):
        return str(error)
    if isinstance(error, UnreachableError):
        _log.warning("assent: %s", error)  # the address and the remedy are for whoever runs the app
        return "It did not run: the approval gate could not be reached."
    if isinstance(error, RefusedError) and error.request is not None:
        if error.code == "already_claimed":
            result = f" Its result was: {error.request.result}" if error.request.result else ""
            return f"This call was started earlier, and was not run again. {error.request.message}{result}"
        if error.code == "unusable_edit":
            return f"{note_for(error.request)} It did not run: {error}".strip()
    return f"It did not run: {error}"


def note_for(claimed: Request) -> str:
    """Returns what the model should know beside the result: an approver's comment, or their edit. It may be empty."""
    if not claimed.comment and not claimed.edit:
        return ""
    return "Assent: " + claimed.message.removesuffix(" It is running.")


def digest(*parts: object) -> str:
    """Returns a key that is the same for the same parts, in any process."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def bad_arguments(faults: Sequence[str]) -> RefusedError:
    return RefusedError("invalid", "the arguments do not fit the tool's schema: " + "; ".join(faults))


def names_to_skip(skip: Sequence[str]) -> frozenset[str]:
    if isinstance(skip, str):
        raise TypeError(f"skip is a list of names; write skip=[{skip!r}]")
    return frozenset(skip)
