import pytest

from rules_app import engine
from tests.agents import refund_desk

LARGE = {"intent": "refund", "order_id": "A1002", "order_exists": True, "own_order": True}
LARGE |= {"status": "paid", "total": 800}


def desk(*, rule=None, level=None):
    document = refund_desk()
    del document["actions"]["ACT_REFUND"]["prechecks"]
    document["rules"][3] |= rule or {}
    document["levels"]["irreversible"] |= level or {}
    return document


def decided(document, facts=LARGE):
    return engine.build(document).decide(facts).to_data()


BY_LEVEL = {"requires": ["confirmation", "approval"], "approvers": 2}


@pytest.mark.parametrize(
    "document",
    [desk(rule={"approvers": 2}), desk(level=BY_LEVEL), desk(rule={"approvers": 1}, level=BY_LEVEL)],
)
def test_a_rule_or_a_level_demands_two_and_no_rule_lowers_that(document):
    assert decided(document) == decided(desk()) | {"approvers": 2}


def test_one_approver_is_not_mentioned():
    assert "approvers" not in decided(desk())


@pytest.mark.parametrize("count", [0, 3, -1, True, "2", None, 1.5, [2]])
def test_only_one_or_two_approvers_can_be_asked_for(count):
    with pytest.raises(engine.InvalidRulebook, match=r"approvers.*expected 1 or 2"):
        engine.build(desk(rule={"approvers": count}))


@pytest.mark.parametrize("count", [1, 2])
def test_approvers_with_no_approval_is_refused(count):
    for document in (desk(rule={"approval": False, "approvers": count}), desk(level={"approvers": count})):
        with pytest.raises(engine.InvalidRulebook, match="does not require approval"):
            engine.build(document)


def test_the_table_does_not_guess_between_one_approver_and_two():
    document = desk(rule={"approvers": 2})
    document["rules"][4]["approval"] = True
    document["actions"]["ACT_REFUND"] |= {"params": ["order_id"], "say": {}}
    facts = {name: value for name, value in LARGE.items() if name != "total"}
    assert decided(document, facts)["action"] is None
    del document["rules"][3]["approvers"]
    assert decided(document, facts)["action"] == "ACT_REFUND"


@pytest.mark.parametrize(
    ("two", "one"),
    [(desk(rule={"approvers": 2}), desk()), (desk(level=BY_LEVEL), desk(level=BY_LEVEL | {"approvers": 1}))],
)
def test_the_diff_warns_of_fewer_approvers_and_not_of_more(two, one):
    two, one = engine.build(two), engine.build(one)
    fewer, more = engine.diff(two, one).changes, engine.diff(one, two).changes
    assert any("needed two approvers, now it needs one approver" in change.message for change in fewer)
    assert {change.loosens for change in fewer} == {True}
    assert {change.loosens for change in more} == {False}
