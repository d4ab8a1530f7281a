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
def test_read_from_the_top_each_intents_rules_are_in_their_real_order(whens):
    rules = rules_with(whens)
    shown = [rules[index] for group in by_intent(rules) for index in group.members]
    for intent in INTENTS:
        assert [rule.id for rule in shown if rule.applies_to(intent)] == [
            rule.id for rule in rules if rule.applies_to(intent)
        ]


def test_an_intents_rules_come_together_unless_a_shared_rule_stands_between_them():
    whens = [
        {"intent": "a"},
        {"intent": "b"},
        {"intent": "a"},
        {"intent": ["a", "c"]},
        {"intent": "a"},
        {"intent": "b"},
    ]
    groups = by_intent(rules_with(whens))
    assert [(group.members, group.is_continued) for group in groups] == [
        ([0, 2], False),
        ([1, 5], False),
        ([3], False),
        ([4], True),
    ]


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
    assert [(group.title, [row.rule.id for row in group.rows]) for group in grid.groups()] == [
        ("Refund, Track", ["R1"]),
        ("Refund", ["R4"]),
        ("Refund, Track, continued", ["R2"]),
        ("Track", ["R3", "R6"]),
        ("Refund, continued", ["R5"]),
    ]
