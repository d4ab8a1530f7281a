from copy import deepcopy

import pytest

from rules_app import engine
from rules_app.formats.tools import Need, needs_for
from tests.formats.tools.definitions import TEXT, WHOLE, function, imported, read, record

PAY = function("pay", parts={"items": record(card_id=TEXT, amount=WHOLE, memo=TEXT, kind={"enum": ["a"]})})
EMPTY = {"fields": {}, "actions": {}}


def needs(definition, document=EMPTY):
    return {slot.label: need for slot, (_, need) in needs_for(read([definition]).tools[0], document).items()}


def slot_named(label):
    return next(slot for slot in needs_for(read([PAY]).tools[0], EMPTY) if slot.label == label)


@pytest.mark.parametrize(
    ("name", "schema", "need"),
    [
        ("messageId", TEXT, ("shown", "plain")),
        ("reason_code", TEXT | {"description": "Why it is returned"}, ("shown", "plain")),
        ("internal_note", TEXT, ("none", "plain")),
        ("issue", TEXT | {"description": "A short summary of the problem"}, ("none", "plain")),
        ("idempotency_key", TEXT, ("none", "plain")),
        ("pageSize", WHOLE, ("none", "plain")),
        ("credit_limit", WHOLE, ("shown", "plain")),
        ("amount", WHOLE | {"description": "In dollars, not in cents"}, ("derived", "plain")),
        ("amount", WHOLE | {"description": "The amount in US cents"}, ("derived", "cents")),
        ("priceMinor", WHOLE, ("derived", "cents")),
        ("adults", WHOLE, ("derived", "count")),
        ("days", WHOLE, ("shown", "plain")),
    ],
)
def test_evidence_is_proposed_by_an_arguments_name_and_description(name, schema, need):
    assert needs(function("t", **{name: schema})) == {name: need}


def test_each_part_has_its_own_evidence_and_a_choice_outlasts_a_change_of_type():
    chosen = {slot_named("parts[].amount"): Need("user", "cents"), slot_named("parts[].kind"): Need("shown")}
    document = imported([PAY], needs=chosen).rulebook.document
    expected = {
        "parts[].card_id": Need("shown"),
        "parts[].amount": Need("user", "cents"),
        "parts[].memo": Need("none"),
        "parts[].kind": Need("shown"),
    }
    assert needs(PAY, document) == expected
    wider = deepcopy(PAY)
    wider["function"]["parameters"]["properties"]["parts"]["items"]["properties"]["tip"] = WHOLE
    assert needs(wider, imported([wider], document).rulebook.document) == expected | {
        "parts[].tip": Need("derived")
    }


def test_amounts_in_different_units_never_share_a_field():
    tools = [function("a", amount=WHOLE), function("b", amount=WHOLE | {"description": "In cents"})]
    fields = imported(tools).rulebook.catalog.user_fields.values()
    assert [(field.argument, field.unit) for field in fields if field.argument] == [
        ("amount", "plain"),
        ("amount", "cents"),
    ]


@pytest.mark.parametrize(
    ("chosen", "loosens"), [(Need("none"), True), (Need("user"), False), (Need("derived", "cents"), True)]
)
def test_the_diff_says_when_a_part_needs_less_evidence(chosen, loosens):
    after = imported([PAY], needs={slot_named("parts[].amount"): chosen}).rulebook
    (change,) = engine.diff(imported([PAY]).rulebook, after).changes
    assert "item.amount" in change.message and change.loosens is loosens
