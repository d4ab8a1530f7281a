"""GoRules models, checked against GoRules' own engine."""

import json
from itertools import pairwise, product

import pytest

from rules_app import engine
from tests.formats.books import problems, questions, read

zen = pytest.importorskip("zen")


def table(name, field, rows, outputs=("out",), **more):
    columns = {"inputs": [{"id": "i", "name": "I", "field": field}]}
    columns["outputs"] = [{"id": path, "name": path, "field": path} for path in outputs]
    rules = [dict(zip(("i", *outputs), row, strict=True), _id=str(n)) for n, row in enumerate(rows)]
    content = {"hitPolicy": "first", "rules": rules, **columns, **more}
    return {"id": name, "name": name, "type": "decisionTableNode", "content": content}


def lines(name, **values):
    content = {
        "expressions": [{"id": k, "key": k, "value": v} for k, v in values.items()],
        "passThrough": True,
    }
    return {"id": name, "name": name, "type": "expressionNode", "content": content}


def graph(*steps):
    ends = [{"id": kind, "name": kind, "type": kind} for kind in ("inputNode", "outputNode")]
    nodes = [ends[0], *steps, ends[1]]
    edges = [{"id": a["id"], "sourceId": a["id"], "targetId": b["id"]} for a, b in pairwise(nodes)]
    return json.dumps({"nodes": nodes, "edges": edges})


def assert_agrees(model, values=(None, 0, 1, 2.5, 3)):
    rulebook, theirs = read("a.json", model, None).rulebook, zen.ZenEngine().create_decision(model)
    for x, y in product(values, repeat=2):
        facts = {name: value for name, value in {"x": x, "y": y}.items() if value is not None}
        expected = {key: part for key, part in theirs.evaluate(facts)["result"].items() if key not in facts}
        decided = rulebook.decide({name: facts[name] for name in facts if name in rulebook.catalog.fields})
        assert (json.loads(engine.dump_json(decided.params)) if decided.rule else {}) == expected, facts


CELLS = [
    "< 2, null",
    "null, < 2",
    "!= 1",
    "> 0 and <= 2.5",
    "3, > 0 and < 2",
    "not in [1, 3]",
    "not in [0..2]",
]
CELLS += ["(0..3)", "> y", "$ > 1 or y > 1", "$ == 0 or $ > 1 and $ < 3", "$ > 2 and $ < 9 or $ == 0", "y"]


@pytest.mark.parametrize("field", ["x", "x - y", "x / y"])
@pytest.mark.parametrize("cell", CELLS)
def test_a_cell_matches_as_in_gorules(field, cell):
    assert_agrees(graph(table("T", field, [(cell, "'hit'"), ("", "'miss'")])))


@pytest.mark.parametrize(
    "source",
    [
        "x * 2 + y",
        "round(x)",
        "round(x / 8, 2)",
        "max([1, x])",
        "x ?? 7",
        "x > 1 ? 'a' : y",
        "x % 2",
        "!(x > 1) and y == 1",
        "-x",
    ],
)
def test_an_output_is_computed_as_in_gorules(source):
    assert_agrees(graph(table("T", "", [("x != 3 or y > 0", source), ("", "")])))


def test_texts_are_matched_as_in_gorules():
    rows = [("contains($, 'b')", "1"), ("'a', \"c\"", "2"), ("len($) > 3", "4"), ("!= 'd'", "3")]
    assert_agrees(graph(table("T", "x", rows)), (None, "a", "abc", "d", "dddd"))


def test_data_passes_through_a_chain_as_in_gorules():
    base = table("Base", "x", [("> 1", "10", "'big'"), ("", "4", "")], ("fee", "why"), passThrough=True)
    cut = table("Cut", "y", [("> 1", "fee / 4")], ("fee",), passThrough=True)
    tags = table(
        "Tags", "x", [("> 0", "1"), ("> 1", "2")], hitPolicy="collect", outputPath="tags", passThrough=True
    )
    last = table("Last", "due", [("> 10", "'desk'")], ("route.to",), passThrough=True)
    assert_agrees(graph(base, cut, lines("Sum", tax="fee * 0.2", due="fee + $.tax"), tags, last))


def test_what_is_not_imported_is_named_and_a_table_can_still_be_chosen():
    script = {"id": "js", "name": "Script", "type": "functionNode", "content": {"source": ""}}
    model = graph(table("One", "x", [("", "1")]), script, table("Two", "out", [("1", "2")]))
    assert "`Script` is JavaScript" in str(questions("a.json", model, None)["decision"].problem)
    assert read("a.json", model, None, decision="One").rulebook.decide({}).params == {"out": 1}
    assert "`out` may come from `Script`" in problems("a.json", model, None, decision="Two")[0]
