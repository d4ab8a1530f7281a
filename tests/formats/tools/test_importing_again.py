from copy import deepcopy

import pytest

from rules_app import engine
from rules_app.examples import REFUND_DESK
from tests.formats.tools.definitions import SHOP_API, TEXT, WHOLE, function, imported

AMOUNT, WHY = {"type": "number", "maximum": 500}, {"enum": ["late", "broken"]}
REFUND, TRACK = function("refund", order=TEXT, amount=AMOUNT, why=WHY), function("track", order=TEXT)


@pytest.fixture
def edited():
    """Two tools, imported and then worked on."""
    document = deepcopy(imported([REFUND, TRACK]).rulebook.document)
    document["actions"]["ACT_TRACK"]["level"] = "none"
    document["actions"]["ACT_REFUND"]["prechecks"].append({"expr": "amount != 13.0", "message": "Unlucky."})
    document["fields"]["amount"] |= {"ask": "How much?", "evidence": "user"}
    document["rules"].insert(0, {"id": "late", "when": {"why": "late"}, "action": "ACT_HANDOFF"})
    return document


def again(tools, base, **choices):
    merged = imported(tools, base, **choices)
    return merged.rulebook.document, "\n".join(merged.notes)


def test_the_same_tools_change_nothing(edited):
    edited["fields"]["order"]["pattern"] = "A[0-9]+"
    edited["actions"]["ACT_REFUND"]["params"].remove("why")
    assert again([REFUND, TRACK], edited) == (
        engine.build(edited).document,
        "refund: Unchanged.\ntrack: Unchanged.",
    )


def test_another_spelling_of_the_same_schema_is_no_change(edited):
    respelt = function(
        "refund", why={"enum": ["broken", "late"]}, amount=AMOUNT | {"maximum": 500.0}, order=TEXT
    )
    assert again([respelt], edited) == (engine.build(edited).document, "refund: Unchanged.")


def test_a_handwritten_action_keeps_its_fields_and_gains_what_its_tool_requires():
    base = {
        "fields": {"order": TEXT | {"from": "context"}},
        "actions": {"PAY": {"level": "reversible", "tool": "refund", "params": ["order"]}},
        "rules": [{"id": "R", "action": "PAY", "params": {"why": "late"}}],
    }
    document, _ = again([function("refund", ["note"], order=WHOLE, amount=AMOUNT, why=WHY, note=TEXT)], base)
    assert (document["fields"]["order"], document["rules"]) == (base["fields"]["order"], base["rules"])
    assert document["actions"]["PAY"]["params"] == ["order", "amount"]


def test_a_changed_tool_is_brought_up_to_date_and_what_people_set_stays(edited):
    changed = function("refund", ["note"], order=TEXT, amount=WHOLE | {"maximum": 900}, note=TEXT)
    document, notes = again([changed], edited)
    assert "Changed: `why` is gone; `amount` has another type; `note` is new." in notes
    assert document["fields"]["amount"] == engine.build(edited).document["fields"]["amount"] | WHOLE
    action = document["actions"]["ACT_REFUND"]
    assert action["params"] == ["order", "amount", "note"]
    assert [check["expr"] for check in action["prechecks"]] == ["amount != 13.0", "amount <= 900"]
    assert (document["rules"], document["actions"]["ACT_TRACK"]["level"]) == (edited["rules"], "none")
    assert "Its field is still in use" in notes


def test_a_field_that_nothing_uses_goes_with_its_argument():
    document, _ = again([function("refund", order=TEXT)], imported([REFUND]).rulebook.document)
    assert list(document["fields"]) == ["order"]


def test_where_the_tool_and_a_person_both_changed_a_type_the_persons_stays(edited):
    edited["fields"]["why"]["values"] = ["late"]
    document, notes = again([function("refund", order=TEXT, amount=AMOUNT, why=TEXT)], edited)
    assert document["fields"]["why"]["values"] == ["late"] and "was edited here" in notes


def test_a_change_that_would_break_a_rule_waits_and_is_reported_each_time(edited):
    changed = [function("refund", order=TEXT, amount=AMOUNT, why={"enum": ["broken"]})]
    document, notes = again(changed, again(changed, edited)[0])
    assert document == engine.build(edited).document and "that breaks rule late" in notes


def test_a_shared_field_changes_with_all_its_tools_or_is_split(edited):
    refund, track = function("refund", order=WHOLE, amount=AMOUNT, why=WHY), function("track", order=WHOLE)
    assert again([refund, track], edited)[0]["fields"]["order"]["type"] == "integer"
    document, _ = again([track], edited)
    assert (document["fields"]["order"]["type"], document["fields"]["track_order"]["type"]) == (
        "string",
        "integer",
    )
    assert document["actions"]["ACT_TRACK"]["params"] == ["track_order"]


def test_a_field_is_never_split_from_under_a_rule_that_tests_it(edited):
    edited["rules"].insert(0, {"id": "vip", "when": {"order": "A1"}, "action": "ACT_REFUSE"})
    document, notes = again([function("track", order=WHOLE)], edited)
    assert document == engine.build(edited).document and "other tools share its field" in notes


def test_a_new_tool_shares_a_field_that_a_person_has_tightened(edited):
    edited["fields"]["order"]["pattern"] = "A[0-9]+"
    assert again([function("cancel", order=TEXT)], edited)[0]["actions"]["ACT_CANCEL"]["params"] == ["order"]


def test_a_moved_operation_keeps_its_connection():
    base = imported(SHOP_API, connection="shop").rulebook.document
    document, notes = again(SHOP_API.replace("/refunds:", "/credits:"), base)
    assert document["actions"]["ACT_REFUND_ORDER"]["run"]["post"].startswith("/orders/{order_id}/credits")
    assert "its address has changed" in notes


def test_a_handwritten_agent_lends_its_context_and_keeps_its_state_to_itself():
    desk = engine.load(REFUND_DESK.rulebook).document
    document, notes = again(
        [function("voucher", customer_id=TEXT, order_id=TEXT, total={"type": "number"})], desk
    )
    assert document["actions"]["ACT_VOUCHER"]["params"] == ["customer_id", "order_id", "voucher_total"]
    assert "`customer_id` comes from context" in notes and "Rules on `total` do not see it" in notes


def test_a_starter_rule_goes_after_guards_and_before_a_catch_all_and_is_held_whatever_the_levels():
    base = {
        "levels": {"irreversible": {"effect": True}},
        "rules": [
            {"id": "R3", "when": {"banned": True}, "action": "ACT_REFUSE"},
            {"id": "hi", "when": {"intent": "greet"}, "action": "ACT_RETURN"},
            {"id": "R4", "action": "ACT_HANDOFF"},
        ],
    }
    rulebook = imported([TRACK], base).rulebook
    assert [rule.id for rule in rulebook.rules] == ["R3", "hi", "R5", "R4"]
    assert rulebook.decide({"intent": "track", "order": "A", "banned": False}).outcome == "hold"


@pytest.mark.parametrize(
    ("more", "message"),
    [({"params": ["a", "b"]}, "are both sent as `b`"), ({"params": ["a"]}, "`a` is sent under this name")],
)
def test_two_values_may_not_be_sent_under_one_name(more, message):
    fields = {"a": TEXT | {"from": "user", "argument": "b"}, "b": TEXT | {"from": "user"}}
    rules = [{"id": "R", "action": "A", "params": {"b": 1}}]
    with pytest.raises(engine.InvalidRulebook, match=message):
        engine.build({"fields": fields, "actions": {"A": {"level": "none", **more}}, "rules": rules})
