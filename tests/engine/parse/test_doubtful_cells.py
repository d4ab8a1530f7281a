import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules_app import engine
from tests.engine.books import spec

NUMBER, WHOLE, DATE, TEXT = map(spec, ("number", "integer", "date", "string"))
EVERY_NUMBER = [{"gt": 10}, {"lt": 50}]


@pytest.mark.parametrize(
    ("kind", "text", "data"),
    [
        (NUMBER, ">= 10 and <= 50", {"gte": 10, "lte": 50}),
        (NUMBER, "<50 AND>10", {"gt": 10, "lt": 50}),
        (NUMBER, "＞10 && ≤50", {"gt": 10, "lte": 50}),
        (NUMBER, "Between -1.5 and 50", {"gte": Decimal("-1.5"), "lte": 50}),
        (NUMBER, "between 10 and 50, 70", [{"gte": 10, "lte": 50}, 70]),
        (NUMBER, "not(between 10 and 50)", {"not": [{"gte": 10, "lte": 50}]}),
        (DATE, "between 2026-01-01 and 2026-03-31", {"gte": "2026-01-01", "lte": "2026-03-31"}),
        (NUMBER, "< 10, > 50", [{"lt": 10}, {"gt": 50}]),
        (NUMBER, "< 10 or > 50", [{"lt": 10}, {"gt": 50}]),
        (NUMBER, "< 10, > 10", [{"lt": 10}, {"gt": 10}]),
        (NUMBER, "<= 10, >= 11", [{"lte": 10}, {"gte": 11}]),
        (NUMBER, "any of (> 10, < 50)", EVERY_NUMBER),
        (TEXT, '"not M1", "any"', ["not M1", "any"]),
        (spec("enum", values=["any", "not started"]), "any, not started", ["any", "not started"]),
    ],
)
def test_a_cell_that_is_plain_about_its_meaning_is_accepted(kind, text, data):
    assert engine.parse_cell(kind, text).to_data() == data


@pytest.mark.parametrize(
    "text",
    ["notebook", "not_found", "Anything Goes", "all-inclusive", "Trinidad and Tobago", "none", "Portland OR"],
)
def test_ordinary_text_is_not_asked_about(text):
    assert engine.format_cell(engine.parse_cell(TEXT, text)) == text


@pytest.mark.parametrize(
    ("kind", "text", "hint"),
    [
        *((TEXT, text, "`not(M1)`") for text in ("does not equal M1", "not: M1", "不是M1")),
        *((TEXT, text, "leave the cell empty") for text in ("–", "—", "Any.")),
        *((TEXT, text, "write `null`") for text in ("is empty", "(blank)")),
        *((TEXT, text, "only commas") for text in ("M1 and M2", "M1 & M2", "{M1, M2}")),
        (TEXT, "neither M1 nor M2", "`not(M1, M2)`"),
        (TEXT, "'M1'", "single quotes"),
        (TEXT, "M%", "whole values"),
        (NUMBER, "> 10, < 50", "matches every number, since a comma means “or”; for both at once"),
        (NUMBER, "<= 50, >= 10", "write `>= 10 and <= 50`"),
        (NUMBER, "> 10 or < 50", "write `> 10 and < 50`"),
        (NUMBER, "5, > 10, < 50", "write `> 10 and < 50`"),
        (NUMBER, "not(> 10, < 50)", "write `not(> 10 and < 50)`"),
        (NUMBER, "< 10, >= 10", "leave the cell empty"),
        (NUMBER, "< 10, 10, > 10", "every number"),
        (NUMBER, "< 5, [5..9], > 9", "every number"),
        (WHOLE, "<= 10, >= 11", "every whole number"),
        (WHOLE, "< 10, 10, 11, > 11", "every whole number"),
        (NUMBER, "> 10, > 50", "point the same way"),
        (spec("number", optional=True), "< 0, >= 0", "`not(null)`"),
        (DATE, ">= 2026-01-01, <= 2026-03-31", "write `>= 2026-01-01 and <= 2026-03-31`"),
        (DATE, "<= 2026-01-31, >= 2026-02-01", "every day"),
        *((NUMBER, text, "is not a range") for text in ("> 1 and > 5", "1 and 5", "> 1 < 5", "1 < x < 5")),
        (NUMBER, "between 10", "is not a range"),
        (NUMBER, "between 50 and 10", "nothing lies"),
        (NUMBER, "not between 1 and 5", "`not(between 1 and 5)`"),
        (NUMBER, "any", "leave the cell empty"),
        *((TEXT, text, "`not(M1)`") for text in ("not M1", "NOT M1", "is not M1", "anything but M1")),
        (TEXT, "not in (M1)", "double quotes"),
        *((TEXT, text, "leave the cell empty") for text in ("any", "Any", "all", "anything", "otherwise")),
        *((TEXT, text, "only commas") for text in ("M1 or M2", "M1|M2", "M1; M2", "one of M1, M2")),
        *((TEXT, text, "whole values") for text in ("M*", "starts with M")),
        (TEXT, "over 500", "`> 500`"),
        (spec("enum", values=["M1", "M2"]), "not M1", "`not(M1)`"),
    ],
)
def test_a_cell_that_was_probably_meant_otherwise_is_refused_with_a_hint(kind, text, hint):
    with pytest.raises(engine.InvalidValue, match=re.escape(hint)):
        engine.parse_cell(kind, text)


TERMS = st.builds("{}{}".format, st.sampled_from(["", "< ", "<= ", "> ", ">= "]), st.integers(0, 4))


@given(st.sampled_from([NUMBER, WHOLE]), st.lists(TERMS, min_size=1, max_size=4))
def test_a_list_is_said_to_match_everything_exactly_when_it_does(kind, terms):
    typed = ", ".join(terms)
    cell = engine.parse_cell(kind, f"any of ({typed})")
    values = [Decimal(half) / 2 for half in range(-2, 12, 2 if kind is WHOLE else 1)]
    try:
        refusal = engine.parse_cell(kind, typed) and ""
    except engine.InvalidValue as error:
        refusal = str(error)
    assert ("matches every" in refusal) == all(map(cell.matches, values))


def findings(kind, cell, section="rules", **field):
    row = {"rules": {"id": "R1", "action": "ACT_REFUSE"}, "scoring": {"id": "S1", "points": 1}}[section]
    document = {"fields": {"x": {"type": kind, "from": "context", **field}}, "rules": []}
    rulebook = engine.build(document | {section: [row | {"when": {"x": cell}}]})
    return [one for one in engine.analyze(rulebook).findings if one.kind.startswith("mistyped")]


@pytest.mark.parametrize(
    ("kind", "cell", "blocks", "advice"),
    [
        ("number", EVERY_NUMBER, True, "`x: {gt: 10, lt: 50}`"),
        ("date", [{"gte": "2026-01-01"}, {"lt": "2026-04-01"}], True, "`>= 2026-01-01 and < 2026-04-01`"),
        ("number", [{"lt": 10}, {"gte": 10}], False, "leave the cell empty"),
        ("string", "not M1", False, "`x: {not: [M1]}`"),
        ("string", "any", False, "leave the cell out"),
        ("string", "between 1 and 5", False, "`x: {gte: 1, lte: 5}`"),
        ("string", "M1 or M2", False, "only commas"),
    ],
)
def test_a_document_with_such_a_cell_opens_with_a_finding(kind, cell, blocks, advice):
    (finding,) = findings(kind, cell)
    assert (finding.rules, finding.blocks) == (["R1"], blocks)
    assert advice in finding.advice
    assert [one.subject for one in findings(kind, cell, "scoring")] == ["S1"]


def test_ranges_that_leave_something_out_have_no_finding():
    assert findings("number", [{"lt": 10}, {"gt": 50}]) == []


def test_an_enum_value_that_looks_like_several_has_a_finding():
    (finding,) = findings("enum", "weekly", values=["weekly", "monthly, annual"])
    assert (finding.severity, finding.subject) == ("warning", "x")
    assert "`monthly, annual` as one value" in finding.message
    assert findings("enum", "weekly", values=["weekly", "over 1,000"]) == []
