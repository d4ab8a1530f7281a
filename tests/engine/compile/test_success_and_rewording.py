from copy import deepcopy
from decimal import Decimal

import pytest

from rules_app import engine, formats

REFUNDED = 'result.state == "refunded"'


def book(**keys):
    return engine.build(
        {
            "fields": {"result": {"type": "string", "from": "context"}},
            "actions": {"ACT_REFUND": {"level": "reversible", **keys}},
            "rules": [{"id": "R1", "action": "ACT_REFUND"}],
        }
    )


@pytest.mark.parametrize(
    ("success", "result", "verdict"),
    [
        (REFUNDED, {"state": "refunded"}, True),
        (REFUNDED, {"state": "declined"}, False),
        (REFUNDED, {"ok": True}, None),
        (REFUNDED, "<html></html>", None),
        (REFUNDED, None, None),
        ("result.ok", {"ok": True}, True),
        ("result.ok", {"ok": "yes"}, None),
        ("result.paid > 0", {"paid": Decimal("0.5")}, True),
        ("result.paid > 0", {"paid": "much"}, None),
        ("", {"ok": True}, None),
    ],
)
def test_an_action_says_whether_a_result_is_a_success(success, result, verdict):
    assert book(success=success).catalog.actions["ACT_REFUND"].succeeded(result) is verdict


@pytest.mark.parametrize("success", ["reslt.ok", "true", "result.ok ==", " "])
def test_a_test_of_success_that_cannot_read_the_result_is_refused(success):
    with pytest.raises(engine.InvalidRulebook) as refusal:
        book(success=success)
    assert [problem.place for problem in refusal.value.problems] == [("actions", "ACT_REFUND", "success")]


def test_a_sequence_leaves_success_to_its_steps():
    document = deepcopy(book().document)
    document["actions"]["ACT_NOTE"] = {"level": "none"}
    document["actions"]["ACT_BOTH"] = {
        "level": "none",
        "steps": ["ACT_REFUND", "ACT_NOTE"],
        "success": REFUNDED,
    }
    with pytest.raises(engine.InvalidRulebook, match="each step has its own `success`"):
        engine.build(document)


def test_the_keys_at_their_defaults_leave_the_digest_as_it_is():
    assert book(success="", reword=False).digest == book().digest


def test_renaming_a_field_called_result_leaves_the_test_of_success_alone():
    renamed = engine.rename(book(success=REFUNDED).document, "fields", "result", "outcome")
    assert renamed["actions"]["ACT_REFUND"]["success"] == REFUNDED


@pytest.mark.parametrize("name", ["book.yaml", "book.json", "book.xlsx", "book.dmn"])
def test_the_keys_come_back_from_a_file(name):
    rulebook = book(success=REFUNDED, reword=True)
    content = formats.write(rulebook.document, formats.ending_of(name)).content
    assert formats.read(formats.Source(name, content)).rulebook.document == rulebook.document


@pytest.mark.parametrize(
    ("before", "after", "loosens"),
    [
        ({}, {"success": REFUNDED}, True),
        ({"success": REFUNDED}, {}, True),
        ({"success": REFUNDED}, {"success": "has(result.state)"}, True),
        ({}, {"reword": True}, True),
        ({"reword": True}, {}, False),
    ],
)
def test_the_diff_says_which_changes_of_the_keys_loosen(before, after, loosens):
    (change,) = engine.diff(book(**before), book(**after)).changes
    assert (change.loosens, change.rules) == (loosens, ["R1"])
