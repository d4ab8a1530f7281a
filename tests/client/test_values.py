from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from console.client.values import as_json, dumps, with_floats


def test_any_result_becomes_json():
    @dataclass
    class Parcel:
        due: date

    class Mute:
        def __str__(self):
            raise ValueError

    loop = []
    loop.append(loop)
    result = {
        1: Parcel(date(2030, 1, 31)),
        "odd": [float("nan"), {7}, b"\xff", Mute(), loop, Decimal("1.10")],
    }
    assert dumps(as_json(result), ensure_ascii=False) == (
        '{"1": {"due": "2030-01-31"}, "odd": ["nan", [7], "\ufffd", "<Mute>", ["…"], 1.10]}'
    )
    assert as_json(10**5000) == "<int>"


def test_a_number_becomes_a_float_only_where_that_does_not_change_it():
    numbers = ["0.58", "0.12345678901234567890123", "12345678901234567890.0", "1E+999999"]
    kinds = [type(one) for one in with_floats({"all": [Decimal(text) for text in numbers]})["all"]]
    assert kinds == [float, Decimal, int, Decimal]
