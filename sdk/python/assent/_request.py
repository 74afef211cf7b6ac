"""What the gate sends back."""

from __future__ import annotations

import dataclasses
import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Request:
    """A call, a question or a proposal as the gate last showed it, with secrets masked.

    The fields are the HTTP API's, and one that the gate left out is empty. `raw` has the rest.
    """

    id: str
    status: str
    created_at: datetime
    expires_at: datetime
    kind: str = ""
    outcome: str = ""
    reason: str = ""
    message: str = ""
    """How the request stands, as a sentence for the model."""
    result: str = ""
    agent: str = ""
    tool: str = ""
    args: dict[str, Any] = field(default_factory=dict)
    """For showing only: never run these, since they are masked."""
    project: str = ""
    session: str = ""
    initiator: str = ""
    chat: str = ""
    detached: bool = False
    editable: bool = False
    edit: dict[str, Any] = field(default_factory=dict)
    answer: list[str] = field(default_factory=list)
    comment: str = ""
    decided_by: str = ""
    raw: dict[str, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Receipt:
    """Says that a notice was stored, whom it tells, and in how many of their chats."""

    person: str
    chats: int


def read_request(value: object) -> Request:
    """Turns decoded JSON into a request, or raises ValueError."""
    if not isinstance(value, dict):
        raise ValueError("a request is an object")
    request = Request(
        id="",
        status="",
        created_at=read_time(value.get("created_at")),
        expires_at=read_time(value.get("expires_at")),
        raw=value,
    )
    found = {}
    for name, empty in vars(request).items():
        if name in ("created_at", "expires_at", "raw") or value.get(name) is None:
            continue
        if type(value[name]) is not type(empty):
            raise ValueError(f"{name} has the wrong type")
        found[name] = value[name]
    if not found.get("id") or not found.get("status"):
        raise ValueError("a request has an id and a status")
    return dataclasses.replace(request, **found)


def read_time(value: object) -> datetime:
    """Reads RFC 3339, or raises ValueError. Before Python 3.11, `fromisoformat` cannot."""
    match = re.fullmatch(r"(.{19})(?:\.(\d{1,6})\d*)?(Z|[+-]\d\d:\d\d)", str(value))
    if match is None:
        raise ValueError("a time is written as in RFC 3339")
    seconds, fraction, zone = match.groups("0")
    return datetime.fromisoformat(f"{seconds}.{fraction:0<6}{zone.replace('Z', '+00:00')}")
