from decimal import Decimal

import pytest

from rules_app import engine

BAGS = [
    {"when": {"member": "gold", "cabin": "business"}, "value": 4},
    {"when": {"member": "gold"}, "value": 3},
    {"when": {"cabin": "business"}, "value": 3},
]


def book(**table):
    return {
        "fields": {
            "member": {"type": "enum", "values": ["plain", "gold"], "from": "context"},
            "cabin": {"type": "enum", "values": ["economy", "business"], "from": "user"},
        },
        "tables": {"bags": {"type": "integer", "rows": BAGS} | table},
        "actions": {"CHECK_IN": {"level": "none", "params": ["bags"]}},
        "rules": [{"id": "R1", "action": "CHECK_IN"}],
    }


def decide(document, **facts):
    return engine.build(document).decide(facts, trace=True)


@pytest.mark.parametrize(
    ("combine", "value"),
    [("first", 4), ("sum", 10), ("count", 3), ("list", [4, 3, 3]), ("least", 3), ("greatest", 4)],
)
def test_the_values_of_matching_rows_are_combined(combine, value):
    decision = decide(book(combine=combine), member="gold", cabin="business")
    assert decision.params == {"bags": value}
    assert decision.trace["tables"] == {"bags": ["V1"] if combine == "first" else ["V1", "V2", "V3"]}


@pytest.mark.parametrize(
    ("table", "params"),
    [
        ({"combine": "sum"}, {"bags": 0}),
        ({"combine": "count"}, {"bags": 0}),
        ({"combine": "list"}, {"bags": []}),
        ({"combine": "sum", "optional": True}, {}),
        ({"optional": True}, {}),
    ],
)
def test_with_no_matching_row_a_table_is_empty_or_null(table, params):
    decision = decide(book(**table), member="plain", cabin="economy")
    assert (decision.outcome, decision.params) == ("execute", params)


@pytest.mark.parametrize("combine", ["first", "least", "greatest"])
def test_a_table_that_needs_a_row_and_has_none_stops_the_rule(combine):
    decision = decide(book(combine=combine), member="plain", cabin="economy")
    assert (decision.outcome, decision.reason) == ("reply", "state_unavailable")
    assert decision.trace["no_value"]["bags"] == "bags: no row of its table matches"


def test_a_missing_column_is_asked_for_only_if_it_could_change_the_value():
    assert decide(book(), member="gold").missing == ["cabin"]
    assert decide(book(combine="least"), member="gold").params == {"bags": 3}
    assert decide(book(rows=BAGS[1:]), cabin="business").params == {"bags": 3}
    assert decide(book(rows=BAGS[1:], combine="sum"), cabin="business").missing == ["member"]


def test_a_constant_is_read_by_expressions_and_by_other_tables():
    document = book()
    document["fields"]["due"] = {"type": "number", "from": "state", "expr": "fee * bags"}
    document["tables"]["fee"] = {"type": "number", "value": Decimal("0.10")}
    document["tables"]["size"] = {
        "type": "string",
        "rows": [{"when": {"due": {"lte": 0.3}}, "value": "small"}],
    }
    document["actions"]["CHECK_IN"]["params"] = ["due", "size"]
    assert decide(document, member="gold", cabin="economy").params == {"due": Decimal("0.3"), "size": "small"}


def test_a_table_tests_a_field_of_a_lookup():
    document = book() | {"lookups": {"user": {"connection": "shop", "get": "/me"}}}
    document["fields"]["member"] |= {"from": "state", "expr": "user.tier"}
    world = engine.World(fetch=lambda calls: [{"tier": "gold"}])
    evaluation = engine.build(document).evaluate(engine.Situation(entities={"cabin": "economy"}), world)
    assert evaluation.decision.params == {"bags": 3}


def test_a_row_that_is_ruled_out_makes_no_lookup():
    rows = [{"when": {"cabin": "business", "member": "gold"}, "value": 4}, {"value": 1}]
    document = book(rows=rows) | {"lookups": {"user": {"connection": "shop", "get": "/me"}}}
    document["fields"]["member"] |= {"from": "state", "expr": "user.tier"}
    world = engine.World(fetch=pytest.fail)
    evaluation = engine.build(document).evaluate(engine.Situation(entities={"cabin": "economy"}), world)
    assert evaluation.decision.params == {"bags": 1}


def test_neither_a_model_nor_the_context_sets_the_field_of_a_table():
    situation = engine.Situation(
        entities={"cabin": "economy", "bags": 9}, context={"member": "gold", "bags": 9}
    )
    assert engine.build(book()).evaluate(situation).decision.params == {"bags": 3}


def test_a_written_rulebook_loads_as_the_same_one():
    rulebook = engine.build(book(rows=[{"id": "V2", "value": None}, *BAGS], optional=True))
    assert [row["id"] for row in rulebook.document["tables"]["bags"]["rows"]] == ["V2", "V1", "V3", "V4"]
    assert "bags" not in rulebook.document["fields"]
    assert engine.build(engine.parse_yaml(engine.dump_yaml(rulebook.document))).digest == rulebook.digest


def test_a_bare_table_infers_the_fields_that_a_value_table_tests():
    document = {
        "tables": book()["tables"],
        "rules": [{"id": "R1", "when": {"bags": 4}, "action": "ACT_REFUSE"}],
    }
    assert decide(document, member="gold", cabin="business").rule == "R1"


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ({"rows": [{"when": {"membr": "gold"}, "value": 1}]}, "did you mean `member`"),
        ({"rows": [{"value": 1.5}]}, "expected a whole number"),
        ({"rows": [{"value": None}]}, "expected a number, not `null`"),
        ({"rows": [{"when": {}}]}, "the key `value` is required"),
        ({"rows": [{"id": "A", "value": 1}, {"id": "A", "value": 2}]}, "another row has the id `A`"),
        ({"rows": [{"when": {"bags": 1}, "value": 1}]}, "it depends on itself"),
        ({"value": 2}, "either one `value` or `rows`"),
        ({"type": "string", "combine": "sum", "rows": []}, "`sum` needs the type"),
        ({"type": "enum", "rows": []}, "an enum needs its `values`"),
    ],
)
def test_a_fault_in_a_table_is_named(table, problem):
    with pytest.raises(engine.InvalidRulebook, match=f"table bags.*{problem}"):
        engine.build(book(**table))


def test_a_table_cannot_share_the_name_of_a_field():
    document = book()
    document["tables"]["cabin"] = {"type": "string", "value": "economy"}
    with pytest.raises(engine.InvalidRulebook, match="`cabin` is already in use"):
        engine.build(document)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("order_total", "Order total"),
        ("ACT_SEND_MESSAGE", "Send message"),
        ("orderId", "Order id"),
        ("Applicant Age", "Applicant Age"),
        ("VIP", "VIP"),
        ("订单", "订单"),
    ],
)
def test_a_name_with_no_label_is_shown_as_words(name, words):
    assert engine.readable(name) == words
