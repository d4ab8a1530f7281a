from decimal import Decimal

import pytest

from rules_app import engine
from rules_app.integrations.connections.tool_results import value_of_tool
from tests.engine.books import book, evaluate, problems

TEXT = """
lookups:
  order: {tool: get_order, arguments: {id: "{order_id}", full: true}, not_found: No such order}
  stock:
    tool: get_stock
    arguments: {query: {skus: ["{each}"], note: "for {order_id}, {{rush}}"}, under: "{order.total}"}
    each: order.skus
  state: {tool: get_state, connection: shop, get: "/state/{order_id}", arguments: {id: "{order_id}"}}
fields:
  order_id: {type: integer, from: user}
  found: {type: boolean, from: state, expr: order != null}
  stocked: {type: boolean, from: state, expr: "stock.all(sku, stock[sku].left > 0)"}
  shipped: {type: boolean, from: state, expr: state == "shipped"}
levels: {read: {effect: false}, write: {effect: true}}
actions:
  ACT_REFUND: {level: write, tool: refund}
  ACT_CLOSE: {level: write}
  ACT_GET: {level: read, tool: get_order}
intents: {find: {}, ship: {}, track: {}, refund: {aliases: [pay_back]}, close: {}}
rules:
  - {id: found, when: {intent: find, found: true}, action: ACT_RETURN}
  - {id: absent, when: {intent: find}, action: ACT_REFUSE}
  - {id: ship, when: {intent: ship, stocked: true}, action: ACT_RETURN}
  - {id: track, when: {intent: track, shipped: true}, action: ACT_RETURN}
  - {id: refund, when: {intent: refund}, action: ACT_REFUND}
  - {id: close, when: {intent: close}, action: ACT_CLOSE}
"""
rulebook = book(TEXT)


def ask(intent, **results):
    calls = []

    def fetch(batch):
        calls.extend(batch)
        return [value_of_tool(call.tool, results[call.tool.name]) for call in batch]

    return evaluate(rulebook, engine.World(fetch), intent=intent, entities={"order_id": 7}), calls


def text(words):
    return {"type": "text", "text": words}


def test_an_argument_that_is_one_placeholder_keeps_its_type():
    order = '{"skus": ["a", "a"], "total": 1.50}'
    evaluation, calls = ask("ship", get_order=order, get_stock={"left": 1})
    assert [(call.tool.name, call.tool.arguments) for call in calls] == [
        ("get_order", {"id": 7, "full": True}),
        ("get_stock", {"query": {"skus": ["a"], "note": "for 7, {rush}"}, "under": Decimal("1.50")}),
    ]
    assert evaluation.decision.rule == "ship"


def test_a_lookup_with_a_connection_and_a_tool_offers_both():
    evaluation, [call] = ask("track", get_state="shipped")
    assert (call.connection, call.path, call.tool.name) == ("shop", "/state/7", "get_state")
    assert evaluation.decision.rule == "track"


@pytest.mark.parametrize(
    ("result", "value"),
    [
        ({"id": 7, "status": "error"}, {"id": 7, "status": "error"}),
        ({"content": "a note"}, {"content": "a note"}),
        ('\ufeff {"id": 7}\n', {"id": 7}),
        ([text('{"id": 7}')], {"id": 7}),
        ({"content": [text('{"id": 7}')], "isError": False}, {"id": 7}),
        ({"content": [text("Here it is")], "structuredContent": {"id": 7}}, {"id": 7}),
        ({"content": [text('{"id": 7}')], "structuredContent": {"result": '{"id": 7}'}}, {"id": 7}),
        ({"content": [text('{"result": 7}')], "structuredContent": {"result": 7}}, {"result": 7}),
        ({"content": [text('{"id": 1}'), text('{"id": 2}')]}, [{"id": 1}, {"id": 2}]),
        ([], []),
        (None, None),
        ("null", None),
        ({"content": [], "structuredContent": {"result": None}}, None),
        ("Error: no such order", None),
        ({"error": "No such order 7"}, None),
        ({"content": [text("No such order")], "isError": True}, None),
    ],
)
def test_a_result_is_read_in_any_wrapping(result, value):
    assert ask("find", get_order=result)[0].facts.values["order"] == value


@pytest.mark.parametrize(
    "result",
    [
        *("Error: table not found", "The database is resting", "", '{"id": 7', "<html>Hi</html>", False, 0),
        *({"error": "not found"}, {"ok": False}, {"message": "Could not connect"}, {"status": 503}),
        {"content": [text('{"id": 7}')], "isError": True},
        {"content": []},
        {"content": [text("one"), text("two")]},
        {"content": [{"type": "image", "data": "AA==", "mimeType": "image/png"}]},
    ],
)
def test_a_failure_is_neither_null_nor_a_pass(result):
    assert ask("find", get_order=result)[0].decision.reason == "state_unavailable"


@pytest.mark.parametrize("result", ["Error: down", "Sorry, we could not reach the carrier", " "])
def test_a_failure_is_not_taken_for_text_where_text_is_wanted(result):
    assert ask("track", get_state=result)[0].decision.reason == "state_unavailable"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        *(
            ("tool: get_stock", f"tool: {tool}", "which has an effect")
            for tool in ("refund", "Refund", "pay_back", "close", "ACT_CLOSE")
        ),
        ('{id: "{order_id}", full', "{id: {order_id}, full", "in quotes"),
        ('{id: "{order_id}", full', '{id: "{order_no}", full', "unknown placeholder"),
        ('["{each}"]', "[a]", "never change"),
        ("tool: get_state, ", "", "only for a lookup that has a `tool`"),
    ],
)
def test_a_faulty_lookup_does_not_load(old, new, words):
    assert words in str(problems(TEXT.replace(old, new)))


@pytest.mark.parametrize("tool", ["refund", "pay_back"])
def test_an_intent_that_leads_only_to_an_effect_is_no_lookup_whatever_its_actions_tool(tool):
    text = TEXT.replace("tool: refund}", "tool: send_money}").replace("tool: get_stock", f"tool: {tool}")
    assert "which has an effect" in str(problems(text))
    also_reads = "rules:\n  - {id: look, when: {intent: refund, found: false}, action: ACT_GET}"
    assert book(text.replace("rules:", also_reads)).catalog.lookups["stock"].spec.tool == tool


def test_renaming_follows_into_the_arguments():
    renamed = engine.rename(rulebook.document, "fields", "order_id", "number")
    assert renamed["lookups"]["stock"]["arguments"]["query"]["note"] == "for {number}, {{rush}}"


@pytest.mark.parametrize(
    ("old", "new"),
    [("{tool: get_order, a", "{tool: other, a"), ("full: true", "full: false"), ("No such", "No")],
)
def test_a_changed_tool_lookup_that_an_effect_depends_on_may_loosen(old, new):
    before = TEXT.replace("{intent: refund}", "{intent: refund, found: true}")
    [change] = engine.diff(book(before), book(before.replace(old, new))).changes
    assert (change.subject, change.loosens) == ("lookup order", True)
