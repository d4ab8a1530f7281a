from itertools import permutations

import pytest

from rules_app import engine


def test_edits_to_different_keys_both_survive_and_one_key_clashes():
    base = {"a": 1, "b": 1, "c": 1, "d": 1}
    mine, theirs = base | {"a": 2, "c": 2}, {"a": 1, "b": 3, "c": 3}
    merged = engine.merge(base, mine, theirs)
    assert merged.value == {"a": 2, "b": 3, "c": 2}
    (clash,) = merged.open
    assert (clash.path, clash.base, clash.mine, clash.theirs) == (("c",), 1, 2, 3)
    chosen = engine.merge(base, mine, theirs, {clash.id: "theirs"})
    assert (chosen.value["c"], chosen.open, chosen.clashes) == (3, [], [clash])


def test_a_choice_does_not_hold_once_the_other_side_has_changed_again():
    (clash,) = engine.merge(1, 2, 3).open
    assert engine.merge(1, 2, 4, {clash.id: "mine"}).open


def test_true_is_not_one():
    assert engine.merge({"a": 1}, {"a": 1}, {"a": True}).value["a"] is True


def test_a_cell_is_one_value_and_emptying_the_last_cell_spares_a_new_one():
    base = {"id": "R1", "when": {"total": {"gt": 5}}}
    ranges = [base | {"when": {"total": cell}} for cell in ({"gt": 5, "lt": 9}, {"gt": 10})]
    assert [one.path for one in engine.merge_entry("rules", base, *ranges).open] == [
        ("rules", "when", "total")
    ]
    merged = engine.merge_entry("rules", base, {"id": "R1"}, base | {"when": base["when"] | {"vip": True}})
    assert (merged.value, merged.open) == ({"id": "R1", "when": {"vip": True}}, [])


def test_prechecks_merge_one_by_one():
    def action(*checks):
        return {"prechecks": [{"expr": expr, "message": message} for expr, message in checks]}

    base = action(("a", "A"), ("b", "B"))
    mine, theirs = action(("a2", "A"), ("b", "B"), ("c", "C")), action(("a", "A2"), ("d", "D"), ("e", "E"))
    merged = engine.merge_entry("actions", base, mine, theirs)
    assert (merged.value, merged.open) == (action(("a2", "A2"), ("d", "D"), ("e", "E"), ("c", "C")), [])
    (clash,) = engine.merge_entry("actions", base, mine, action(("a3", "A"), ("b", "B"))).open
    assert (clash.mine, clash.theirs) == ("a2", "a3")


@pytest.mark.parametrize("size", range(5))
def test_a_list_that_one_side_left_alone_is_the_other_sides(size):
    base = ["a", "b", "c"]
    for side in map(list, permutations("abcxy", size)):
        for mine, theirs in ((side, base), (base, side)):
            assert engine.merge(base, mine, theirs, listed=lambda path: True).value == side
