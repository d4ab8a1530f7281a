import pytest

from rules_app import engine
from tests.engine.analysis.books import example, findings

FIELDS = {
    "tier": {"label": "Membership", "type": "enum", "values": ["regular", "gold"], "from": "context"},
    "cabin": {"type": "enum", "values": ["economy", "business"], "from": "context"},
    "hours": {"type": "number", "from": "context"},
}
BAGS = [{"when": {"tier": "gold", "cabin": "business"}, "value": 4}, {"when": {"tier": "gold"}, "value": 3}]
REFUSE = {"action": "ACT_REFUSE"}


def book(tables, *rules, fields=None, pay=None, **more):
    return engine.build(
        {
            "fields": FIELDS | (fields or {}),
            "tables": tables,
            "actions": {"ACT_PAY": {"level": "reversible", **(pay or {})}},
            "rules": [{"id": f"R{n}", "action": "ACT_PAY", **rule} for n, rule in enumerate(rules, 1)],
            **more,
        }
    )


def bags(*rows, **more):
    return {"bags": {"label": "Free bags", "type": "integer", "rows": list(rows), **more}}


def window(hours):
    return {"window": {"type": "integer", "value": hours}}


def flag(expr):
    return {"in_time": {"type": "boolean", "from": "state", "expr": expr}}


def test_a_dead_row_and_a_gap_name_their_table():
    rulebook = book(bags(*reversed(BAGS)), {"when": {"bags": 3}})
    (dead,), (gap,) = findings(rulebook, "dead_row"), findings(rulebook, "table_gap")
    assert (dead.table, dead.rows, dead.blocks, dead.rules) == ("bags", ["V2", "V1"], True, [])
    assert (gap.table, gap.when, gap.case[0].text) == ("bags", {"tier": "regular"}, "Membership is regular")


def test_a_rule_that_its_table_contradicts_is_dead():
    rulebook = book(
        bags(*BAGS, {"value": 1}), {"when": {"bags": 4, "tier": "regular"}}, {"when": {"bags": 9}}
    )
    assert [finding.message for finding in findings(rulebook, "dead_rule")] == [
        "R1 can never fire: by the rows of “Free bags”, it never happens that Membership is regular and "
        "Free bags is 4.",
        "R2 can never fire: no value that its table gives fits “Free bags is 9”.",
    ]


def test_a_proof_names_the_expressions_that_it_rests_on_even_through_a_table():
    invariants = [
        {"name": "I", "when": {"bags": 1}, "never": ["ACT_PAY"]},
        {"name": "J", "never": ["ACT_HANDOFF"]},
    ]
    tables = bags({"when": {"in_time": True}, "value": 2}, {"value": 1})
    rulebook = book(tables, {"when": {"in_time": True}}, fields=flag("hours < 24"), invariants=invariants)
    data = engine.analyze(rulebook).to_data()
    assert (data["proved"], data["rests_on"]) == (["I", "J"], {"I": ["in_time"]})


def test_a_table_with_too_many_parts_proves_no_less_safely_and_its_change_may_loosen():
    fields = {f"f{n}": {"type": "boolean", "from": "context"} for n in range(30)}

    def version(points):
        rows = [{"when": {name: True}, "value": points} for name in fields]
        invariants = [{"name": "I", "when": {"f0": False}, "never": ["ACT_PAY"]}]
        return book(
            bags(*rows, combine="sum"), {"when": {"bags": {"gte": 30}}}, fields=fields, invariants=invariants
        )

    analysis = engine.analyze(version(1), budget=200_000)
    assert [(one.severity, one.subject) for one in analysis.findings if one.kind == "undecided"] == [
        ("error", "I"),
        ("warning", "bags"),
    ]
    assert engine.diff(version(1), version(2), budget=200_000).loosens


def test_an_unused_table_and_a_mistyped_cell_of_a_row_are_found():
    rulebook = book(bags({"when": {"hours": [{"gt": 1}, {"lt": 5}]}, "value": 1}), {})
    assert [(one.table, one.rows) for one in findings(rulebook, "mistyped_test")] == [("bags", ["V1"])]
    assert [one.message for one in findings(rulebook, "unused_field") if one.table] == [
        "The table “Free bags” is never used."
    ]


def test_a_changed_allowance_is_one_line_and_loosens_only_where_a_rule_does():
    def version(value, least):
        return book(
            bags(BAGS[0], BAGS[1] | {"value": value}, {"value": 1}), {"when": {"bags": {"gte": least}}}
        )

    (harmless,) = engine.diff(version(3, 2), version(4, 2)).changes
    assert harmless.message == "“Free bags” was 3 and is now 4 when Membership is gold and Cabin is economy."
    assert (harmless.loosens, harmless.before, harmless.after) == (False, {"value": 3}, {"value": 4})
    assert [
        (one.kind, one.loosens, one.when) for one in engine.diff(version(3, 4), version(4, 4)).changes
    ] == [(kind, True, {"tier": "gold", "cabin": "economy"}) for kind in ("table", "behaviour")]
    assert not engine.diff(version(4, 4), version(3, 4)).loosens


@pytest.mark.parametrize(
    ("rules", "more", "longer", "shorter"),
    [
        ([{"when": {"in_time": True}}], {"fields": flag("hours <= window")}, True, False),
        ([{"when": {"in_time": True}, **REFUSE}, {}], {"fields": flag("hours <= window")}, False, True),
        (
            [{"when": {"in_time": False}, "approval": True}, {}],
            {"fields": flag("hours < window * 2")},
            True,
            False,
        ),
        ([{"when": {"in_time": True}}], {"fields": flag("hours == window")}, True, True),
        ([{"when": {"in_time": True}}], {"fields": flag("hours < math.least(window, 99)")}, True, False),
        *(
            ([{"when": {"in_time": True}}], {"fields": flag(expr)}, True, True)
            for expr in (
                "math.least([30, 50].filter(h, h > window)) > hours",
                "math.greatest([30].filter(h, h < window)) < hours",
            )
        ),
        ([{"when": {"in_time": True}, **REFUSE}], {"fields": flag("hours == window")}, False, False),
        ([{"when": {"bags": 2}}], {"fields": flag("hours <= window"), "through": True}, True, False),
        ([{}], {"pay": {"prechecks": [{"expr": "hours <= window", "message": "No."}]}}, True, False),
        ([{}], {"pay": {"params": ["window"]}}, True, True),
        ([{"params": {"content": "Within {window} hours."}, **REFUSE}], {}, False, False),
    ],
)
def test_a_constant_is_followed_through_what_reads_it(rules, more, longer, shorter):
    more = dict(more)
    table = bags({"when": {"in_time": True}, "value": 2}, {"value": 1}) if more.pop("through", False) else {}
    short, long = (book(window(hours) | table, *rules, **more) for hours in (24, 48))
    diffs = engine.diff(short, long), engine.diff(long, short)
    assert [(diff.equivalent, diff.loosens) for diff in diffs] == [(False, longer), (False, shorter)]


def test_a_listing_table_that_an_action_is_sent_is_compared_by_its_lists():
    old, new = (book(bags(*rows, combine="list"), {}, pay={"params": ["bags"]}) for rows in (BAGS, BAGS[1:]))
    (change,) = engine.diff(old, new).changes
    assert (change.before, change.after, change.loosens) == ({"value": [4, 3]}, {"value": [3]}, True)


def test_a_field_that_becomes_a_table_or_the_reverse_may_loosen():
    rule = {"when": {"bags": {"gte": 4}}}
    field = book({}, rule, fields={"bags": {"type": "integer", "from": "state", "expr": "int(hours)"}})
    table = book(bags(*BAGS), rule)
    for pair in ((field, table), (table, field)):
        assert [(one.subject, one.loosens) for one in engine.diff(*pair).changes] == [("field bags", True)]


def test_a_renamed_table_or_column_is_compared_with_its_former_self():
    old = book(bags(*BAGS), {"when": {"bags": 4}})
    renamed = {"allowance": bags(*BAGS, formerly=["bags"])["bags"]}
    assert engine.diff(old, book(renamed, {"when": {"allowance": 4}})).equivalent
    renamed["allowance"]["rows"] = [BAGS[1] | {"value": 4}]
    assert engine.diff(old, book(renamed, {"when": {"allowance": 4}})).changes[0].subject == "table allowance"
    document = engine.rename(old.document, "fields", "cabin", "seat")
    document["fields"]["seat"] = document["fields"].pop("cabin") | {"formerly": ["cabin"]}
    assert [change.subject for change in engine.diff(old, engine.build(document)).changes] == ["field seat"]


def test_labels_samples_citations_and_the_order_of_rows_that_never_meet_change_nothing():
    document = example("airline")
    table = document["tables"]["free_bags_each"]
    table["rows"].reverse()
    table |= {"label": "Bags", "cites": []}
    document["fields"]["membership"]["label"] = "Tier"
    document["lookups"]["user"]["sample"] = {"membership": "gold"}
    document["policy"][0]["text"] = "Be kind."
    assert engine.diff(engine.build(example("airline")), engine.build(document)).changes == []


def test_a_rule_that_a_table_rules_out_cannot_win_whatever_is_missing():
    rulebook = book(
        bags(*BAGS, {"value": 1}), {"when": {"bags": 1}}, {"when": {"bags": 4}}, {"when": {"bags": 3}}, {}
    )
    facts = rulebook.evaluate(engine.Situation(facts={"tier": "gold"})).facts
    assert [rule.id for rule in engine.possible_winners(rulebook, facts)] == ["R2", "R3"]


def test_a_column_that_is_null_when_left_out_gives_no_false_example():
    fields = {"code": {"type": "boolean", "from": "context", "optional": True}}
    rule = {"when": {"code": None, "hours": 1}, "fallback": "ACT_HANDOFF"}
    other = {"when": {"code": True, "hours": 1}, "action": "ACT_REFUSE"}
    invariants = [{"name": "I", "when": {"bags": 2}, "never": ["ACT_HANDOFF"]}]
    tables = bags({"when": {"code": True}, "value": 2}, {"value": 1})
    assert engine.analyze(book(tables, rule, other, fields=fields, invariants=invariants)).proved == ["I"]
