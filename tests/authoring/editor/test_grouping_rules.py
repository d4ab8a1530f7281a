from hypothesis import given
from hypothesis import strategies as st

from rules_app import engine
from rules_app.authoring.grid.groups import by_intent
from tests.authoring.editor.test_editing_rules import Grid

INTENTS = ["a", "b", "c", "d"]
_SOME = st.lists(st.sampled_from(INTENTS), min_size=1, max_size=3, unique=True)
_WHEN = st.one_of(
    st.just({}), _SOME.map(lambda some: {"intent": some}), _SOME.map(lambda some: {"intent": {"not": some}})
)


def rules_with(whens):
    rules = [{"id": f"R{n}", "when": when, "action": "ACT_REFUSE"} for n, when in enumerate(whens)]
    return engine.build({"intents": {name: {} for name in INTENTS}, "rules": rules}).rules


@given(st.lists(_WHEN, max_size=12))
def test_each_rule_is_in_one_group_and_an_intents_group_names_all_the_rules_for_it(whens):
    rules = rules_with(whens)
    groups = by_intent(rules)
    assert sorted(index for group in groups for index in group.members) == list(range(len(rules)))
    for group in groups:
        if group.cell and not group.cell.negated and len(group.cell.terms) == 1:
            assert sorted([*group.members, *group.guests]) == [
                index for index, rule in enumerate(rules) if rule.applies_to(group.cell.terms[0])
            ]


def test_a_shared_rule_does_not_split_an_intents_group():
    intents = ["a", "b", "a", ["a", "c"], "a", "b", ["c", "a"]]
    groups = by_intent(rules_with([{"intent": intent} for intent in intents]))
    assert [(group.members, group.guests) for group in groups] == [
        ([0, 2, 4], [3, 6]),
        ([1, 5], []),
        ([3, 6], [4]),
    ]


def test_neighbouring_intents_with_one_plain_rule_each_share_a_group():
    whens = [{"intent": intent} for intent in INTENTS]
    assert [group.members for group in by_intent(rules_with(whens))] == [[0, 1, 2, 3]]
    assert len(by_intent(rules_with([*whens[:2], {}, *whens[2:]]))) == 5


def test_a_group_shows_the_columns_that_it_tests_and_any_that_were_asked_for(draft, author):
    def tested(**filters):
        groups = Grid(draft, author).groups(**filters)
        return {
            group.title: [column.title for column in group.columns if column.kind == "when"]
            for group in groups
        }

    assert tested() == {
        "Refund, Track": ["Order exists", "Own order"],
        "Track": ["Own order"],
        "Refund": ["Status", "Total"],
    }
    assert tested(show="track\tintent")["Track"] == ["Intent", "Own order"]


def test_a_rule_is_added_to_its_group_and_moves_past_the_next_rule_that_it_competes_with(draft, author):
    grid = Grid(draft, author)
    grid.do("add", "R3", group="track")
    grid.do("move", "R4")
    places = {
        group.title: [([guest.rule.id for guest in row.above], row.rule.id) for row in group.rows]
        for group in grid.groups()
    }
    assert places == {
        "Refund, Track": [([], "R1"), (["R4"], "R2")],
        "Refund": [(["R1"], "R4"), (["R2"], "R5")],
        "Track": [(["R1", "R2"], "R3"), ([], "R6")],
    }
