from rules_app import engine
from tests.engine.policy.books import library


def test_an_intent_reads_as_its_checks_in_order_with_prechecks_and_tables():
    (text,) = engine.intent_texts(engine.build(library()), ["borrow"])
    assert [str(step.sentence) for step in text.steps] == [
        "If At the limit is yes, refuse, saying “You have [Books on loan] books.”",
        "If Member is child, run “Lend the book”, once the customer has confirmed it and then a member of "
        "staff has approved it.",
        "Otherwise, run “Lend the book”, once the customer has confirmed it.",
    ]
    (check,) = text.steps[1].checks
    assert (check.requirement.source, check.otherwise) == ("", "If not, say “Please pay your fines.”")
    assert [str(row) for row in text.tables[0].rows] == [
        "If Member is child, it is 3.",
        "Otherwise, it is 8.",
    ]
    assert [label for label, _ in text.meanings] == ["At the limit"]
    assert not text.otherwise


def test_a_label_that_is_a_statement_is_the_condition_and_a_denial_goes_last():
    fields = {
        "own": {"type": "boolean", "from": "context", "label": "The order is their own"},
        "paid": {"type": "boolean", "from": "context", "label": "It is paid"},
    }
    rule = {"id": "R1", "when": {"own": False, "paid": {"not": False}}, "action": "ACT_REFUSE"}
    (step,) = engine.intent_texts(engine.build({"fields": fields, "rules": [rule]}), [None])[0].steps
    assert str(step.sentence) == "If it is paid and it is not true that the order is their own, refuse."


def test_an_intent_whose_rules_are_disabled_gets_the_fallback():
    (text,) = engine.intent_texts(engine.build(library()), ["renew"])
    assert not text.steps
    assert text.otherwise.startswith("No rule is for this, so nothing is done, and the reply is “Sorry")


def test_without_declared_intents_other_requests_have_their_own_text():
    rules = [
        {
            "id": "R1",
            "when": {"intent": "a", "size": {"gt": 3}},
            "action": "ACT_RETURN",
            "params": {"fee": 5},
        },
        {"id": "R2", "when": {"intent": {"not": "a"}}, "action": "ACT_HANDOFF"},
        {"id": "R3", "when": {"size": 1}, "action": "ACT_REFUSE"},
    ]
    rulebook = engine.build({"rules": rules})
    read = {
        label: [str(step.sentence) for step in engine.intent_texts(rulebook, [name])[0].steps]
        for name, label in engine.intents_to_read(rulebook).items()
    }
    assert read == {
        "A": ["If Size is over 3, return Fee 5.", "If Size is 1, refuse."],
        "Any other request": ["Always, hand the customer to staff."],
    }


def test_a_long_value_table_is_listed_once_on_a_page_and_a_short_one_for_each_intent():
    def table(rows):
        return {"type": "integer", "rows": [{"when": {"zone": n}, "value": n} for n in range(rows)]}

    rules = [
        {"id": intent, "when": {"intent": intent, "long": 1, "short": 1}, "action": "ACT_REFUSE"}
        for intent in ("ship", "quote")
    ]
    rulebook = engine.build({"tables": {"long": table(11), "short": table(10)}, "rules": rules})
    first, second = engine.intent_texts(rulebook, ["ship", "quote"])
    assert [(len(one.rows), one.listed_under) for one in first.tables] == [(11, None), (10, None)]
    assert [(len(one.rows), one.listed_under) for one in second.tables] == [(0, first), (10, None)]
