import pytest

from rules_app import engine
from tests.engine.analysis.books import example, findings, simulate, table

NEVER = [{"never": ["ACT_A"]}]


@pytest.mark.parametrize("name", ["refund_desk", "order_assistant", "retail"])
def test_each_overlap_of_a_shipped_example_fires_its_earlier_rule(name):
    rulebook = engine.build(example(name))
    found = findings(rulebook, "overlap")
    assert found
    for finding in found:
        decision = simulate(rulebook, finding.example)
        assert (decision.rule, bool(decision.action), decision.missing) == (finding.rules[0], True, [])


@pytest.mark.parametrize(
    "pattern",
    [
        r"^#W\d{7}$",
        r"[^@\s]+@[^@\s]+\.[a-z]{2,}",
        r"(?i)ord-(?:[a-f0-9]{2}){1,3}",
        r"(?P<kind>gift|card)_\w+?",
        r"\p{Han}{2,4}",
        r"[[:upper:]]\Q.+\E\x41",
        r"[]a]{x}y\b",
        r"订单[0-9]*",
        r"a{1000}",
    ],
)
def test_a_parameter_gets_a_value_that_fits_its_pattern(pattern):
    rulebook = table(
        ({}, "ACT_A"),
        fields={"code": {"type": "string", "pattern": pattern}},
        actions={"ACT_A": {"level": "reversible", "params": ["code"]}},
        invariants=NEVER,
    )
    (finding,) = findings(rulebook, "invariant")
    assert rulebook.decide(finding.example).outcome == "execute"


@pytest.mark.parametrize(
    ("pattern", "listed", "left"),
    [("[ab]{1,2}", "a b aa ab ba bb", None), ("[ab]{1,2}", "a aa ab ba bb", "b"), ("(?i)k", "k K", "\u212a")],
)
def test_a_pattern_with_few_values_has_a_gap_only_while_one_is_unlisted(pattern, listed, left):
    rulebook = table(({"x": listed.split()}, "ACT_A"), fields={"x": {"type": "string", "pattern": pattern}})
    assert [gap.example["x"] for gap in findings(rulebook, "gap")] == ([left] if left else [])


def test_lists_and_objects_get_values_of_their_shape():
    line = {"type": "object", "properties": {"sku": "string", "count": "integer", "due": "date"}}
    rulebook = table(
        ({}, "ACT_A"),
        fields={"lines": {"type": "list", "items": line}},
        actions={"ACT_A": {"level": "reversible", "params": ["lines"]}},
        invariants=NEVER,
    )
    (finding,) = findings(rulebook, "invariant")
    assert rulebook.decide(finding.example).params["lines"][0].keys() == line["properties"].keys()


def test_values_are_chosen_to_pass_a_precheck_on_fields():
    rulebook = table(
        ({"total": {"gt": 5}}, "ACT_A"),
        fields={"total": {"type": "number"}, "country": {"type": "string"}},
        actions={"ACT_A": {"level": "reversible", "prechecks": [{"expr": "total > 900 && country == 'NZ'"}]}},
        invariants=NEVER,
    )
    (finding,) = findings(rulebook, "invariant")
    assert rulebook.decide(finding.example).outcome == "execute"
