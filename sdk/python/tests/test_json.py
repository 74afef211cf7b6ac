"""A value reaches the gate exactly, or is refused."""

import decimal
import enum
import json
import math
import random
import re
import struct
from decimal import Decimal

import pytest

from assent import Assent, RefusedError, _json


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (5.0, "5"),
        (100.0, "100"),
        (-0.0, "0"),
        (-2.50, "-2.5"),
        (0.1 + 0.2, "0.30000000000000004"),
        (1e-6, "0.000001"),
        (1.5e-5, "0.000015"),
        (1e-7, "1e-7"),
        (1e16, "10000000000000000"),
        (1.2345678901234568e20, "123456789012345680000"),
        (1e21, "1e+21"),
        (-1.5e21, "-1.5e+21"),
        (5e-324, "5e-324"),
        (1.7976931348623157e308, "1.7976931348623157e+308"),
        (10**30 + 1, "1000000000000000000000000000001"),
        (True, "true"),
    ],
)
def test_a_number_is_spelt_as_in_ecmascript(number, text):
    assert _json.encode(number) == text


def test_every_float_survives_whatever_the_apps_decimal_precision():
    generator = random.Random(1)
    with decimal.localcontext() as context:
        context.prec = 2
        for _ in range(5000):
            [number] = struct.unpack("d", generator.randbytes(8))
            for one in [number, generator.random() * 10 ** generator.randint(-8, 22)]:
                if math.isfinite(one):
                    read = _json.decode(_json.encode(one).encode())
                    assert type(read) in (int, float)
                    assert float(read) == one


def test_text_survives():
    value = {'"\\\n\0': ["é😀\u2028\x7f", None, {}], "__proto__": []}
    assert json.loads(_json.encode(_json.snapshot(value, "args"))) == value


class Level(enum.IntEnum):
    HIGH = 1


def holding_itself():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "fault"),
    [
        (math.nan, " is nan"),
        ([1, -math.inf], "[1] is -inf"),
        ({1}, " is of type set"),
        (b"x", " is of type bytes"),
        (Decimal(1), " is of type Decimal"),
        (Level.HIGH, " is of type Level"),
        ({1: "a"}, " has a key that is not plain text"),
        ({"\udc00": "a"}, " has a key that is not plain text"),
        ({"b": "\ud800"}, "['b'] holds a lone surrogate"),
        ([10**5000], "[0] has more than 4300 digits"),
        (holding_itself(), "[0]" * 62 + " is over 64 levels deep"),
    ],
    ids=range(11),
)
def test_a_value_that_json_would_change_is_refused_with_its_path(scripted, value, fault):
    server = scripted()
    with pytest.raises(RefusedError, match=re.escape("args['a']" + fault)):
        Assent(server.url, "t").guard("refund", {"a": value}, pytest.fail)
    assert server.steps == []


@pytest.mark.parametrize(("args", "code"), [([40], "invalid"), ({"a": "x" * (4 << 20)}, "too_large")], ids=range(2))
def test_arguments_that_the_gate_would_refuse_are_not_sent(scripted, args, code):
    server = scripted()
    with pytest.raises(RefusedError) as caught:
        Assent(server.url, "t").guard("refund", args, pytest.fail)
    assert (caught.value.code, server.steps) == (code, [])


def test_the_deepest_arguments_pass_a_real_gate(gate):
    nested = []
    for _ in range(61):
        nested = [nested]
    assert Assent().guard("refund", {"amount": 1.0, "a": nested}, dict) == {"amount": 1, "a": nested}
