import pytest

from rules_app import engine
from tests.engine.analysis.books import findings, table

FIRST = ({"vip": True}, "ACT_A")
SECOND = ({"total": {"gt": 5}, "tier": ["a", "b"]}, "ACT_B")


def marked(first=FIRST, second=SECOND, later="R2", **keys):
    (unmarked,) = findings(table(FIRST, SECOND), "overlap")
    mark = {"rule": later, "reason": "VIPs first", "stamp": unmarked.stamp}
    (finding,) = findings(table((*first, {"overrides": [mark], **keys}), second), "overlap")
    return finding


def test_conflicts_with_an_effect_come_first_and_ordinary_shapes_are_only_notes():
    def words(text):
        return {"params": {"content": text}}

    pairs = {
        "wording": [({"a": True}, "ACT_REFUSE", words("No.")), ({"b": True}, "ACT_REFUSE", words("Never."))],
        "exception": [({"a": True}, "ACT_PAY", {"approval": True}), ({}, "ACT_PAY")],
        "guard": [({"a": True}, "ACT_REFUSE"), ({"b": True}, "ACT_PAY")],
        "harmless": [({"a": True}, "ACT_LOOK"), ({"b": True}, "ACT_REFUSE")],
        "grave": [({"a": True}, "ACT_PAY"), ({"b": True}, "ACT_REFUSE")],
    }
    rules = [({"intent": name, **when}, *rest) for name, pair in pairs.items() for when, *rest in pair]
    rulebook = table(*rules, actions={"ACT_PAY": {"level": "reversible"}, "ACT_LOOK": {"level": "none"}})
    assert [
        (f.example["intent"], f.shape, f.relation, f.severity) for f in findings(rulebook, "overlap")
    ] == [
        ("grave", "conflict", "conflict", "warning"),
        ("harmless", "conflict", "conflict", "warning"),
        ("guard", "guard", "conflict", "note"),
        ("exception", "exception", "exception", "note"),
        ("wording", "wording", "conflict", "note"),
    ]


def test_rules_that_meet_only_where_an_earlier_rule_wins_do_not_overlap():
    rulebook = table(({"a": True, "b": True}, "ACT_A"), ({"a": True}, "ACT_B"), ({"b": True}, "ACT_C"))
    assert [finding.rules for finding in findings(rulebook, "overlap")] == [["R1", "R2"], ["R1", "R3"]]


def test_a_mark_survives_new_ids_names_and_the_order_of_listed_values():
    finding = marked(second=({"tier": ["b", "a"], "total": {"gt": 5}}, "ACT_B"), id="VIP", name="Renamed")
    assert (finding.intended, finding.severity) == ("VIPs first", "note")


@pytest.mark.parametrize(
    "edit",
    [
        {"first": ({"vip": False}, "ACT_A")},
        {"second": (SECOND[0], "ACT_C")},
        {"approval": True},
        {"stage": "s"},
    ],
)
def test_a_mark_lapses_when_either_rule_changes(edit):
    finding = marked(**edit)
    assert (finding.intended, finding.lapsed, finding.severity) == (None, True, "warning")
    assert "lapsed" in finding.message


def test_a_mark_for_a_rule_that_is_gone_is_ignored():
    finding = marked(later="R9")
    assert (finding.intended, finding.lapsed) == (None, False)


def test_overlaps_past_the_cap_are_counted():
    analysis = engine.analyze(table(*[({"n": {"lte": n}}, f"ACT_{n}") for n in range(40)]))
    listed = sum(finding.kind == "overlap" for finding in analysis.findings)
    assert 0 < analysis.omitted["overlap"] == 40 * 39 // 2 - listed


def test_a_conflict_gives_a_headline_then_the_case_then_what_each_rule_does():
    rules = [
        {"id": "R4", "when": {"total": {"gt": 500}}, "action": "REFUND", "approval": True},
        {"id": "R7", "when": {"total": {"lte": 700}}, "action": "VOUCHER"},
    ]
    (finding,) = engine.analyze(engine.build({"rules": rules})).findings
    assert finding.message.splitlines() == [
        "R4 and R7 conflict.",
        "Both match when Total is over 500 but at most 700.",
        "R4 wins because it comes first, and runs “REFUND” after confirmation and approval.",
        "R7 loses. It is the rule that runs “VOUCHER” after confirmation.",
    ]
