from decimal import Decimal
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules_app import engine
from rules_app.examples import ORDER_ASSISTANT, REFUND_DESK, RETAIL
from tests.effort import cases
from tests.engine.tables import tables
from tests.formats.dmn.models import read, refusal, result, write_dmn

TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x00"), max_size=8)
NAMES = st.sampled_from(
    ["a", "a.b", "a.b.c", "a_b", "a b", "a  b", "in", "2fa", "x-y", "价格", "action", "½"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from([Decimal("-0.50"), Decimal("1e-9")]) | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)
DESK = {
    "intents": {"refund": {"examples": ["money back"]}},
    "fields": {
        "total": {"type": "integer", "from": "user", "ask": "How much?"},
        "tier": {"type": "enum", "values": ["gold", "basic"], "from": "context", "optional": True},
    },
    "actions": {"ACT_REFUND": {"level": "irreversible", "params": ["total"]}},
    "rules": [
        {
            "id": "big",
            "name": "Large",
            "when": {"total": {"gt": 500}},
            "action": "ACT_REFUND",
            "approval": True,
        },
        {"id": "off", "action": "ACT_HANDOFF", "disabled": True},
        {"id": "rest", "when": {"intent": "refund", "tier": {"not": ["basic"]}}, "action": "ACT_REFUND"},
    ],
}


def edited(*changes):
    text = write_dmn(engine.build(DESK)).decode()
    for old, new in changes:
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text


def with_table(change):
    root = ElementTree.fromstring(edited())
    change(root.find(".//{*}decisionTable"))
    return read(ElementTree.tostring(root))


@pytest.mark.parametrize("example", [REFUND_DESK, ORDER_ASSISTANT, RETAIL], ids=["desk", "orders", "retail"])
def test_an_example_comes_back_with_the_same_digest(example):
    rulebook = engine.load(example.rulebook)
    assert read(write_dmn(rulebook)).digest == rulebook.digest


@cases(150)
@given(tables())
def test_any_table_comes_back_equivalent(document):
    rulebook = engine.build(document)
    again = read(write_dmn(rulebook))
    assert engine.diff(rulebook, again).equivalent
    assert [rule.id for rule in again.rules] == [rule.id for rule in rulebook.rules]


@cases(150)
@given(
    st.lists(
        st.fixed_dictionaries(
            {
                "name": TEXT,
                "when": st.dictionaries(NAMES, TEXT, max_size=4),
                "params": st.dictionaries(NAMES, VALUES, max_size=3),
                "action": st.sampled_from(["ACT_RETURN", "ACT_RETURN", "ACT_REFUSE"]),
            }
        ),
        max_size=3,
    ),
    TEXT,
)
def test_any_names_texts_and_parameters_come_back_exactly(rules, name):
    rulebook = engine.build(
        {"name": name, "rules": [{"id": f"R{n}", **rule} for n, rule in enumerate(rules)]}
    )
    assert read(write_dmn(rulebook)).digest == rulebook.digest


def test_the_table_means_the_same_to_a_tool_that_ignores_the_extension():
    root = ElementTree.fromstring(edited())
    root.remove(root.find("{*}extensionElements"))
    assert root.find(".//{*}decisionTable").get("hitPolicy") == "FIRST"
    alone = read(ElementTree.tostring(root))
    assert result(alone, {"total": 501}) == {"action": "ACT_REFUND", "approval": True}
    assert result(alone, {"intent": "refund", "total": 1, "tier": "gold"})["approval"] is False
    assert result(alone, {"intent": "refund", "total": 1, "tier": None}) is None


def test_edited_cells_outputs_and_names_win_over_the_extension():
    changes = ("&gt; 500", "&gt;= 100"), ("<text>true<", "<text>false<"), (">Large<", ">Over 100<")
    document = read(edited(*changes)).document
    assert document["rules"][0] == {
        "id": "big",
        "name": "Over 100",
        "when": {"total": {"gte": 100}},
        "action": "ACT_REFUND",
    }
    assert document["fields"]["total"] == DESK["fields"]["total"]


def test_edited_input_values_change_the_enum_and_the_intents():
    more = ('"gold", "basic", null', '"gold", "basic", "new", null')
    intent = ('<inputValues>\n          <text>"refund"', '<inputValues><text>"refund", "track"')
    document = read(edited(more, intent)).document
    assert document["fields"]["tier"]["values"] == ["gold", "basic", "new"]
    assert document["intents"] == DESK["intents"] | {"track": {}}


def test_a_null_typed_into_a_cell_makes_its_field_optional():
    assert read(edited(("&gt; 500", "&gt; 500, null"))).decide({"total": None}).rule == "big"


def test_rows_may_be_moved_deleted_and_copied():
    def move_and_copy(table):
        first, second = table.findall("{*}rule")
        table.remove(first)
        table.append(ElementTree.fromstring(ElementTree.tostring(second).replace(b"rule_2", b"new")))
        table.append(first)

    assert [rule.id for rule in with_table(move_and_copy).rules] == ["rest", "R2", "big", "off"]
    assert [rule.id for rule in with_table(lambda t: t.remove(t.find("{*}rule"))).rules] == ["off", "rest"]


def test_a_deleted_column_takes_its_cells_and_leaves_its_field():
    def delete_tier(table):
        table.remove(table.findall("{*}input")[2])
        for rule in table.findall("{*}rule"):
            rule.remove(rule.findall("{*}inputEntry")[2])

    document = with_table(delete_tier).document
    assert document["rules"][2]["when"] == {"intent": "refund"}
    assert document["fields"]["tier"] == DESK["fields"]["tier"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (('"has_actions": true', '"has_actions": tr'), "extension element is damaged"),
        (('name="action"', 'name="verb"'), "the output `action` is gone"),
        (('hitPolicy="FIRST"', 'hitPolicy="UNIQUE"'), "rules 1 and 2: both match"),
        (('not("basic", null)', '"glod"'), "did you mean `gold`?"),
    ],
)
def test_an_edit_that_cannot_stand_is_refused(change, message):
    assert message in refusal(edited(change))
