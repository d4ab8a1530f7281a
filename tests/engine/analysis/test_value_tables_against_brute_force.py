from hypothesis import given
from hypothesis import strategies as st

from rules_app import engine
from tests.effort import cases
from tests.engine.analysis.brute import (
    ACTIONS,
    DEEDS,
    book,
    columns,
    conditions,
    happens,
    inputs,
    matches,
    of_kind,
    through_json,
)

quick = cases(40)

NAMES = ("bags", "fee")
COMBINES = ("first", "first", "first", "sum", "count", "least", "greatest")
VALUE_CELLS = [0, 1, 2, [1, 3], {"gte": 2}, {"lt": 2}, {"not": [1]}]
CHARGE = {"ACT_CHARGE": {"level": "reversible", "params": ["fee"]}}


@st.composite
def cells(draw, fields, tables):
    tested = [name for name in tables if draw(st.booleans())]
    when = {name: cell for name, cell in draw(conditions(fields)).items() if draw(st.booleans())}
    return when | {name: draw(st.sampled_from(VALUE_CELLS)) for name in tested}


def value_rows(fields, name):
    """The second table may have the first as a column."""
    when = cells(fields, NAMES[: NAMES.index(name)])
    return st.fixed_dictionaries({"when": when, "value": st.integers(0, 3)})


@st.composite
def value_table(draw, fields, name):
    rows = draw(st.lists(value_rows(fields, name), min_size=1, max_size=4))
    optional = draw(st.integers(0, 4)) == 4
    return {"type": "integer", "combine": draw(st.sampled_from(COMBINES)), "optional": optional, "rows": rows}


@st.composite
def rule_rows(draw, fields):
    deed = draw(st.sampled_from([*DEEDS[:4], {"action": "ACT_REFUSE"}, {"action": "ACT_CHARGE"}]))
    return {"when": draw(cells(fields, NAMES)), **deed}


@st.composite
def documents(draw):
    fields = draw(columns(("flag", "status", "text", "count")))
    tables = {name: draw(value_table(fields, name)) for name in NAMES}
    return fields, tables, draw(st.lists(rule_rows(fields), min_size=1, max_size=5))


def build(fields, tables, rules, **more):
    return book(fields, rules, tables=tables, actions=ACTIONS | CHARGE, **more)


def derived(rulebook, facts):
    """The facts, with the value of each table that has one, and the rows that matched."""
    known = rulebook.facts(engine.Situation(facts=facts))
    known.resolve(NAMES)
    return known.values, known.rows


def holds(cells, values):
    return cells.keys() <= values.keys() and matches(cells, values)


def cells_of(drawn, when):
    return build(*drawn[:2], [{"when": when, "action": "ACT_LOOK"}]).rules[0].cells


def winner(rulebook, facts):
    """The rule that the table chose, even if its action then lacks a value."""
    values, _ = derived(rulebook, facts)
    decision = rulebook.decide(facts)
    rule = rulebook.rules_by_id.get(decision.rule)
    return rule.id if rule and holds(rule.cells, values) else None


@quick
@given(documents())
def test_dead_rules_overlaps_and_gaps_are_those_of_the_possible_inputs(drawn):
    rulebook, everything = build(*drawn), inputs(drawn[0])
    analysis = engine.analyze(rulebook)
    won = [(winner(rulebook, facts), derived(rulebook, facts)[0]) for facts in everything]
    live = {id for id, _ in won}

    assert not of_kind(analysis, "undecided")
    assert {one.rules[0] for one in of_kind(analysis, "dead_rule")} == {r.id for r in rulebook.rules} - live
    assert {tuple(finding.rules) for finding in of_kind(analysis, "overlap")} == {
        (id, later.id)
        for id, values in won
        for later in rulebook.rules
        if id and later.id in live and holds(later.cells, values)
        if later.instruction.identity != rulebook.rules_by_id[id].instruction.identity
    }
    for finding in of_kind(analysis, "overlap"):
        assert finding.example.keys().isdisjoint(NAMES)
        assert winner(rulebook, through_json(finding.example)) == finding.rules[0]
    gaps = [cells_of(drawn, finding.when) for finding in of_kind(analysis, "gap")]
    for facts, (_, values) in zip(everything, won, strict=True):
        assert any(holds(gap, values) for gap in gaps) == (rulebook.decide(facts).reason == "no_match")
    for finding in of_kind(analysis, "gap"):
        assert rulebook.decide(through_json(finding.example)).reason == "no_match"


@quick
@given(documents())
def test_the_dead_rows_and_gaps_of_a_table_are_those_of_the_possible_inputs(drawn):
    rulebook = build(*drawn)
    analysis = engine.analyze(rulebook)
    outcomes = [derived(rulebook, facts) for facts in inputs(drawn[0])]

    for name, table in rulebook.catalog.tables.items():
        used = set()
        for values, rows in outcomes:
            matching = [row for row in table.enabled if holds(row.cells, values)]
            if table.combine in ("sum", "count"):
                used.update(row.id for row in matching)
            elif rows.get(name):
                used.add(next(row.id for row in matching if row.value == values[name]))
        dead = {finding.rows[0] for finding in of_kind(analysis, "dead_row") if finding.table == name}
        assert dead == {row.id for row in table.rows} - used
        found = [finding for finding in of_kind(analysis, "table_gap") if finding.table == name]
        gaps = [cells_of(drawn, finding.when) for finding in found]
        for values, rows in outcomes:
            assert any(holds(gap, values) for gap in gaps) == (name in rows and name not in values)
        assert all(name not in derived(rulebook, finding.example)[0] for finding in found)


@quick
@given(documents(), st.data())
def test_an_invariant_is_proved_exactly_when_no_complete_or_partial_input_breaks_it(drawn, data):
    fields, tables, rules = drawn
    forbidden = data.draw(st.sampled_from(["ACT_PAY", "ACT_CHARGE", "ACT_HANDOFF"]))
    rules = [rule | {"fallback": data.draw(st.sampled_from(["", "ACT_HANDOFF"]))} for rule in rules]
    invariants = [{"name": "I", "when": data.draw(cells(fields, NAMES)), "never": [forbidden]}]
    rulebook = build(fields, tables, rules, invariants=invariants)
    partial = inputs(fields)
    for name in [name for name in partial[0] if not fields.get(name)]:
        partial += [{key: value for key, value in facts.items() if key != name} for facts in partial]

    def breaks(facts):
        applies = holds(rulebook.invariants[0].cells, derived(rulebook, facts)[0])
        return applies and rulebook.decide(facts).action == forbidden

    analysis = engine.analyze(rulebook)
    assert not of_kind(analysis, "undecided")
    assert bool(analysis.proved) != any(map(breaks, partial))
    assert all(breaks(through_json(finding.example)) for finding in of_kind(analysis, "invariant"))


@st.composite
def revisions(draw):
    fields, tables, rules = old = draw(documents())
    name = draw(st.sampled_from(NAMES))
    rows = list(tables[name]["rows"])
    place = draw(st.integers(0, len(rows) - 1))
    rows[place : place + draw(st.integers(0, 1))] = draw(st.lists(value_rows(fields, name), max_size=1))
    table = tables[name] | {"rows": rows} if draw(st.integers(0, 3)) else draw(value_table(fields, name))
    return old, (fields, tables | {name: table}, draw(st.lists(rule_rows(fields), max_size=1)) + rules)


@quick
@given(revisions())
def test_changes_are_exactly_the_inputs_with_another_value_or_another_outcome(drawn):
    old, new = (build(*side) for side in drawn)
    diff = engine.diff(old, new)
    regions = [
        (change, cells_of(drawn[1], change.when)) for change in diff.changes if change.when is not None
    ]

    assert not diff.undecided
    for facts in inputs(drawn[0][0]):
        (was, _), (now, _) = derived(old, facts), derived(new, facts)
        here = [change for change, cells in regions if holds(cells, now)]
        for name in NAMES:
            sides = [{"value": values[name]} if name in values else None for values in (was, now)]
            lines = [[change.before, change.after] for change in here if change.subject == f"table {name}"]
            assert all(line == sides for line in lines)
            assert bool(lines) == (sides[0] != sides[1])
        before, after = happens(old, facts), happens(new, facts)
        # A parameter's new value is its table's change.
        sent = [side | {"params": side["params"].keys()} for side in (before, after)]
        differs = sent[0] != sent[1]
        assert any(change.kind == "behaviour" for change in here) == differs
        if after["outcome"] == "execute" and before != after:
            assert any(change.loosens for change in here)
    for change in (change for change in diff.changes if change.kind == "behaviour"):
        example = through_json(change.example)
        assert change.before == happens(old, example) != happens(new, example) == change.after


EXPRESSIONS = [
    "count <= limit",
    "count > limit",
    "count * 2 - limit >= 1",
    "!(limit / 2 < count) && flag",
    "flag ? count < limit : count > limit",
    "count * limit > 1",
    "count == limit",
    "[count, 1].exists(one, one < limit)",
    "size([count, 1, 2].filter(one, one > limit)) < 2",
    "[count, 1].filter(one, one < limit).all(one, one > 0)",
    'duration(string(count) + "h") < duration(string(limit) + "h")',
    "cel.bind(room, limit - count, room > 0 || flag)",
]


@cases(100)
@given(st.sampled_from(EXPRESSIONS), st.permutations([0, 1, 3]), st.data())
def test_a_constant_that_an_expression_reads_loosens_if_any_input_is_treated_more_loosely(
    source, limits, data
):
    fields = {"flag": False, "count": False}
    flags = st.dictionaries(st.sampled_from(["flag", "within", "allowed"]), st.booleans(), max_size=2)
    deeds = st.sampled_from([*DEEDS[:2], {"action": "ACT_REFUSE"}])
    rules = [
        {"when": when, **deed} for when, deed in data.draw(st.lists(st.tuples(flags, deeds), max_size=4))
    ]
    rows = [
        {"when": when, "value": data.draw(st.booleans())} for when in ({"within": True}, {"flag": True}, {})
    ]
    prechecks = [{"expr": source, "message": "No."}] * data.draw(st.booleans())

    def version(limit):
        document = book(fields, []).document
        return engine.build(
            document
            | {
                "fields": document["fields"]
                | {"within": {"type": "boolean", "from": "state", "expr": source}},
                "tables": {
                    "limit": {"type": "integer", "value": limit},
                    "allowed": {"type": "boolean", "rows": rows},
                },
                "actions": {"ACT_PAY": ACTIONS["ACT_PAY"] | {"prechecks": prechecks}},
                "rules": [{"id": f"R{number}", **rule} for number, rule in enumerate(rules)],
            }
        )

    old, new = version(limits[0]), version(limits[1])
    order = ["reply", "hold", "execute"]
    ranks = [[order.index(side.decide(facts).outcome) for side in (old, new)] for facts in inputs(fields)]
    (change,) = engine.diff(old, new).changes
    assert change.loosens or all(after <= before for before, after in ranks)
