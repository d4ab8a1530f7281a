import pytest

from rules_app import engine
from tests.engine.books import DESK, book, problems

FAULTS = [
    ("timezone: Europe/London", "timezone: Europe/Londn", "timezone", "did you mean `Europe/London`?"),
    ("invariants:", "invariant:", "rulebook", "did you mean `invariants`?"),
    ("track: {}", "track: {aliases: [refund_order]}", "intent track, aliases", "already means"),
    ("connection: shop, get", "get", "lookup order", "needs both"),
    ('"A[0-9]{4}"', '"A[0-9"', "field order_id, pattern", "regular expression"),
    ("string, from: user, optional", "text, from: user, optional", "field note, type", "`text`"),
    ("subject: true", "subjet: true", "field customer_id", "did you mean `subject`?"),
    (
        "from: state, expr: order.total",
        "from: user, expr: order.total",
        "field total, expr",
        "only a `state`",
    ),
    ("order != null", "ordr != null", "field order_exists, expr", "did you mean `order`?"),
    ("none: {effect: false}", "none: {}", "level none", "`effect` is required"),
    ("level: irreversible", "level: irreversable", "action ACT_REFUND, level", "did you mean"),
    ("exclusive: [order_id]", "exclusive: [order]", "action ACT_REFUND, exclusive", "`order_id`?"),
    ("Refund {total}", "Refund {totl}", "action ACT_REFUND, say.confirm", "did you mean `total`?"),
    ("id: R2, when", "id: R2, wen", "rule R2", "did you mean `when`?"),
    ("order_exists: false}", "order_exist: false}", "rule R1", "did you mean `order_exists`?"),
    (
        "{gt: 500}}, action: ACT_REFUND, app",
        "'> 500'}, action: ACT_REFUND, app",
        "rule R4, when.total",
        "{gt: 500}",
    ),
    ("approval: true", "approval: 'true'", "rule R4, approval", "without quotes"),
    ("action: ACT_TRACK,", "action: ACT_TRAK,", "rule R3, action", "did you mean `ACT_TRACK`?"),
    (
        "paid}, action: ACT_REFUND}",
        "paid}, action: ACT_REFUND, params: {total: 1}}",
        "rule R5, params.total",
        "constant",
    ),
    ("id: R5, ", "id: R4, ", "rule R4, id", "another rule"),
    (
        "context: {customer_id: c1}}",
        "context: {custmer_id: c1}}",
        "scenario No order named, given.context",
        "mean",
    ),
    ("expect: {rule: null, reason: no_match}", "expect: {}", "scenario Shipped, expect", "expects nothing"),
]


@pytest.mark.parametrize(("old", "new", "place", "hint"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_a_fault_is_reported_once_with_its_place_and_a_hint(old, new, place, hint):
    (problem,) = problems(DESK.replace(old, new))
    assert problem.startswith(f"{place}: ")
    assert hint in problem


def test_every_problem_is_listed_at_once():
    faults = [fault for fault in FAULTS if not fault[2].startswith(("field total", "rule R4, id"))]
    text = DESK
    for old, new, _, _ in faults:
        text = text.replace(old, new)
    assert {problem.split(": ")[0] for problem in problems(text)} == {fault[2] for fault in faults}


@pytest.mark.parametrize(
    "cell",
    [
        [],
        {},
        [[1]],
        {"gt": None},
        {"gt": "1"},
        {"gtt": 1},
        {"gt": 1, "gte": 2},
        {"gt": 5, "lt": 1},
        {"not": []},
        {"not": 1, "gt": 0},
        {"not": {"not": 1}},
        [{"not": 1}],
        None,
        "5",
        True,
    ],
    ids=str,
)
@pytest.mark.parametrize("disabled", [False, True])
def test_a_malformed_cell_refuses_the_rulebook_and_is_never_skipped(cell, disabled):
    rule = {"id": "guard", "when": {"n": cell}, "action": "ACT_REFUSE", "disabled": disabled}
    (problem,) = problems({"fields": {"n": {"type": "number", "from": "user"}}, "rules": [rule]})
    assert problem.startswith("rule guard, when.n: ")


def test_a_rule_without_an_id_is_named_by_its_number_and_still_checked():
    with pytest.raises(engine.InvalidRulebook) as refusal:
        book("rules: [{id: A, action: PAY}, {action: PAY, when: {n: {gt: 2, lt: 1}}}]")
    assert [problem.place for problem in refusal.value.problems] == [
        ("rules", "#2"),
        ("rules", "#2", "when", "n"),
    ]


def test_an_unknown_time_zone_is_reported_even_when_a_scenario_gives_a_time():
    (problem,) = problems("""
    timezone: Mars
    rules: []
    scenarios: [{given: {now: "2026-01-01 10:00"}, expect: {rule: null}}]
    """)
    assert problem.startswith("timezone: ")


@pytest.mark.parametrize("document", ["", "[]", "name: x", "rules: {}", "rules: [5]", "format: 2\nrules: []"])
def test_what_is_not_a_rulebook_is_refused(document):
    assert len(problems(document)) == 1


def test_only_the_few_required_keys_are_needed():
    rulebook = book("""
    fields: {n: {type: integer, from: state}}
    levels: {safe: {effect: false}}
    actions: {LOOK: {level: safe}}
    rules: [{id: 1, when: {n: 1}, action: LOOK}]
    """)
    assert rulebook.decide({"n": 1}).outcome == "execute"
