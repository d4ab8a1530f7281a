import pytest

from rules_app import engine
from tests.sequences import recall_desk

ORDER = {"customer_id": "c1", "status": "shipped", "total": 20, "refunded": False}


def recall(document, **order):
    rulebook = engine.build(document)
    line = {"intent": "recall", "entities": {"order_id": "A1001"}, "context": {"customer_id": "c1"}}
    return rulebook.evaluate(rulebook.situation(line | {"state": {"order": ORDER | order}}))


def test_a_sequence_carries_the_requirements_and_parameters_of_all_its_steps():
    evaluation = recall(recall_desk())
    assert (evaluation.decision.outcome, evaluation.decision.requires) == ("hold", ["confirmation"])
    assert (evaluation.action.effect, evaluation.action.spec.level) == (True, "irreversible")
    assert [(step.decision.action, step.decision.params) for step in evaluation.steps] == [
        ("ACT_STOP", {"order_id": "A1001"}),
        ("ACT_REFUND", {"order_id": "A1001", "total": 20}),
    ]


def test_its_confirmation_names_every_step_and_value():
    assert recall(recall_desk()).reply == (
        "Please confirm: Stop the parcel, then Refund an order "
        "(order id: A1001; total: 20). Shall I go ahead?"
    )


def test_its_own_prechecks_and_its_first_steps_are_made_at_the_decision():
    own = recall_desk(prechecks=[{"expr": "!order.refunded", "message": "Too late."}])
    assert recall(own, refunded=True).reply == "Too late."
    assert [check["expr"] for check in recall(own).prechecks] == [
        "!order.refunded",
        "order.status == 'shipped'",
    ]


def test_a_value_that_a_later_precheck_reads_is_asked_for_before_anything_runs():
    document = recall_desk()
    document["fields"]["pin"] = {"type": "string", "from": "user"}
    document["actions"]["ACT_REFUND"]["prechecks"].append({"expr": "pin == order.pin"})
    decision = recall(document).decision
    assert (decision.outcome, decision.missing) == ("ask", ["pin"])


def test_it_is_exported_as_it_was_written():
    written = {"name": "Recall an order", "level": "none", "steps": ["ACT_STOP", "ACT_REFUND"]}
    assert engine.build(recall_desk()).document["actions"]["ACT_RECALL"] == written


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"steps": ["ACT_STOP"]}, "2 to 10 steps"),
        ({"steps": ["ACT_STOP", "ACT_REFUN"]}, "did you mean `ACT_REFUND`"),
        ({"steps": ["ACT_STOP", "ACT_RECALL"]}, "is a sequence itself"),
        ({"steps": ["ACT_REFUND", "ACT_REFUND"]}, "would run twice"),
        ({"steps": ["ACT_STOP", "ACT_HANDOFF"]}, "cannot be a step"),
        ({"tool": "recall"}, "each step has its own `tool`"),
        ({"params": ["order_id"]}, "each step has its own `params`"),
    ],
)
def test_a_malformed_sequence_is_refused(changes, complaint):
    with pytest.raises(engine.InvalidRulebook, match=complaint):
        engine.build(recall_desk(**changes))


@pytest.mark.parametrize(
    ("cell", "broken"), [("total", "Large refunds need staff"), ("own_order", "Only the owner is refunded")]
)
def test_an_invariant_on_a_step_sees_through_the_sequence(cell, broken):
    document = recall_desk()
    assert not [one for one in engine.analyze(engine.build(document)).findings if one.severity == "error"]
    del document["rules"][-1]["when"][cell]
    (finding,) = [one for one in engine.analyze(engine.build(document)).findings if one.kind == "invariant"]
    assert (finding.subject, finding.rules) == (broken, ["R6"])
    assert "“Stop the parcel”, then “Refund an order”" in finding.message


@pytest.mark.parametrize("steps", [["ACT_REFUND", "ACT_STOP"], ["ACT_STOP", "ACT_REFUND", "ACT_TRACK"]])
def test_the_diff_shows_a_change_of_steps_or_of_their_order(steps):
    changes = engine.diff(engine.build(recall_desk()), engine.build(recall_desk(steps=steps))).changes
    assert any(
        change.example and change.example["intent"] == "recall" and change.loosens for change in changes
    )


def test_the_diff_traces_a_change_in_a_step_to_the_rules_of_its_sequence():
    after = recall_desk()
    after["actions"]["ACT_STOP"]["prechecks"] = []
    (change,) = engine.diff(engine.build(recall_desk()), engine.build(after)).changes
    assert (change.rules, change.loosens) == (["R6"], True)


def test_renaming_a_step_renames_it_in_the_sequence():
    renamed = engine.rename(recall_desk(), "actions", "ACT_STOP", "ACT_HALT")
    assert renamed["actions"]["ACT_RECALL"]["steps"] == ["ACT_HALT", "ACT_REFUND"]
