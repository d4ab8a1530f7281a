import pytest

from rules_app import engine
from tests.engine.analysis.books import example, rule_named, simulate, table


def of_behaviour(old, new):
    return [change for change in engine.diff(old, new).changes if change.kind == "behaviour"]


def test_a_raised_threshold_is_one_loosening_in_plain_words():
    old, document = engine.build(example("refund_desk")), example("refund_desk")
    rule_named(document, "Large refund")["when"]["total"] = {"gt": 800}
    new = engine.build(document)

    (change,) = engine.diff(old, new).changes
    assert "“Refund an order” no longer needs approval" in change.message
    assert (change.loosens, change.rules, change.when["total"]) == (
        True,
        ["R4", "R5"],
        {"gt": 500, "lte": 800},
    )
    assert [simulate(side, change.example).requires for side in (old, new)] == [
        ["confirmation", "approval"],
        ["confirmation"],
    ]
    assert not engine.diff(new, old).loosens


def test_reordering_splitting_renaming_and_dropping_dead_rules_is_equivalent():
    old = table(({"n": {"lt": 5}}, "ACT_A"), ({"n": {"gte": 5}}, "ACT_B"), ({"other": True}, "ACT_C"))
    new = table(
        ({"n": {"gt": 9}}, "ACT_B", {"id": "X", "name": "Large"}), ({"n": {"lt": 5}}, "ACT_A"), ({}, "ACT_B")
    )
    assert engine.diff(old, new).equivalent


def test_changes_that_loosen_come_first():
    old = table(({"n": 1}, "ACT_A"), ({"n": 2}, "ACT_REFUSE"))
    new = table(({"n": 1}, "ACT_REFUSE"), ({"n": 2}, "ACT_A"))
    assert [(c.when, c.loosens) for c in engine.diff(old, new).changes] == [
        ({"n": 2}, True),
        ({"n": 1}, False),
    ]


def test_one_change_spans_the_rules_that_make_it():
    old, new = (
        table(*[({"n": {"gte": n, "lt": n + 1}}, action) for n in range(3)]) for action in ("ACT_A", "ACT_B")
    )
    (change,) = engine.diff(old, new).changes
    assert (change.when, change.rules) == ({"n": {"gte": 0, "lt": 3}}, ["R1", "R2", "R3"])


@pytest.mark.parametrize(("before", "after", "same"), [(1, 1.0, True), (1, True, False), ([1], [2], False)])
def test_constants_compare_by_value(before, after, same):
    old, new = (table(({}, "ACT_RETURN", {"params": {"x": value}})) for value in (before, after))
    assert engine.diff(old, new).equivalent == same


@pytest.mark.parametrize("clarify", [False, True])
def test_a_message_that_repeats_the_fallback_changes_nothing_unless_the_fallback_clarifies(clarify):
    fallback = {"content": "Pardon?", "clarify": clarify}
    repeating = table(({"a": 1}, "ACT_SEND_MESSAGE", {"params": {"content": "Pardon?"}}), fallback=fallback)
    assert engine.diff(table(fallback=fallback), repeating).equivalent != clarify


def test_a_changed_rule_fallback_is_shown_on_partial_data():
    old, new = (table(({"a": 1}, "ACT_A", {"fallback": name})) for name in ("ACT_REFUSE", "ACT_HANDOFF"))
    (change,) = engine.diff(old, new).changes
    assert (change.kind, change.before["action"], change.after["action"]) == (
        "fallback",
        "ACT_REFUSE",
        "ACT_HANDOFF",
    )
    assert new.decide(change.example).action == "ACT_HANDOFF"


def test_splitting_a_rule_is_equivalent_only_if_its_fallback_is_kept():
    keys = {"fallback": "ACT_HANDOFF"}
    old = table(({"a": [1, 2]}, "ACT_A", keys))
    assert engine.diff(old, table(({"a": 1}, "ACT_A", keys), ({"a": 2}, "ACT_A", keys))).equivalent
    assert not engine.diff(old, table(({"a": 1}, "ACT_A", {"id": "X"}), ({"a": 2}, "ACT_A"))).equivalent


def test_integers_are_compared_with_numbers():
    old = table(({"n": {"lte": 5}}, "ACT_REFUSE"), ({}, "ACT_A"), fields={"n": {"type": "integer"}})
    (change,) = of_behaviour(old, table(({"n": {"lt": 7}}, "ACT_REFUSE"), ({}, "ACT_A")))
    assert change.example == {"n": 6}


def test_an_enum_is_compared_with_open_text_and_a_newly_accepted_value_that_acts_loosens():
    old = table(({"s": "b"}, "ACT_A"), fields={"s": {"type": "enum", "values": ["a", "b"]}})
    (change,) = of_behaviour(old, table(({"s": {"not": ["a"]}}, "ACT_A")))
    assert (change.when, change.before["outcome"], change.loosens) == (
        {"s": {"not": ["a", "b"]}},
        "error",
        True,
    )


def test_dates_are_compared_with_text():
    old = table(
        ({"day": {"gte": "2026-01-01", "lte": "2026-01-02"}}, "ACT_A"), fields={"day": {"type": "date"}}
    )
    (change,) = of_behaviour(old, table(({"day": ["2026-01-01", "soon"]}, "ACT_A")))
    assert change.when == {"day": "2026-01-02"}


def test_a_column_with_no_value_in_common_is_undecided():
    diff = engine.diff(table(({"x": 1}, "ACT_A")), table(({"x": "one"}, "ACT_A")))
    assert (diff.undecided, [change.subject for change in diff.changes]) == (True, ["field x"])


def test_each_side_gets_an_example_with_only_its_own_fields():
    flag = {"type": "boolean"}
    old = table(({"a": True}, "ACT_A"), fields={"a": flag})
    new = table(({"a": True, "b": True}, "ACT_A"), fields={"a": flag, "b": flag})
    (change,) = engine.diff(old, new).changes
    assert (old.decide(change.example_before).action, new.decide(change.example_after).action) == (
        "ACT_A",
        None,
    )


def test_a_long_list_of_changes_is_cut_but_keeps_the_loosening():
    old = table(*[({"n": n}, "ACT_RETURN", {"params": {"x": n}}) for n in range(300)])
    diff = engine.diff(old, table(({"n": 299}, "ACT_A")))
    assert (diff.truncated, diff.changes[0].loosens) == (True, True)


def test_a_placeholder_equals_its_value_only_where_the_field_has_that_value():
    def saying(content, statuses):
        return table(({"status": statuses}, "ACT_REFUSE", {"params": {"content": content}}))

    assert engine.diff(saying("It is {status}.", "paid"), saying("It is paid.", "paid")).equivalent
    both = ["paid", "lost"]
    (change,) = engine.diff(saying("It is {status}.", both), saying("It is paid.", both)).changes
    assert change.example == {"status": "lost"}
