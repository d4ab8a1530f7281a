"""A mistyped key is found before publishing, and named when it is met."""

import pytest

from rules_app import engine
from tests.engine.books import evaluate, problems

SAMPLE = {
    "insurance": "no",
    "note": None,
    "extras": [],
    "legs": [{"price": 10}, {"price": 20, "flown": True}],
    "cards": {"card_4421": {"source": "gift_card"}},
}


def document(expr, sample=SAMPLE, **field):
    return {
        "lookups": {
            "trip": {"sample": sample},
            "flights": {"each": "trip.legs.map(leg, leg.price)", "sample": {"status": "landed"}},
        },
        "fields": {
            "card": {"type": "string", "from": "user"},
            "tier": {"type": "enum", "values": ["regular", "gold"], "from": "context"},
            "past": {"type": "list", "from": "state", "expr": "history.filter(h, true)"},
            "people": {
                "type": "list",
                "from": "user",
                "items": {"type": "object", "properties": {"age": "integer"}},
            },
            "kept": {"type": "list", "from": "state", "expr": "trip.legs.filter(leg, true)"},
            "fact": {"type": "boolean", "from": "state", "expr": expr, **field},
        },
        "intents": {"refund": {}},
        "actions": {"ACT_PAY": {"level": "reversible"}},
        "rules": [{"id": "R1", "when": {"fact": True}, "action": "ACT_PAY", "params": {"code": 1}}],
    }


def found(data):
    findings = engine.analyze(engine.build(data)).findings
    return [one.message for one in findings if one.kind in ("unknown_key", "unknown_value")]


@pytest.mark.parametrize(
    ("expr", "meant"),
    [
        ("trip.insurence == 'yes'", "insurance"),
        ("trip['Insurance'] == 'yes'", "insurance"),
        ("trip.?insurence.orValue('') == 'yes'", "insurance"),
        ("has(trip.insurence)", "insurance"),
        ("trip.legs.exists(leg, leg.flwn)", "flown"),
        ("trip.legs.filter(a, a.flown).map(b, b).all(c, c.prize > 0)", "price"),
        ("cel.bind(first, trip.legs[0], first.prize > 0)", "price"),
        ("trip.cards[card].sorce == 'x'", "source"),
        ("trip.cards.exists(id, trip.cards[id].sorce == 'x')", "source"),
        ("flights.exists(id, flights[id].staus == 'x')", "status"),
        ("kept.exists(leg, leg.flwn)", "flown"),
        ("people.exists(one, one.ages > 1)", "age"),
        ("history.exists(h, h.staus == 'failed')", "status"),
        ("past.exists(h, h.params.crd == card)", "card"),
        ("run.done.exists(h, h.facts.?cardd.orValue('') == card)", "card"),
        ("conversation.stge == 'x'", "stage"),
    ],
)
def test_a_key_that_is_not_there_is_a_finding_with_the_nearest_name(expr, meant):
    (message,) = found(document(expr))
    assert message.endswith(f"does not have. Did you mean `{meant}`?")


@pytest.mark.parametrize(
    ("expr", "meant"),
    [
        ("tier == 'glod'", "gold"),
        ("'Gold' != tier", "gold"),
        ("tier in ['gold', 'reglar']", "regular"),
        ("intent == 'refnd'", "refund"),
        ("size(history.filter(h, h.action == 'ACT_PAYY')) < 3", "ACT_PAY"),
        ("'ACT_PAID' in past.map(h, h.action)", "ACT_PAY"),
        ("run.done.exists(h, h.status == 'success')", "succeeded"),
    ],
)
def test_a_value_that_never_occurs_is_a_finding_with_the_nearest_one(expr, meant):
    (message,) = found(document(expr))
    assert message.endswith(f"which never occurs. Did you mean `{meant}`?")


@pytest.mark.parametrize(
    "expr",
    [
        "trip.legs.exists(leg, leg.flown)",
        "trip.note.text == 'x' || trip.extras.exists(extra, extra.any)",
        "trip.cards.card_7.source == 'x'",
        "has(trip.gift) && trip.gift",
        "trip.insurance == 'yes' && tier == 'gold'",
        "(card == 'x' ? tier : 'none') == 'none' || tier + 's' == 'golds'",
        "history.exists(h, h.params.code == 1 && h.result.any && h.status != 'expired')",
        "[{'other': true}].exists(trip, trip.other)",
        "(card == 'x' ? trip : {'other': true}).other",
    ],
)
def test_what_the_sample_cannot_rule_out_is_no_finding(expr):
    assert found(document(expr)) == []


def test_prechecks_and_the_calls_of_other_lookups_are_checked_too():
    data = document("true")
    data["actions"]["ACT_GO"] = {"level": "none", "prechecks": [{"expr": "trip.paid"}]}
    data["lookups"]["seats"] = {"connection": "shop", "get": "/{each.prize}", "each": "trip.legs"}
    assert [message.partition(",")[0] for message in found(data)] == [
        "A precheck of “Go” reads the key `paid`",
        "The lookup seats reads the key `prize`",
    ]


def test_a_sample_changes_no_behaviour():
    bare, sampled = (engine.build(document("trip.insurance == 'no'", sample)) for sample in (None, SAMPLE))
    assert found(document("trip.insurence", None)) == []
    assert not engine.diff(bare, sampled).changes
    assert evaluate(sampled).decision == evaluate(bare).decision
    assert evaluate(sampled).decision.reason == "state_unavailable"


@pytest.mark.parametrize("expr", ["trip.insurence", "trip.legs.all(leg, leg.insurence == 'yes')"])
@pytest.mark.parametrize("optional", [False, True])
def test_the_trace_names_the_key_that_was_absent(expr, optional):
    evaluation = evaluate(engine.build(document(expr, optional=optional)), state={"trip": SAMPLE})
    assert engine.inputs_read(evaluation)["absent"] == ["fact: there is no key `insurence`"]
    assert evaluation.why == ("" if optional else "fact has no value: there is no key `insurence`")


def test_a_record_that_was_not_found_has_no_absent_key():
    evaluation = evaluate(engine.build(document("trip.insurance")), state={"trip": None})
    assert "absent" not in engine.inputs_read(evaluation)


@pytest.mark.parametrize(
    ("expr", "typed", "meant"),
    [
        ("card = 'a=b'", "=", "=="),
        ("card === 'x'", "===", "=="),
        ("card <> 'x'", "<>", "!="),
        ("trip.price => 1", "=>", ">="),
        ("trip.paid and trip.flown", "and", "&&"),
        ("trip.paid OR trip.flown", "OR", "||"),
        ("not trip.paid", "not", "!"),
    ],
)
def test_another_languages_operator_gets_a_hint(expr, typed, meant):
    assert problems(document(expr)) == [
        f"field fact, expr: `{typed}` is not an operator here; write `{meant}`"
    ]
