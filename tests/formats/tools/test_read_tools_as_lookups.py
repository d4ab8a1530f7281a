import pytest

from rules_app import engine
from rules_app.authoring.versions.drafts import blank_rulebook
from rules_app.formats import tools
from tests.agents import document_of, signed_in, words
from tests.formats.pages import make_draft
from tests.formats.tools.definitions import TEXT, WHOLE, function, record
from tests.formats.tools.test_tool_pages import give, pick

EXAMPLE = (
    '{"id": "Z-77", "paid": true, "total": 5, "on": "2026-03-31", "in": {"post code": "x"}, "api_key": "k"}'
)


def merged(definitions, example=None, base=None):
    found = tools.read_tools(engine.dump_json(definitions).encode()).tools
    name = found[0].name
    return tools.merge(
        base or blank_rulebook("Shop"), found, {name: "none"}, lookups={name: example}
    ).rulebook


def state_fields(rulebook):
    return {name: spec.type for name, spec in rulebook.catalog.fields.items() if spec.source == "state"}


def test_an_example_gives_fields_that_read_the_same_result_back():
    example = engine.parse_json(EXAMPLE)
    definitions = [function("findOrderById", order_id=TEXT), function("refund", order_id=TEXT)]
    rulebook = merged(definitions, example)
    assert rulebook.document["lookups"]["order"]["arguments"] == {"order_id": "{order_id}"}
    facts = rulebook.facts(engine.Situation(entities={"order_id": "Z-77"}, state={"order": example}))
    facts.resolve(state_fields(rulebook))
    assert {name: facts.values[name] for name in state_fields(rulebook)} == {
        "order_found": True,
        "read_order_id": "Z-77",
        "order_paid": True,
        "order_total": 5,
        "order_on": "2026-03-31",
        "order_api_key": "k",
        "order_in_post_code": "x",
    }
    assert rulebook.catalog.sensitive == ("order_api_key",)
    assert "Z-77" not in engine.dump_json(rulebook.document)
    assert merged(definitions, example, rulebook).document == rulebook.document


@pytest.mark.parametrize(
    ("output", "fields"),
    [
        (record(state={"enum": ["paid", "lost"]}), {"order_found": "boolean", "order_state": "enum"}),
        (record(result=record(items=WHOLE)), {"order_found": "boolean", "order_items": "integer"}),
        (record(result={"type": "boolean"}), {"order_value": "boolean"}),
        ({"$ref": "other.json"}, {"order_found": "boolean"}),
    ],
)
def test_an_output_schema_gives_the_fields(output, fields):
    definitions = [{"name": "get_order_details", "inputSchema": record(id=TEXT), "outputSchema": output}]
    assert state_fields(merged(definitions)) == fields


def test_only_a_tool_whose_level_has_no_effect_becomes_a_lookup(desk, author):
    client = signed_in(author)
    page = give(client, desk.live, [function("get_stock", sku=TEXT)])
    assert "only if it changes nothing" in words(pick(client, page, pick_0="on", lookup_0="on"))
    assert "as JSON" in words(pick(client, page, pick_0="on", level_0="none", example_0="left: 3"))
    make_draft(
        client, pick(client, page, pick_0="on", level_0="none", lookup_0="on", example_0='{"left": 3}')
    )
    assert document_of(desk.versions.latest("number"))["fields"]["stock_left"]["expr"] == "stock.left"
