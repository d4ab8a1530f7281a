from decimal import Decimal
from itertools import product
from xml.etree import ElementTree

import pytest

from rules_app import formats
from tests.formats.dmn.models import column, decision, model, output, read, refusal, simple, table, write_dmn
from tests.formats.value_tables import BAGS

SIZE = table([column("cm")], [["> 60", '"long"'], ["<= 60", '"short"']], [output("size")], "UNIQUE")


def chain(first, name, rows=(('"long"', "9"), ("-", "4")), policy="FIRST"):
    link = '<informationRequirement><requiredDecision href="#Sizing"/></informationRequirement>'
    return model(decision(first, "Sizing"), decision(link + table([column(name)], rows, policy=policy)))


@pytest.mark.parametrize("name", ["Sizing", "size"])
def test_a_required_decision_is_a_value_table_by_its_name_or_its_outputs(name):
    rulebook = read(chain(SIZE, name))
    assert list(rulebook.catalog.tables) == [name]
    assert [rulebook.decide({"cm": cm}).params["out"] for cm in (61, 60, None)] == [9, 4, 4]


def test_a_required_decision_that_cannot_be_imported_is_never_taken_as_null():
    source = chain("<context/>", "Sizing")
    assert "it requires `Sizing`, which cannot be imported: `Sizing` is a boxed context" in refusal(source)
    given = formats.read(formats.Source("a.xml", source.encode(), answers={"column:Sizing": "input"}))
    assert given.rulebook.decide({}).reason == "missing_value"
    assert given.rulebook.decide({"Sizing": "long"}).params == {"out": 9}


@pytest.mark.parametrize(("how", "both"), [("SUM", 11), ("MIN", 5), ("MAX", 6)])
def test_computed_outputs_are_aggregated(how, both):
    rows = [["> 0", "5"], ["> 1", "x * 3"]]
    rulebook = read(simple([column("x")], rows, policy=f'COLLECT" aggregation="{how}'))
    assert [rulebook.decide({"x": x}).params.get("out") for x in (2, 1, 0)] == [both, 5, None]


def test_a_typed_input_may_have_a_keyword_in_its_name():
    rulebook = read(simple([column("Years in business", "number")], [["> 1", "5"]]))
    assert rulebook.decide({"Years in business": 2}).params == {"out": 5}


def test_unique_is_enforced_where_only_an_input_can_show_it_broken():
    rulebook = read(simple([column("x")], [["> low", "1"], ["< high", "2"]], policy="UNIQUE"))
    decided = [rulebook.decide({"x": x, "low": 3, "high": 6}) for x in (7, 2, 5)]
    assert [one.params.get("out") or one.reason for one in decided] == [1, 2, "refused"]


@pytest.mark.parametrize(
    ("policy", "both", "none"),
    [
        ('COLLECT" aggregation="SUM', 7, None),
        ('COLLECT" aggregation="MIN', 2, None),
        ('COLLECT" aggregation="MAX', 5, None),
        ('COLLECT" aggregation="COUNT', 2, 0),
        ("COLLECT", [5, 2], []),
        ("RULE ORDER", [5, 2], []),
        ("OUTPUT ORDER", [2, 5], []),
    ],
)
def test_all_the_rows_that_match_are_combined(policy, both, none):
    rulebook = read(simple([column("x")], [["> 0", "5"], ["> 1", "2"]], [output(values="2,5")], policy))
    assert [rulebook.decide({"x": x}).params.get("out") for x in (2, 0)] == [both, none]


@pytest.mark.parametrize(
    ("source", "facts", "value"),
    [
        ("Net pay * 12 - a.b", {"Net pay": 2, "a": {"b": 4}}, 20),
        ("a / 2", {"a": 5}, Decimal("2.5")),
        ("a / b", {"a": 5, "b": 0}, None),
        ("a + 1", {}, None),
        ("{net: a * 2, due: net + 1}", {"a": 2}, {"net": 4, "due": 5}),
        ("round half up(a / 8, 2)", {"a": 1}, Decimal("0.13")),
        ("a > 1 or b > 1", {"b": 2}, True),
        ("a > 1 or b > 1", {"b": 0}, None),
        ("not(a > 1 and b > 1)", {"b": 0}, True),
        ('if a > 1 then "big" else "small"', {}, "small"),
        ('a + "!"', {"a": "hi"}, "hi!"),
        ("a == b && !c", {"a": "x", "b": "x", "c": False}, True),
        ("a in (1, [3..5))", {"a": 5}, False),
        ("a between 1 and max(b, 3)", {"a": 4, "b": 4}, True),
        ('list contains(a, "x") and starts with(b, "y")', {"a": ["x"], "b": "yes"}, True),
        ('a >= date("2026-03-01")', {"a": "2026-03-01"}, True),
    ],
)
def test_an_expression_gives_what_feel_says_even_on_null(source, facts, value):
    decided = read(simple([], [[source]])).decide(facts)
    assert (decided.reason, decided.params.get("out")) == ("matched", value)


def test_exported_value_tables_decide_the_same_without_the_extension_and_take_edits():
    root = ElementTree.fromstring(write_dmn(BAGS))
    root.remove(root.find("{*}extensionElements"))
    alone = read(ElementTree.tostring(root))
    for membership, kg in product(("gold", "regular"), (5, 30, 40)):
        facts = {"membership": membership, "kg": kg}
        assert alone.decide(facts).params == BAGS.decide(facts).params
    edited = read(write_dmn(BAGS).replace(b"<text>3<", b"<text>4<"))
    assert [row.value for row in edited.catalog.tables["free_bags"].rows] == [4, 1]
