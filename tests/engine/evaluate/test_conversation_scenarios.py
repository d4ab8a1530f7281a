import pytest

from rules_app import engine
from tests.engine.books import book, evaluate, problems

TALK = """
intents: {open: {}, pay: {}}
fields:
  amount: {type: number, from: user, optional: true}
  opened: {type: boolean, from: state, expr: conversation.stage == "open"}
  heard: {type: string, from: state, expr: 'string(conversation.turns) + conversation.last_intent'}
actions:
  ACT_OPEN: {level: irreversible}
  ACT_PAY: {level: reversible, params: [amount, heard]}
rules:
  - {id: R1, when: {intent: open}, action: ACT_OPEN, stage: open}
  - {id: R2, when: {intent: pay, opened: true}, action: ACT_PAY}
  - {id: R3, when: {intent: pay}, action: ACT_REFUSE}
scenarios:
  - name: Open, then pay
    turns:
      - {message: "no", given: {intent: open}, expect: {rule: R1}, confidence: 0.90, confirmed: true}
      - given: {intent: pay, dropped: {amount: not quoted}}
        expect: {rule: R2, action: null, missing: [amount]}
      - given: {intent: pay, entities: {amount: 5.50}}
        expect: {action: ACT_PAY, params: {amount: 5.50, heard: 2pay}}
"""
UNSURE = "      - {given: {intent: pay}, confidence: 0.1, expect: {outcome: ask, reason: low_confidence}}\n"


def failures(text):
    return book(text).run_scenarios()[0].failures


def test_each_turn_sees_the_stage_the_count_and_the_last_intent():
    assert failures(TALK) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [("confirmed: true", "confirmed: false"), ("stage: open}", "stage: open, approval: true}")],
)
def test_a_hold_that_is_not_released_sets_no_stage_and_the_first_failing_turn_is_named(old, new):
    (result,) = book(TALK.replace(old, new)).run_scenarios()
    assert result.failures[0] == "at turn 2, expected rule `R2`, but got `R3`"
    assert [decision.rule for decision in result.decisions] == ["R1", "R3"]


def test_an_action_that_is_not_held_sets_its_stage_at_once():
    assert failures(TALK.replace(", confirmed: true", "").replace("irreversible", "reversible")) == []


def test_a_turn_fails_only_below_the_threshold():
    assert failures(TALK + "confidence_threshold: 0.9") == []
    (failure,) = failures(TALK + "confidence_threshold: 0.91")
    assert failure.startswith("at turn 1, the message was understood with less confidence")


def test_a_turn_may_expect_low_confidence_and_then_leaves_the_conversation_as_it_was():
    text = TALK.replace("    turns:\n", "    turns:\n" + UNSURE)
    assert failures(text) == []
    assert failures(text + "confidence_threshold: 0.1")[0].startswith("at turn 1, expected outcome `ask`")


@pytest.mark.parametrize("filename", ["book.yaml", "book.json"])
def test_turns_survive_a_file_with_the_same_digest(filename):
    rulebook = book(TALK)
    again = engine.build(
        engine.read_document(engine.write_document(rulebook.document, filename).encode(), filename)
    )
    assert again.digest == rulebook.digest
    assert again.scenarios[0].spec == rulebook.scenarios[0].spec


@pytest.mark.parametrize(("section", "old"), [("fields", "amount"), ("actions", "ACT_PAY")])
def test_a_rename_reaches_into_turns(section, old):
    document = engine.rename(book(TALK).document, section, old, "fresh")
    document[section]["fresh"] = document[section].pop(old)
    assert old not in engine.dump_json(document["scenarios"])
    assert engine.build(document).run_scenarios()[0].passed


@pytest.mark.parametrize(
    ("edit", "weakened"),
    [
        (lambda turns: turns[::-1], True),
        (lambda turns: turns[:2], True),
        (lambda turns: turns[1:], True),
        (lambda turns: [turns[0] | {"confirmed": False}, *turns[1:]], True),
        (lambda turns: [turns[0] | {"confidence": 1}, *turns[1:]], True),
        (lambda turns: [*turns[:2], turns[2] | {"expect": {"action": "ACT_PAY"}}], True),
        (lambda turns: [turns[0] | {"message": "Open it"}, *turns[1:]], False),
        (lambda turns: [*turns, turns[0]], False),
    ],
)
def test_a_conversation_is_weakened_unless_each_turn_is_still_checked_after_the_same_turns(edit, weakened):
    document = book(TALK).document
    document["scenarios"][0]["turns"] = edit(document["scenarios"][0]["turns"])
    assert bool(engine.diff(book(TALK), engine.build(document)).weakened) == weakened


def test_every_turn_counts_towards_the_rules_reached():
    assert engine.analyze(book(TALK)).unreached == ["R3"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("    turns:", "    expect: {rule: R1}\n    turns:", "each turn has its own"),
        ("expect: {rule: R1}, ", "", "it expects nothing"),
        ("confirmed:", "confirmd:", "did you mean `confirmed`"),
        ("dropped: {amount", "dropped: {amont", "did you mean `amount`"),
        ("given: {intent: open}", "given: {conversation: {stage: x}}", "follows from the turns before it"),
    ],
)
def test_a_malformed_turn_is_refused(old, new, words):
    (problem,) = problems(TALK.replace(old, new))
    assert words in problem


def test_a_dropped_field_is_missing_even_if_it_is_optional_and_has_a_value():
    line = {"intent": "pay", "conversation": {"stage": "open", "last_intent": "open"}}
    evaluation = evaluate(book(TALK), **line, entities={"amount": 5}, dropped={"amount": "not quoted"})
    assert (evaluation.decision.missing, evaluation.why) == (["amount"], "amount was dropped: not quoted")
