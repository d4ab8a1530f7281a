from rules_app import engine
from tests.engine.analysis.books import example, table


def test_findings_and_changes_call_an_action_by_its_label():
    document = example("refund_desk")
    document["levels"]["irreversible"]["requires"] = []
    document["fields"]["total"].pop("expr")
    document["actions"]["ACT_PAINT"] = {"name": "Paint", "level": "none"}
    document["rules"][3]["approval"] = False
    document["rules"][0]["fallback"] = "ACT_TRACK"
    document["invariants"][1] = {"when": {"own_order": False}, "never": ["ACT_TRACK"]}
    document["scenarios"][0]["expect"] = {"action": "ACT_REFUND"}
    new = engine.build(document)
    diff = engine.diff(engine.build(example("refund_desk")), new)
    messages = [one.message for one in (*engine.analyze(new).findings, *diff.changes, *diff.weakened)]
    assert [message for message in messages if "ACT_" in message] == []
    assert all(f"“{label}”" in " ".join(messages) for label in ("Paint", "Refund an order", "Track an order"))


def test_two_actions_with_one_label_are_told_apart():
    actions = {name: {"name": "Pay", "level": "none"} for name in ("ACT_A", "ACT_B")}
    (change,) = engine.diff(*(table(({}, name), actions=actions) for name in actions)).changes
    assert "ACT_A, then ACT_B" in change.message
