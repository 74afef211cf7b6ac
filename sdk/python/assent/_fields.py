"""The optional fields of each call. They mean what they do in the HTTP API, and None is the same as leaving one out."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, TypedDict

from ._errors import RefusedError


class NoticeFields(TypedDict, total=False):
    project: str | None
    session: str | None
    initiator: str | None
    """For a host token: the person for whom the agent acts."""


class _RequestFields(NoticeFields, total=False):
    cwd: str | None
    chat: str | None
    """For a host token: where to ask."""
    expires_in: float | timedelta | None
    """In seconds. It can only shorten the gate's own expiry."""


class QuestionFields(_RequestFields, total=False):
    choices: Sequence[str] | None
    multiple: bool | None
    other: bool | None
    """The answer may be typed, although there are choices."""


class ProposalFields(_RequestFields, total=False):
    summary: str | None


class CallFields(ProposalFields, total=False):
    ask: bool | None
    """Turns a default allow into a card."""
    editable: bool | None
    """False keeps the approver from editing the call."""


def wire_fields(fields: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """Returns fields as the gate takes them, in a fixed order. `kind` is one of the classes above."""
    known = sorted(kind.__annotations__)
    for name in fields:
        if name not in known:
            raise TypeError(f"{name!r} is not a field of this call; its fields are {', '.join(known)}")
    wire = {name: fields[name] for name in known if fields.get(name) is not None}
    if "expires_in" in wire:
        wire["expires_in"] = _duration(wire["expires_in"])
    return wire


def _duration(value: object) -> str:
    seconds = value.total_seconds() if isinstance(value, timedelta) else value
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not 0 < seconds < math.inf:
        raise RefusedError("invalid", "expires_in must be a positive number of seconds, or a timedelta")
    return f"{math.ceil(seconds * 1000)}ms"
