from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules_app import engine
from rules_app.engine.parse.cells import cell_from_data
from tests.effort import cases
from tests.engine.books import spec

NUMBER, DATE, TEXT = (spec(kind, optional=True) for kind in ("number", "date", "string"))
STATUS = spec("enum", values=["paid", "shipped", "no", "007", "<18"])
PIECES = [
    *',，、"“”\\()[]<>=!≥- \n\x00.1e',
    "..",
    "not",
    " and ",
    " or ",
    "any",
    "any of (",
    "between ",
    "not(",
    "null",
    "true",
    "date(",
    "2026-01-01",
    "paid",
]
AWKWARD = st.lists(st.sampled_from(PIECES), max_size=7).map("".join) | st.text(max_size=6)
STORABLE = AWKWARD.map(engine.scrub)


@pytest.mark.parametrize(
    ("kind", "text", "data"),
    [
        (STATUS, "shipped", "shipped"),
        (STATUS, "paid，shipped", ["paid", "shipped"]),
        (STATUS, "not(paid, shipped)", {"not": ["paid", "shipped"]}),
        (STATUS, "no, 007, <18", ["no", "007", "<18"]),
        (TEXT, '"a, b", “c”, null, "null"', ["a, b", "c", None, "null"]),
        (TEXT, "1.10", "1.10"),
        (spec("boolean"), "TRUE", True),
        (NUMBER, "0.58", Decimal("0.58")),
        (NUMBER, "1,2,3", [1, 2, 3]),
        (NUMBER, "> 1", {"gt": 1}),
        (NUMBER, "≤９", {"lte": 9}),
        (NUMBER, "[1..5)", {"gte": 1, "lt": 5}),
        (NUMBER, "]1..5[", {"gt": 1, "lt": 5}),
        (NUMBER, "< -1, (2..3], null", [{"lt": -1}, {"gt": 2, "lte": 3}, None]),
        (DATE, '>= date("2026-01-01")', {"gte": "2026-01-01"}),
    ],
)
def test_a_typed_cell_reads_as_its_data(kind, text, data):
    assert engine.parse_cell(kind, text).to_data() == data


@pytest.mark.parametrize("text", ["", " ", "-"])
def test_an_empty_cell_matches_anything(text):
    assert engine.parse_cell(NUMBER, text) is None


@pytest.mark.parametrize(
    ("kind", "text", "hint"),
    [
        *(
            (NUMBER, text, "ambiguous")
            for text in ("1,5", "> 1,500", "1,500, 2,500", "> 1,5, null", "1,500,500")
        ),
        *((NUMBER, text, "not a range") for text in ("1-5", "1..5", "[0...5]")),
        (NUMBER, "[5..1]", "nothing lies"),
        (NUMBER, "[1..1)", "nothing lies"),
        (NUMBER, "!= 5", "not.a, b."),
        (TEXT, "> 5", "double quotes"),
        (TEXT, "a,, b", "spare comma"),
        (TEXT, '"a', "never closed"),
        (TEXT, "not(a), not(b)", "not understood"),
        (STATUS, "shiped", "did you mean `shipped`"),
        (STATUS, "null", "make the field optional"),
        (DATE, "01/02/2026", "year-month-day"),
        (spec("list"), "a", "cannot stand in a cell"),
    ],
)
def test_a_doubtful_cell_is_refused_with_a_hint(kind, text, hint):
    with pytest.raises(engine.InvalidValue, match=hint):
        engine.parse_cell(kind, text)


def test_in_data_a_string_is_always_a_literal():
    cell = cell_from_data(TEXT, "not(a, b)")
    assert (cell.matches("not(a, b)"), cell.matches("c")) == (True, False)


def with_ranges(values):
    ends = st.lists(values, min_size=2, max_size=2, unique=True).map(sorted)
    keys = st.tuples(st.sampled_from(["gt", "gte"]), st.sampled_from(["lt", "lte"]))
    bounded = st.builds(lambda names, pair: dict(zip(names, pair, strict=True)), keys, ends)
    return (
        values
        | bounded
        | st.dictionaries(st.sampled_from(["gt", "gte", "lt", "lte"]), values, min_size=1, max_size=1)
    )


TERMS = {
    "string": STORABLE,
    "enum": STORABLE,
    "boolean": st.booleans(),
    "integer": with_ranges(st.integers()),
    "number": with_ranges(st.integers() | st.decimals(-(10**9), 10**9, places=9)),
    "date": with_ranges(st.dates().map(str)),
}


@cases(500)
@given(st.sampled_from(list(TERMS)), st.booleans(), st.data())
def test_a_cell_survives_both_of_its_forms(kind, negated, data):
    terms = data.draw(st.lists(TERMS[kind] | st.none(), min_size=1, max_size=3))
    field = spec(kind, optional=True, values=[t for t in terms if t is not None and kind == "enum"])
    cell = cell_from_data(field, {"not": terms} if negated else terms)
    assert engine.parse_cell(field, engine.format_cell(cell)) == cell
    assert cell_from_data(field, cell.to_data()) == cell


@given(st.lists(STORABLE, max_size=4))
def test_a_list_of_values_survives_being_typed(values):
    assert engine.parse_list(engine.format_list(values)) == values


@cases(500)
@given(st.sampled_from([NUMBER, DATE, TEXT, STATUS, spec("integer"), spec("boolean")]), AWKWARD)
def test_any_typed_text_is_refused_or_reads_back_the_same(kind, text):
    try:
        cell = engine.parse_cell(kind, text)
    except engine.InvalidValue:
        return
    assert engine.parse_cell(kind, engine.format_cell(cell)) == cell
