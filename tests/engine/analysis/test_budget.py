import pytest

from rules_app import engine
from tests.engine.analysis.books import dense, pigeonholes, table


@pytest.mark.slow
def test_a_dense_table_of_sixty_booleans_ends_within_its_budget_and_admits_what_is_open():
    analysis = engine.analyze(table(*dense(800, 60, 4)))
    assert any(finding.kind == "undecided" for finding in analysis.findings)
    assert len(analysis.findings) < 1000


def test_a_hard_invariant_blocks_as_undecided_and_starves_no_other_question():
    rules = [({"vip": True}, "ACT_REFUSE"), ({"vip": True}, "ACT_B"), *pigeonholes(9), ({}, "ACT_A")]
    invariants = [{"name": "Hard", "never": ["ACT_A"]}, {"name": "Easy", "never": ["ACT_B"]}]
    analysis = engine.analyze(table(*rules, invariants=invariants), budget=1_000_000)
    assert [(f.kind, f.subject or f.rules[0]) for f in analysis.blocking] == [
        ("dead_rule", "R2"),
        ("undecided", "Hard"),
    ]
    assert analysis.proved == ["Easy"]


@pytest.mark.parametrize("budget", [0, 30, 300, 3_000, 10_000, 30_000, 100_000])
def test_a_small_budget_may_leave_a_question_open_but_never_answers_it_wrongly(budget):
    rules = [*dense(14, 6, 2, seed=3), ({}, "ACT_C")]
    invariants = [{"name": action, "never": [action]} for action in ("ACT_A", "ACT_C")]
    rulebook, shuffled = table(*rules, invariants=invariants), table(*rules[1:], rules[0])
    exact, hurried = engine.analyze(rulebook), engine.analyze(rulebook, budget)

    def answers(analysis):
        kinds = ("dead_rule", "overlap", "invariant")
        return {(f.kind, f.subject or f.rules[0]) for f in analysis.findings if f.kind in kinds}

    assert set(hurried.proved) <= set(exact.proved)
    assert answers(hurried) == answers(exact) or any(f.kind == "undecided" for f in hurried.findings)
    assert {one for one in answers(hurried) if one[0] != "overlap"} <= answers(exact)
    assert not engine.diff(rulebook, shuffled, budget).equivalent


def test_a_diff_past_its_budget_is_undecided_and_not_equivalent():
    rules = pigeonholes(8)
    diff = engine.diff(table(*rules, ({}, "ACT_A")), table(*rules, ({}, "ACT_B")), budget=100_000)
    assert (diff.changes, diff.undecided, diff.equivalent) == ([], True, False)


@pytest.mark.slow
def test_a_table_wider_than_the_recursion_limit_is_settled():
    rules = [({f"c{n}": True}, "ACT_A") for n in range(1100)]
    analysis = engine.analyze(table(*rules, ({"c1099": True, "c0": False}, "ACT_A")))
    assert [finding.kind for finding in analysis.findings] == ["dead_rule", "gap"]


@pytest.mark.slow
def test_ten_thousand_rules_are_settled_with_bounded_output():
    rules = [({"n": {"lte": n}}, f"ACT_{n % 3}") for n in range(10_000)]
    analysis = engine.analyze(table(*rules, ({"n": 77}, "ACT_X")))
    assert [finding.rules for finding in analysis.blocking] == [["R10001", "R78"]]
    assert len(analysis.findings) < 500
    assert all(finding.kind != "undecided" for finding in analysis.findings)
