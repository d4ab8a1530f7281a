from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from rules_app import engine
from tests.engine.books import book, spec

LINES = spec(
    "list",
    items={"type": "object", "properties": {"n": "integer", "why": {"type": "string", "optional": True}}},
)


@pytest.mark.parametrize(
    ("kind", "value", "checked"),
    [
        (spec("number"), 0.58, Decimal("0.58")),
        (spec("number"), 1e30, 10**30),
        (spec("integer"), 5.0, 5),
        (spec("date"), date(2026, 3, 31), "2026-03-31"),
        (spec("string", pattern="A[0-9]+"), "A1", "A1"),
        (LINES, [{"n": 1.0}, {"n": 2, "why": None}], [{"n": 1}, {"n": 2, "why": None}]),
    ],
)
def test_a_sound_value_takes_its_exact_form(kind, value, checked):
    assert repr(engine.check_value(kind, value)) == repr(checked)


@pytest.mark.parametrize(
    ("kind", "value", "message"),
    [
        (spec("number"), "5000", "not the text `5000`"),
        (spec("number"), True, "expected a number"),
        (spec("number"), float("nan"), "not a finite number"),
        (spec("number"), Decimal("1e999999"), "too many digits"),
        (spec("integer"), 10**225, "too large"),
        (spec("integer"), 1.5, "whole number"),
        (spec("boolean"), 1, "`true` or `false`"),
        (spec("boolean"), "true", "`true` or `false`"),
        (spec("string"), 7, "expected text"),
        (spec("string"), "a\x00", "NUL"),
        (spec("string"), "\ud800", "surrogate"),
        (spec("string", pattern="A[0-9]+"), "A1\n", "does not fit"),
        (spec("enum", values=["paid"]), "Paid", "did you mean `paid`"),
        (spec("date"), "01/02/2026", "year-month-day"),
        (spec("date"), "2026-02-30", "not a day"),
        (spec("date"), datetime(2026, 3, 31, tzinfo=UTC), "year-month-day"),
        (LINES, [{"n": 1}, {"n": "2"}], "item 2: n: expected a number"),
        (LINES, [{}], "item 1: n: it has no value"),
        (LINES, [{"n": 1, "whi": ""}], "did you mean `why`"),
    ],
)
def test_a_value_is_never_converted_from_another_type(kind, value, message):
    with pytest.raises(engine.InvalidValue, match=message):
        engine.check_value(kind, value)


@pytest.mark.parametrize(
    ("cell", "hit", "miss"),
    [
        ("1569944950004", 1569944950004, 1569944950005),
        ("9007199254740993", 9007199254740993, 9007199254740992),
        ("1e30", 1e30, 10**30 + 1),
        ("{gt: 1e30}", 10**30 + 1, 1e30),
        ("0.58", 0.58, 0.5800000000000001),
        ("{lte: 0.3}", 0.3, 0.1 + 0.2),
        ("{lt: 0.10000000000000000001}", 0.1, Decimal("0.10000000000000000001")),
    ],
)
def test_numbers_compare_exactly(cell, hit, miss):
    rulebook = book(f"rules: [{{id: R1, when: {{n: {cell}}}, action: ACT_RETURN}}]")
    assert (rulebook.decide({"n": hit}).rule, rulebook.decide({"n": miss}).rule) == ("R1", None)


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_a_date_cell_is_the_same_date_in_every_time_zone(zone):
    rulebook = book(f"""
    timezone: {zone}
    fields: {{day: {{type: date, from: user}}}}
    rules: [{{id: R1, when: {{day: 2026-03-31}}, action: ACT_RETURN}}]
    """)
    assert [rulebook.decide({"day": f"2026-03-{day}"}).rule for day in (30, 31)] == [None, "R1"]
