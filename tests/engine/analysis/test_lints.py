import pytest

from rules_app import engine
from tests.engine.analysis.books import example, findings, table


def subjects(rulebook, kind):
    return [finding.subject for finding in findings(rulebook, kind)]


def test_an_intent_that_only_a_general_refusal_touches_has_no_rule():
    rules = [({"banned": True}, "ACT_REFUSE"), ({"intent": "pay"}, "ACT_A")]
    intents = {"pay": {}, "chat": {}}
    assert subjects(table(*rules, intents=intents), "unhandled_intent") == ["chat"]
    assert subjects(table(*rules, ({}, "ACT_HANDOFF"), intents=intents), "unhandled_intent") == []


def test_only_entries_that_nothing_reads_are_unused():
    document = example("refund_desk")
    document["fields"]["colour"] = {"type": "string", "from": "user"}
    document["actions"]["ACT_PAINT"] = {"level": "none"}
    document["lookups"]["stock"] = {"connection": "shop", "get": "/stock"}
    unused = {
        (f.kind, f.subject) for f in engine.analyze(engine.build(document)).findings if "unused" in f.kind
    }
    assert unused == {("unused_field", "colour"), ("unused_action", "ACT_PAINT"), ("unused_lookup", "stock")}


def test_a_parameter_made_from_a_state_field_with_no_expression_cannot_be_supplied():
    fields = {
        "net": {"type": "number", "from": "state"},
        "gross": {"type": "number", "from": "state", "expr": "net"},
    }
    rulebook = table(({}, "ACT_A"), fields=fields, actions={"ACT_A": {"level": "none", "params": ["gross"]}})
    (finding,) = findings(rulebook, "unsuppliable_param")
    assert (finding.rules, finding.advice.startswith("Give “Net” an expression")) == (["R1"], True)


def test_a_rule_that_matches_only_null_cannot_supply_a_needed_field():
    fields, actions = (
        {"code": {"type": "string", "optional": True}},
        {"ACT_A": {"level": "none", "needs": ["code"]}},
    )
    assert subjects(
        table(({"code": None}, "ACT_A"), fields=fields, actions=actions), "unsuppliable_param"
    ) == ["ACT_A"]


def test_rules_could_merge_unless_one_between_them_is_in_the_way():
    first, second = ({"a": "x", "b": 1}, "ACT_A"), ({"a": "y", "b": 1}, "ACT_A")
    assert [f.rules for f in findings(table(first, ({"a": "z"}, "ACT_B"), second), "mergeable")] == [
        ["R1", "R3"]
    ]
    assert findings(table(first, ({"c": True}, "ACT_B"), second), "mergeable") == []
    assert findings(table(first, ({"a": "y", "b": 2}, "ACT_A")), "mergeable") == []


def test_an_irreversible_action_that_nobody_confirms_is_pointed_out():
    rules = [({"a": True}, "ACT_A", {"approval": True}), ({"a": False}, "ACT_A")]
    rulebook = table(*rules, levels={"irreversible": {"effect": True}})
    assert [finding.rules for finding in findings(rulebook, "unconfirmed_action")] == [["R2"]]


def test_a_field_that_only_masks_or_names_the_customer_is_not_unused():
    fields = {
        "customer": {"type": "string", "subject": True},
        "card": {"type": "string", "from": "state", "expr": "user.card", "sensitive": True},
        "vip": {"type": "boolean", "from": "state", "expr": "user.vip"},
        "spare": {"type": "string", "from": "state", "expr": "user.spare"},
    }
    rulebook = table(({"vip": True}, "ACT_A"), fields=fields, lookups={"user": {}})
    assert subjects(rulebook, "unused_field") == ["spare"]


def test_a_user_field_that_is_only_an_accepted_argument_is_a_note():
    retail = example("retail")
    fields = retail["fields"] | {"comment": {"type": "string", "from": "user"}}
    analysis = engine.analyze(engine.build(retail | {"fields": fields}))
    (finding,) = [one for one in analysis.findings if one.kind == "unused_field"]
    assert (finding.subject, "the gate refuses" in finding.advice) == ("comment", True)
    assert {one.severity for one in analysis.findings} == {"note"}


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ("> 500", "`x: {gt: 500}`"),
        ("[1..5]", "`x: {gte: 1, lte: 5}`"),
        ("not(a)", "`x: {not: [a]}`"),
        ("!= a", "`x: {not: [a]}`"),
        ("not(true)", "`x: {not: [true]}`"),
        ("< 2026-01-01", "x a date field"),
        ("-", "leave the cell out"),
    ],
)
def test_text_that_looks_like_a_test_is_pointed_out_with_the_right_form(text, form):
    (finding,) = findings(table(({"x": text}, "ACT_A")), "mistyped_test")
    assert (finding.severity, finding.rules) == ("warning", ["R1"])
    assert form in finding.advice


def test_an_invariant_can_have_a_mistyped_test_too():
    invariants = [{"name": "Large", "when": {"x": "> 500"}, "never": ["ACT_A"]}]
    assert subjects(table(({}, "ACT_A"), invariants=invariants), "mistyped_test") == ["Large"]


def test_ordinary_text_and_declared_values_are_not_mistyped_tests():
    assert findings(table(({"x": ["<none>", "nothing", "-5", "(a)"]}, "ACT_A")), "mistyped_test") == []
    fields = {"x": {"type": "enum", "values": ["< 5", ">= 5"]}}
    assert findings(table(({"x": "< 5"}, "ACT_A"), fields=fields), "mistyped_test") == []
