from rules_app import engine
from tests.engine.analysis.books import example, findings, table


def test_the_refund_desk_has_two_gaps_and_a_rule_for_each_closes_them():
    document = example("refund_desk")
    chitchat, refund = findings(engine.build(document), "gap")
    assert chitchat.when == {"intent": "chitchat"}
    assert (refund.headline, refund.details) == ("No rule matches, so the fallback replies.", [])
    assert [condition.label for condition in refund.case] == ["Intent", "Order exists", "Own order", "Status"]
    assert refund.case[-1].words == "is shipped or cancelled"

    document["rules"] += [
        {"id": n, "when": gap.when, "action": "ACT_REFUSE"} for n, gap in enumerate([chitchat, refund])
    ]
    assert findings(engine.build(document), "gap") == []


def test_unlisted_text_and_null_are_separate_gaps_as_no_cell_says_both():
    rulebook = table(({"tier": "gold"}, "ACT_A"), fields={"tier": {"type": "string", "optional": True}})
    assert [gap.when for gap in findings(rulebook, "gap")] == [{"tier": {"not": ["gold"]}}, {"tier": None}]


def test_a_table_with_no_rules_is_one_gap():
    assert [(gap.when, gap.example) for gap in findings(table(), "gap")] == [({}, {})]


def test_gaps_past_the_cap_are_counted():
    analysis = engine.analyze(table(*[({"x": f"v{n}", "y": f"v{n}"}, "ACT_A") for n in range(40)]))
    assert analysis.omitted["gap"] > 0
