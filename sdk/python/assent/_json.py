"""JSON that keeps every value exactly, so that what a person approves is what runs."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NoReturn

from ._errors import RefusedError

_MAX_DEPTH = 64  # the gate's limit
_MAX_DIGITS = 4300  # Python's limit, when it turns an int into text or back
_MAX_INT = 10**_MAX_DIGITS
_SURROGATE = re.compile("[\ud800-\udfff]")


def snapshot(value: object, path: str, depth: int = 1) -> Any:
    """Returns a deep copy. It refuses, naming its path, any value that JSON would drop or change."""
    if type(value) is list or type(value) is tuple or isinstance(value, Mapping):
        if depth > _MAX_DEPTH:
            raise RefusedError("too_deep", f"{path} is over {_MAX_DEPTH} levels deep, or holds itself; flatten it")
        if isinstance(value, Mapping):
            return _snapshot_mapping(value, path, depth)
        return type(value)(snapshot(item, f"{path}[{i}]", depth + 1) for i, item in enumerate(value))
    if type(value) is float:
        if not math.isfinite(value):
            _refuse(path, f"is {value}")
        return value + 0.0  # -0.0 is shown as 0
    if type(value) is int and abs(value) >= _MAX_INT:
        _refuse(path, f"has more than {_MAX_DIGITS} digits")
    if type(value) is str and _SURROGATE.search(value):
        _refuse(path, "holds a lone surrogate")
    if value is not None and type(value) not in (bool, int, str):  # a subclass could hold more than is shown
        _refuse(path, f"is of type {type(value).__name__}")
    return value


def _snapshot_mapping(mapping: Mapping[Any, Any], path: str, depth: int) -> dict[str, Any]:
    copy = {}
    for key, item in mapping.items():
        if type(key) is not str or _SURROGATE.search(key):
            _refuse(path, "has a key that is not plain text")
        copy[key] = snapshot(item, f"{path}[{key!r}]", depth + 1)
    return copy


def _refuse(path: str, fault: str) -> NoReturn:
    advice = "use only dict, list, str, int, float, bool and None"
    raise RefusedError("invalid", f"{path} {fault}, which JSON cannot carry exactly; {advice}")


def encode(value: object) -> str:
    """Writes a snapshot as JSON."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{encode(key)}:{encode(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(encode(item) for item in value) + "]"
    if isinstance(value, float):
        return _spell_float(value)
    return json.dumps(value, ensure_ascii=False)


def _spell_float(number: float) -> str:
    """Spells a float as ECMAScript does. The gate compares digits, so every SDK must write the same ones."""
    if number == 0:
        return "0"
    shortest = Decimal(repr(number))
    if 1e-6 <= abs(number) < 1e21:
        return f"{shortest:f}".removesuffix(".0")
    return f"{shortest:e}"


def decode(text: bytes) -> Any:
    """Reads JSON, or raises ValueError. A number that no int or float holds exactly becomes a Decimal."""
    try:
        return json.loads(text.decode(), parse_float=_read_float, parse_int=_read_int)
    except (ArithmeticError, RecursionError) as error:
        raise ValueError("the JSON is too deep, or has an absurd number") from error


def _read_float(text: str) -> float | Decimal:
    exact = Decimal(text)
    nearest = float(text)
    return nearest if Decimal(repr(nearest)) == exact else exact


def _read_int(text: str) -> int | Decimal:
    return int(text) if len(text) <= _MAX_DIGITS else Decimal(text)
