from hypothesis import given
from hypothesis import strategies as st

from rules_app import engine
from tests.engine.analysis.brute import (
    DEEDS,
    book,
    columns,
    conditions,
    happens,
    inputs,
    matches,
    matching,
    of_kind,
    region,
    rows,
    tables,
    thorough,
    through_json,
)

DEMANDS = [
    {"never": ["ACT_PAY"]},
    {"never": ["ACT_SHIP", "ACT_LOOK"]},
    {"action": "ACT_PAY", "requires": ["approval"]},
]


def breaks(invariant, facts, decision):
    spec = invariant.spec
    unmet = decision.action == spec.action and not set(spec.requires) <= set(decision.requires)
    known = invariant.cells.keys() <= facts.keys()
    return (decision.action in spec.never or unmet) and known and matches(invariant.cells, facts)


@thorough
@given(tables())
def test_dead_rules_are_those_that_never_win_and_their_covers_have_nothing_spare(drawn):
    rulebook = book(*drawn)
    matched = [{rule.id for rule in matching(rulebook, facts)} for facts in inputs(drawn[0])]
    winners = {rulebook.decide(facts).rule for facts in inputs(drawn[0])}
    found = of_kind(engine.analyze(rulebook), "dead_rule")

    enabled = {rule.id for rule in rulebook.rules if not rule.spec.disabled}
    assert {finding.rules[0] for finding in found} == enabled - winners
    for finding in found:
        dead, *cover = finding.rules
        takers = [ids.intersection(cover) for ids in matched if dead in ids]
        assert all(takers)
        assert all({id} in takers and id < dead for id in cover)
        assert (finding.example is None) == (not takers)
        if takers:
            example = through_json(finding.example)
            assert dead in [rule.id for rule in matching(rulebook, example)]
            assert rulebook.decide(example).rule in cover


@thorough
@given(tables())
def test_overlaps_are_the_pairs_of_live_rules_whose_order_decides_some_input(drawn):
    rulebook = book(*drawn)
    matched = [rules for facts in inputs(drawn[0]) if (rules := matching(rulebook, facts))]
    live = {rules[0].id for rules in matched}
    expected = {
        (first.id, later.id)
        for first, *rest in matched
        for later in rest
        if later.id in live and later.instruction.identity != first.instruction.identity
    }
    found = of_kind(engine.analyze(rulebook), "overlap")

    assert sorted(tuple(finding.rules) for finding in found) == sorted(expected)
    ids = [{rule.id for rule in rules} for rules in matched]
    for finding in found:
        first, later = finding.rules
        example = through_json(finding.example)
        decision = rulebook.decide(example)
        assert (decision.rule, decision.missing) == (first, [])
        assert later in [rule.id for rule in matching(rulebook, example)]
        assert (finding.relation == "exception") == all(later in some for some in ids if first in some)


@thorough
@given(tables())
def test_gaps_together_are_exactly_the_inputs_that_reach_the_fallback(drawn):
    fields, rulebook = drawn[0], book(*drawn)
    found = of_kind(engine.analyze(rulebook), "gap")
    regions = [region(fields, finding.when) for finding in found]

    for facts in inputs(fields):
        assert any(matches(cells, facts) for cells in regions) == (rulebook.decide(facts).rule is None)
    for finding, cells in zip(found, regions, strict=True):
        assert matches(cells, finding.example)
        assert rulebook.decide(through_json(finding.example)).reason == "no_match"
        for spare in cells:
            wider = {name: cell for name, cell in cells.items() if name != spare}
            assert any(matches(wider, facts) and matching(rulebook, facts) for facts in inputs(fields))


@thorough
@given(tables(), st.sampled_from(DEMANDS), st.data())
def test_an_invariant_is_proved_exactly_when_no_input_breaks_it(drawn, demand, data):
    rulebook = book(*drawn, invariants=[{"name": "I", "when": data.draw(conditions(drawn[0])), **demand}])
    (invariant,) = rulebook.invariants
    decided = [(facts, rulebook.decide(facts)) for facts in inputs(drawn[0])]
    culprits = {decision.rule for facts, decision in decided if breaks(invariant, facts, decision)}
    analysis = engine.analyze(rulebook)

    assert analysis.proved == ([] if culprits else ["I"])
    assert {id for finding in of_kind(analysis, "invariant") for id in finding.rules} == culprits
    for finding in of_kind(analysis, "invariant"):
        assert breaks(invariant, finding.example, rulebook.decide(through_json(finding.example)))


@thorough
@given(columns(("flag", "status", "text", "intent")), st.data())
def test_an_invariant_is_proved_exactly_when_no_partial_input_breaks_it(fields, data):
    fallbacks = st.sampled_from(["", "ACT_LOOK", "ACT_LOOK", "ACT_HANDOFF", "ASK_ORDER_ID"])
    rules = [
        {"when": data.draw(conditions(fields)), "action": action, "fallback": data.draw(fallbacks)}
        for action in data.draw(st.lists(st.sampled_from(["ACT_PAY", "ACT_SHIP", "ACT_REFUSE"]), max_size=4))
    ]
    rulebook = book(
        fields, rules, invariants=[{"when": data.draw(conditions(fields)), "never": ["ACT_LOOK"]}]
    )
    (invariant,) = rulebook.invariants
    partial = inputs(fields)
    for name in [name for name in partial[0] if not fields.get(name)]:
        partial += [{key: value for key, value in facts.items() if key != name} for facts in partial]
    analysis = engine.analyze(rulebook)

    assert bool(analysis.proved) != any(breaks(invariant, facts, rulebook.decide(facts)) for facts in partial)
    assert not of_kind(analysis, "undecided")
    for finding in of_kind(analysis, "invariant"):
        assert breaks(invariant, finding.example, rulebook.decide(finding.example))


@st.composite
def revisions(draw):
    fields, old = draw(tables())
    new = list(old)
    for edit in draw(
        st.lists(st.sampled_from(["add", "drop", "move", "deed", "cells"]), min_size=1, max_size=3)
    ):
        rule = new.pop(place := draw(st.integers(0, len(new) - 1))) if new and edit != "add" else None
        if rule is None or edit == "move":
            new.insert(draw(st.integers(0, len(new))), rule or draw(rows(fields)))
        elif edit == "deed":
            new.insert(place, {"when": rule["when"], **draw(st.sampled_from(DEEDS))})
        elif edit == "cells":
            new.insert(place, rule | {"when": draw(conditions(fields))})
    return fields, old, new


@thorough
@given(revisions())
def test_changes_together_are_exactly_the_inputs_on_which_something_else_happens(drawn):
    fields, old, new = drawn[0], book(drawn[0], drawn[1]), book(drawn[0], drawn[2])
    outcomes = [(facts, happens(old, facts), happens(new, facts)) for facts in inputs(fields)]
    diff = engine.diff(old, new)
    regions = [region(fields, change.when) for change in diff.changes]

    assert diff.equivalent == all(before == after for _, before, after in outcomes)
    for facts, before, after in outcomes:
        assert any(matches(cells, facts) for cells in regions) == (before != after)
    for change, cells in zip(diff.changes, regions, strict=True):
        example = through_json(change.example)
        assert matches(cells, example)
        assert change.before == happens(old, example) != happens(new, example) == change.after
        inside = [(before, after) for facts, before, after in outcomes if matches(cells, facts)]
        assert all(pair == inside[0] for pair in inside)
        winners = {
            side.decide(facts).rule for side in (old, new) for facts, *_ in outcomes if matches(cells, facts)
        }
        assert set(change.rules) == winners - {None}
        for spare in cells:
            wider = {name: cell for name, cell in cells.items() if name != spare}
            assert any(matches(wider, facts) and tuple(pair) != inside[0] for facts, *pair in outcomes)
