import pytest

from rules_app import engine
from rules_app.authoring.editor.typed_cells import with_cell
from rules_app.authoring.grid.compared import compared_grid
from rules_app.authoring.grid.traced import traced_grid
from rules_app.store.labels import labels_in

FLAGS = [f"flag_{n}" for n in range(7)]


def rulebook(*rules, **more):
    fields = {
        "cabin": {"type": "enum", "values": ["basic_economy", "first", "a_b", "a b"], "from": "user"},
        "hours": {"type": "integer", "from": "user", "label": "Hours since booking"},
        "day": {"type": "date", "from": "user"},
    } | {name: {"type": "boolean", "from": "context"} for name in FLAGS}
    intents = {"book_trip": {"label": "Book, or rebook"}, "cancel": {}}
    rules = [{"id": f"R{n}", "action": "ACT_REFUSE"} | rule for n, rule in enumerate(rules, 1)]
    return engine.build({"intents": intents, "fields": fields, "rules": rules} | more)


def test_a_cell_shows_words_and_keeps_its_own_spelling_for_editing():
    when = {"intent": "book_trip", "cabin": {"not": ["basic_economy", "a_b"]}, "flag_0": False}
    new = rulebook({"when": when, "params": {"content": "After {hours} hours"}})
    (row,) = compared_grid(rulebook(), new, ()).rows
    assert {cell.text: cell.label for cell in row.cells if cell.column.kind in ("when", "content")} == {
        "book_trip": "Book, or rebook",
        "not(basic_economy, a_b)": "not(basic economy, a_b)",
        "false": "no",
        "After {hours} hours": "After [Hours since booking] hours",
    }


def test_a_label_in_braces_inserts_a_value_and_is_shown_apart_from_typed_text():
    typed = "<b>[Day] {hours since booking} {{Day}} {day}"
    params = with_cell({}, "content", typed, rulebook().catalog)["params"]
    assert params == {"content": "<b>[Day] {hours} {{Day}} {day}"}
    (row,) = compared_grid(rulebook(), rulebook({"params": params}), ()).rows
    assert row.cells[-1].shown == "&lt;b&gt;[Day] <var>Hours since booking</var> {Day} <var>Day</var>"


@pytest.mark.parametrize(
    ("field", "typed", "stored"),
    [
        ("cabin", "Basic economy, first", ["basic_economy", "first"]),
        ("cabin", "not(basic economy)", {"not": ["basic_economy"]}),
        ("cabin", "a b", "a b"),
        ("intent", "Cancel, Book, or rebook", ["cancel", "book_trip"]),
        ("flag_0", "no", False),
        ("hours", "At most 48", {"lte": 48}),
        ("hours", "over 1 but under 5", {"gt": 1, "lt": 5}),
        ("hours", "under 1 or over 5", [{"lt": 1}, {"gt": 5}]),
        ("day", "on or after 2027-01-01", {"gte": "2027-01-01"}),
    ],
)
def test_a_cell_can_be_typed_as_the_pages_word_it(field, typed, stored):
    assert with_cell({}, f"when:{field}", typed, rulebook().catalog) == {"when": {field: stored}}


@pytest.mark.parametrize("typed", ["not over 5", "no more than 5", "over", "all but 5"])
def test_other_words_around_a_comparison_are_refused(typed):
    with pytest.raises(engine.InvalidValue):
        with_cell({}, "when:hours", typed, rulebook().catalog)


def test_a_trace_of_many_fields_lists_each_rules_conditions_in_one_column():
    book = rulebook(*({"when": {name: True}} for name in FLAGS))
    values = dict.fromkeys(FLAGS, False) | {"flag_1": True}
    grid = traced_grid(book, engine.Reading(values, {}, {}, {}), "R2")
    assert [column.kind for column in grid.columns][:4] == ["id", "name", "conditions", "action"]
    assert [
        (part.column.title, part.label, part.column.value, part.mark)
        for row in grid.rows[:2]
        for part in row.cells[2].parts
    ] == [("Flag 0", "yes", "no", "miss"), ("Flag 1", "yes", "yes", "hit")]


def test_a_failed_scenario_names_both_rules():
    given = {"intent": "cancel", "entities": {"hours": 3}}
    scenario = {"name": "Late", "given": given, "expect": {"rule": "R2"}}
    book = rulebook({"name": "Early", "when": {"hours": 3}}, {"name": "Too late"}, scenarios=[scenario])
    assert engine.analyze(book).scenarios[0].failures == ["expected rule R2 “Too late”, but got R1 “Early”"]


def test_a_precheck_has_words_unless_it_is_hand_written():
    checks = [{"expr": "hours <= 24"}, {"expr": "hours % 2 == (flag_0 ? 1 : 0)"}]
    book = rulebook(actions={"ACT_GO": {"level": "none", "prechecks": checks}})
    assert labels_in(book).prechecks == {"hours <= 24": "Hours since booking is at most 24"}
