from rules_app import engine
from tests.engine.analysis.books import example, findings, rule_named, simulate, table

OWNERSHIP = "Nobody acts on another customer's order"
ACTIONS = {"ACT_PAY": {"level": "reversible"}, "ACT_LIST": {"level": "none"}}
NO_LISTING = {"name": "I", "when": {"banned": True}, "never": ["ACT_LIST"]}


def test_the_retail_example_proves_ownership_and_that_only_pending_orders_are_cancelled():
    analysis = engine.analyze(engine.build(example("retail")))
    assert {OWNERSHIP, "Only pending orders are cancelled"} <= set(analysis.proved)
    assert analysis.blocking == []


def test_moving_the_retail_ownership_rule_to_the_bottom_is_caught_with_an_example():
    document = example("retail")
    guard = rule_named(document, "Someone else's order")
    document["rules"].remove(guard)
    document["rules"].append(guard)
    rulebook = engine.build(document)

    (finding,) = findings(rulebook, "invariant")
    assert (finding.subject, finding.blocks, finding.example["own_order"]) == (OWNERSHIP, True, False)
    decision = simulate(rulebook, finding.example)
    assert (decision.rule, decision.outcome) == (finding.rules[0], "hold")
    assert finding.advice.startswith(f"Move {guard['id']}")


def test_a_raised_threshold_is_caught_with_the_totals_that_escape():
    document = example("refund_desk")
    rule_named(document, "Large refund")["when"]["total"] = {"gt": 800}
    (finding,) = findings(engine.build(document), "invariant")
    assert "without approval" in finding.message
    assert "Total is over 500 but at most 800" in finding.message


def test_an_invariant_may_name_a_field_that_no_rule_tests():
    (finding,) = findings(
        table(({"a": 1}, "ACT_LIST"), actions=ACTIONS, invariants=[NO_LISTING]), "invariant"
    )
    assert finding.example == {"a": 1, "banned": True}


def test_a_fallback_action_breaks_an_invariant_on_partial_data():
    rulebook = table(
        ({"a": 1}, "ACT_PAY", {"fallback": "ACT_LIST"}), actions=ACTIONS, invariants=[NO_LISTING]
    )
    (finding,) = findings(rulebook, "invariant")
    assert finding.example == {"banned": True}
    assert rulebook.decide(finding.example).action == "ACT_LIST"


def test_a_fallback_that_runs_while_the_invariants_own_field_is_missing_is_a_warning():
    rules = [({"banned": True}, "ACT_REFUSE"), ({"banned": False}, "ACT_PAY", {"fallback": "ACT_LIST"})]
    rulebook = table(*rules, actions=ACTIONS, invariants=[NO_LISTING])
    analysis = engine.analyze(rulebook)
    (finding,) = analysis.findings
    assert (analysis.proved, finding.kind, finding.blocks) == (["I"], "blind_fallback", False)
    assert rulebook.decide(finding.example).action == "ACT_LIST"


def test_an_earlier_question_does_not_shield_a_fallback_once_it_is_answered():
    rules = [
        ({"a": 1}, "ACT_REFUSE", {"fallback": "ASK_CODE"}),
        ({"a": 2}, "ACT_PAY", {"fallback": "ACT_LIST"}),
    ]
    rulebook = table(*rules, actions=ACTIONS, invariants=[NO_LISTING])
    (finding,) = findings(rulebook, "invariant")
    assert rulebook.decide(finding.example).action == "ACT_LIST"


def test_a_fallback_is_followed_through_computed_fields():
    document = example("refund_desk")
    document["actions"]["ACT_LIST"] = {"level": "none"}
    rule_named(document, "Track")["fallback"] = "ACT_LIST"
    document["invariants"] = [{"when": {"intent": "track"}, "never": ["ACT_LIST"]}]
    rulebook = engine.build(document)
    (finding,) = findings(rulebook, "invariant")
    assert rulebook.decide(finding.example).action == "ACT_LIST"


def test_a_rule_that_would_only_wait_for_a_null_breaks_nothing():
    rulebook = table(
        ({"code": {"not": [None]}}, "ACT_REFUSE"),
        ({}, "ACT_PAY"),
        fields={"code": {"type": "string", "optional": True}},
        actions={"ACT_PAY": {"level": "reversible", "needs": ["code"]}},
        invariants=[{"name": "I", "never": ["ACT_PAY"]}],
    )
    assert engine.analyze(rulebook).proved == ["I"]


def test_an_invariant_that_no_input_meets_is_pointed_out():
    invariant = {"name": "I", "when": {"n": {"gt": 1, "lt": 2}}, "never": ["ACT_A"]}
    rulebook = table(({}, "ACT_A"), fields={"n": {"type": "integer"}}, invariants=[invariant])
    assert [finding.kind for finding in engine.analyze(rulebook).findings] == ["vacuous_invariant"]
