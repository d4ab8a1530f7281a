from rules_app.language import intents_of
from rules_app.language.planner import tools_of
from tests.engine.books import book

PARCELS = book("""
intents: {track: {}, recall: {}}
lookups:
  order: {connection: shop, get: "/orders/{order_id}"}
fields:
  order_id: {type: string, from: user}
  postcode: {type: string, from: user}
  reason: {type: string, from: user}
  adult: {type: boolean, from: user}
  sent: {type: boolean, from: state, expr: order.sent}
actions:
  ACT_TRACK: {level: none, params: [order_id]}
  ACT_SEARCH: {level: none, params: [postcode], prechecks: [{expr: adult}]}
  ACT_STOP: {level: reversible, params: [order_id]}
  ACT_REFUND: {level: irreversible, prechecks: [{expr: "!order.refunded"}]}
  ACT_RECALL: {level: none, steps: [ACT_STOP, ACT_REFUND]}
rules:
  - {id: R1, when: {intent: track, sent: true}, action: ACT_TRACK, fallback: ACT_SEARCH}
  - {id: R2, when: {intent: recall}, action: ACT_RECALL, fallback: ASK_REASON}
""")


def test_a_rule_reads_its_cells_and_all_that_its_action_and_its_fallback_need():
    assert [set(rule.reads) for rule in PARCELS.rules] == [
        {"intent", "sent", "order_id", "postcode", "adult"},
        {"intent", "order_id", "order", "reason"},
    ]


def test_the_model_is_offered_the_fields_that_only_a_fallback_action_needs():
    assert PARCELS.decide({"intent": "track", "postcode": "N1", "adult": True}).action == "ACT_SEARCH"
    assert intents_of(PARCELS)["track"].fields == ("order_id", "postcode", "adult")
    assert list(tools_of(PARCELS)["track"].fields) == ["order_id", "postcode", "adult"]


def test_a_tool_call_and_a_conversation_take_the_same_fields():
    for name, intent in intents_of(PARCELS).items():
        assert PARCELS.reads_for(name).names & PARCELS.catalog.user_fields.keys() == set(intent.fields)
