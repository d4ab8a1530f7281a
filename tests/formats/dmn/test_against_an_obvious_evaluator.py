"""Random tables, evaluated in FEEL's three-valued logic by code that shares nothing with the importer."""

import json
import operator
import re
from decimal import Decimal
from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from rules_app import engine
from tests.effort import cases
from tests.formats.dmn.models import column, output, read, result, simple

# Each type's literals, then values that stand for everything between and around them.
TYPES = {
    "number": ([-1, 0, Decimal("2.5")], [-2, Decimal("-0.5"), 1, 3]),
    "integer": ([0, 1, 3], [-1, 2, 4]),
    "date": (["2026-01-01", "2026-01-02", "2026-01-04"], ["2025-12-31", "2026-01-03", "2026-01-05"]),
    "string": (["a", 'b, "c"', ""], ["z"]),
    "boolean": ([True, False], []),
}
SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
GRADES = ["high", "mid", "low"]


def literal(kind, value):
    if kind == "date" and value:
        return f'date("{value}")'
    return str(value) if isinstance(value, Decimal) else json.dumps(value)


def term_text(kind, term):
    if len(term) == 4:
        return f"{term[0]}{literal(kind, term[1])}..{literal(kind, term[2])}{term[3]}"
    return term[0].replace("is", "") + literal(kind, term[1])


def entry_text(kind, test):
    if test is None:
        return "-"
    listed = ",".join(term_text(kind, term) for term in test[1])
    return f"not({listed})" if test[0] else listed


def term_holds(term, value):
    if term[0] == "is":
        return value == term[1]
    if value is None:
        return None
    if len(term) == 2:
        return SIGNS[term[0]](value, term[1])
    return SIGNS[">=" if term[0] == "[" else ">"](value, term[1]) and SIGNS["<=" if term[3] == "]" else "<"](
        value, term[2]
    )


def passes(test, value):
    if test is None:
        return True
    answers = [term_holds(term, value) for term in test[1]]
    return all(answer is False for answer in answers) if test[0] else True in answers


def entries(kind):
    values = TYPES[kind][0]
    term = st.tuples(st.just("is"), st.sampled_from([*values, None]))
    if kind in ("number", "integer", "date"):
        spans = [(a, low, high, b) for a, low, high, b in product("[(]", values, values, "])[") if low < high]
        term |= st.tuples(st.sampled_from(list(SIGNS)), st.sampled_from(values)) | st.sampled_from(spans)
    return st.none() | st.tuples(st.booleans(), st.lists(term, min_size=1, max_size=2))


ENTRIES = {kind: entries(kind) for kind in TYPES}


@st.composite
def tables(draw):
    """A column is named for its type, so two of one type test the same input."""
    kinds = draw(st.lists(st.sampled_from(list(TYPES)), min_size=1, max_size=3))
    row = st.tuples(st.tuples(*(ENTRIES[kind] for kind in kinds)), st.sampled_from(GRADES), st.integers(1, 2))
    return {
        "kinds": kinds,
        "allowed": [draw(st.none() | ENTRIES[kind]) for kind in kinds],
        "rows": draw(st.lists(row, max_size=4)),
        "policy": draw(st.sampled_from(["FIRST", "UNIQUE", "ANY", "PRIORITY"])),
        "default": draw(st.sampled_from([None, "low"])),
    }


def as_dmn(table):
    kinds = table["kinds"]
    inputs = [
        column(f"the {k}", k, a and entry_text(k, a)) for k, a in zip(kinds, table["allowed"], strict=True)
    ]
    rows = [[*map(entry_text, kinds, tests), f'"{grade}"', str(size)] for tests, grade, size in table["rows"]]
    default = table["default"] and f'"{table["default"]}"'
    outputs = [output("grade", values='"high","mid","low"', default=default), output("size", values="2,1")]
    return simple(inputs, rows, outputs, table["policy"])


def is_allowed(table, facts):
    values = [facts[f"the {kind}"] for kind in table["kinds"]]
    return all(
        value is None or passes(test, value) for test, value in zip(table["allowed"], values, strict=True)
    )


def hits(table, facts):
    values = [facts.get(f"the {kind}") for kind in table["kinds"]]
    return [row[1:] for row in table["rows"] if all(map(passes, row[0], values))]


def breaks_promise(table, found):
    return len({"UNIQUE": found, "ANY": set(found)}.get(table["policy"], ())) > 1


def obvious_result(table, facts):
    found = hits(table, facts)
    if not is_allowed(table, facts):
        return None
    if table["policy"] == "PRIORITY":
        found.sort(key=lambda hit: (GRADES.index(hit[0]), -hit[1]))
    if found:
        return {"grade": found[0][0], "size": found[0][1]}
    return table["default"] and {"grade": table["default"], "size": None}


def imported_result(rulebook, facts):
    try:
        return result(rulebook, facts)
    except engine.InvalidInput:
        return None


@cases(300)
@given(tables())
def test_a_table_decides_as_dmn_says_on_every_input_or_is_refused_for_a_broken_promise(table):
    kinds = set(table["kinds"])
    ranges = [[*TYPES[kind][0], *TYPES[kind][1], None] for kind in kinds]
    inputs = [
        {f"the {kind}": v for kind, v in zip(kinds, values, strict=True)} for values in product(*ranges)
    ]
    is_broken = any(breaks_promise(table, hits(table, facts)) for facts in inputs if is_allowed(table, facts))
    try:
        rulebook = read(as_dmn(table))
    except engine.InvalidRulebook as error:
        assert is_broken, error
        for problem in error.problems:
            example = re.search(r"both match (\{.*\}|every input)", problem.message)[1]
            facts = engine.parse_json(example.replace("every input", "{}"))
            assert breaks_promise(table, hits(table, facts))
        return
    assert not is_broken
    for facts in inputs:
        assert imported_result(rulebook, facts) == obvious_result(table, facts), facts
