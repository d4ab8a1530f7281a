import json

import pytest

from rules_app import engine
from tests.formats.tools.definitions import SHOP_API, TEXT, WHOLE, function, imported, read, record

INPUT = record(id=TEXT)
FLAT = {"name": "refund", "parameters": INPUT}
MCP = {"tools": [{"name": "refund", "inputSchema": INPUT}]}


def argument(schema, **more):
    (tool,) = read([{"name": "t", "parameters": record(x=schema) | more}]).tools
    assert not tool.fault
    return tool.arguments[0]


@pytest.mark.parametrize(
    "document",
    [
        [{"type": "function", "function": FLAT}],
        [{"type": "function", **FLAT}],
        {"model": "m", "tools": [{"type": "function", "function": FLAT}]},
        {"functions": [FLAT]},
        FLAT,
        [{"name": "refund", "input_schema": INPUT}],
        MCP,
        {"jsonrpc": "2.0", "id": 1, "result": MCP},
        f"```json\n{engine.dump_json(MCP)}\n```",
        engine.dump_yaml(MCP),
    ],
)
def test_each_way_to_write_a_tool_gives_the_same_rulebook(document):
    assert imported(document).rulebook.digest == imported([FLAT]).rulebook.digest
    assert imported(document).rulebook.document["actions"]["ACT_REFUND"]["params"] == ["id"]


@pytest.mark.parametrize(
    ("schema", "spec"),
    [
        ({"type": ["string", "null"]}, {"type": "string", "optional": True, "sends_null": True}),
        ({"anyOf": [WHOLE, {"type": "null"}]}, {"type": "integer", "optional": True, "sends_null": True}),
        ({"oneOf": [{"const": "a"}, {"const": "b"}]}, {"type": "enum", "values": ["a", "b"]}),
        ({"allOf": [{"enum": ["a", "b"]}, {"enum": ["b", "c"]}]}, {"type": "enum", "values": ["b"]}),
        ({"allOf": [{"type": "number"}, WHOLE]}, WHOLE),
        ({"type": "string", "format": "date"}, {"type": "date"}),
        ({"type": "INTEGER"}, WHOLE),
        ({"items": TEXT}, {"type": "list", "items": TEXT}),
        (
            record(["b"], a=TEXT, b=TEXT),
            {"type": "object", "properties": {"a": TEXT, "b": TEXT | {"optional": True}}},
        ),
    ],
)
def test_a_schema_becomes_a_type_with_nothing_to_report(schema, spec):
    assert (argument(schema).spec, argument(schema).shape.notes) == (spec, [])


@pytest.mark.parametrize(
    ("schema", "note"),
    [
        (WHOLE | {"multipleOf": 5}, "`x`: its `multipleOf` is not checked."),
        (record(a={"items": TEXT | {"format": "email"}}), "`x.a[]`: its format, `email`, is not checked."),
        (TEXT | {"pattern": "(?=a)"}, "is not RE2"),
        ({"anyOf": [WHOLE | {"minimum": 1}, TEXT]}, "it is not checked that x must be at least 1"),
        ({"oneOf": [record(a=TEXT), record(b=TEXT)]}, "which of its alternatives it fits is not checked"),
        ({}, "it has no type, so any value is accepted"),
        ({"type": "object"}, "free-form object"),
        (record(a=TEXT) | {"additionalProperties": True}, "properties that it does not list are not checked"),
        ({"type": "array"}, "its items have no one type"),
        (WHOLE | {"default": 10}, "rules see null and not the default, 10"),
    ],
)
def test_what_cannot_be_expressed_is_reported(schema, note):
    assert note in " ".join(argument(schema).shape.notes)


@pytest.mark.parametrize(
    ("pattern", "hit", "miss"),
    [
        ("[0-9]", "a1\nb", "ab"),
        ("^a|b$", "ax", "xa"),
        ("^A[0-9]+$", "A12", "A12x"),
        (r"^[\u4e00-\u9fa5]$", "好", "a"),
    ],
)
def test_a_pattern_matches_where_json_schemas_does(pattern, hit, miss):
    field = imported([function("t", x=TEXT | {"pattern": pattern})]).rulebook.catalog.fields["x"]
    assert engine.fits(field, hit) and not engine.fits(field, miss)


def test_a_schema_that_holds_itself_is_checked_down_to_where_it_does():
    node = {"$ref": "#/$defs/Node"}
    found = argument(dict(node), **{"$defs": {"Node": record(name=TEXT, children={"items": node})}})
    assert found.spec["properties"] == {
        "name": TEXT,
        "children": {"type": "list", "items": {"type": "object"}},
    }
    assert "holds itself" in found.shape.notes[0]


def test_text_that_cannot_be_stored_never_reaches_a_note_or_a_fault():
    (tool,) = read(json.dumps([function("t", x={"anyOf": [TEXT, {"type": "\ud800"}]})])).tools
    assert "\ufffd" in tool.fault


def nested(depth):
    return record(a=nested(depth - 1)) if depth else TEXT


def doubling(name):
    levels = {str(n): record(**{k: {"$ref": f"#/$defs/{n + 1}"} for k in "abcd"}) for n in range(9)}
    return {"name": name, "parameters": {"$ref": "#/$defs/0", "$defs": levels | {"9": TEXT}}}


@pytest.mark.parametrize(
    ("entry", "fault"),
    [
        (function("t", x={"$ref": "https://shop.example/order.json"}), "is never fetched"),
        (function("t", x={"$ref": "#/nowhere"}), "refers to nothing"),
        (function("t", x={"type": "strnig"}), "did you mean `string`?"),
        (function("t", x={"properties": []}), "`properties` must be a map"),
        (function("t", x=WHOLE | {"minimum": "1"}), "`minimum` must be a number"),
        (function("t", x=nested(13)), "nested more than 12"),
        (doubling("t"), "more than 10,000 parts"),
        (function("fine"), "an earlier tool has the same name"),
        ({"type": "web_search"}, "not a function"),
        ({"name": "t", "params": INPUT}, "did you mean `parameters`?"),
    ],
)
def test_a_tool_that_cannot_be_imported_says_why_and_spares_the_others(entry, fault):
    fine, broken = read([function("fine"), entry]).tools
    assert not fine.fault and fault in broken.fault


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("", "holds no tools"),
        ({"rules": []}, "holds no tools"),
        ('[{"name": }]', "not valid JSON"),
        ({"swagger": "1.2"}, "convert it to OpenAPI 3 or Swagger 2"),
        ({"jsonrpc": "2.0", "error": {}}, "a JSON-RPC error"),
        ([{"name": f"t{n}"} for n in range(2001)], "more than 2,000 tools"),
        ([doubling(f"t{n}") for n in range(40)], "more than 150,000 parts"),
        (" " * 10_000_001, "larger than 10 MB"),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(document, message):
    with pytest.raises(engine.InvalidValue, match=message):
        read(document)


def test_an_operations_path_query_and_body_are_its_arguments():
    get, _, refund = read(SHOP_API).tools
    assert (get.name, get.hint) == ("get_orders_order_id", "read-only")
    assert get.arguments[1].spec == {"type": "enum", "values": ["en", "no"], "optional": True}
    assert "`X-Trace` is a header parameter" in get.notes[0]
    assert [one.name for one in refund.arguments] == ["order-id", "notify", "amount", "note"]


def test_the_host_is_never_taken_from_the_document_and_a_hint_never_sets_a_level():
    document = imported(SHOP_API).rulebook.document
    assert "shop.example" not in engine.dump_json(document)
    assert {(action["level"], action.get("run")) for action in document["actions"].values()} == {
        ("irreversible", None)
    }


def test_a_named_connection_runs_only_what_can_be_sent_faithfully():
    merged = imported(SHOP_API, connection="shop")
    assert [action.get("run") for action in merged.rulebook.document["actions"].values()] == [
        {"connection": "shop", "get": "/orders/{order_id}"},
        None,
        {"connection": "shop", "post": "/orders/{order_id}/refunds?notify={notify}"},
    ]
    assert (
        "cancelOrder: Only your own code can run it, since `force` is an optional query parameter."
        in merged.notes
    )


def test_a_path_that_names_a_host_is_not_run():
    merged = imported({"openapi": "3.1.0", "paths": {"//shop.example/x": {"get": {}}}}, connection="shop")
    assert "the host comes from the connection" in merged.notes[0]


SWAGGER = """
swagger: "2.0"
parameters:
  Id: {name: id, in: path, required: true, type: integer, minimum: 1}
paths:
  /parcels/{id}:
    parameters: [{$ref: "#/parameters/Id"}]
    put:
      parameters: [{name: parcel, in: body, required: true, schema: {$ref: "#/definitions/Parcel"}}]
    post:
      parameters:
        - {name: tags, in: formData, required: true, type: array, items: {type: string}}
        - {name: photo, in: formData, type: file}
definitions:
  Parcel: {properties: {owner: {type: string, x-nullable: true}}}
"""


def test_swagger_2_is_read_as_openapi_3_is():
    put, post = ({one.name: one.spec for one in tool.arguments} for tool in read(SWAGGER).tools)
    assert put == {"id": WHOLE, "owner": TEXT | {"optional": True, "nullable": True}}
    assert post == {"id": WHOLE, "tags": {"type": "list", "items": TEXT}, "photo": TEXT | {"optional": True}}
    actions = imported(SWAGGER, connection="shop").rulebook.document["actions"].values()
    assert [action.get("run") for action in actions] == [{"connection": "shop", "put": "/parcels/{id}"}, None]


@pytest.mark.parametrize(
    ("places", "path"),
    [(["query"], "/jobs/{job}?job={job}"), (["path", "query"], "/jobs/{job}?job={job_query}")],
)
def test_a_name_may_be_in_both_the_path_and_the_query(places, path):
    parameters = [{"name": "job", "in": place, "required": True, "schema": TEXT} for place in places]
    document = {"openapi": "3.1.0", "paths": {"/jobs/{job}": {"get": {"parameters": parameters}}}}
    (action,) = imported(document, connection="shop").rulebook.document["actions"].values()
    assert action["run"]["get"] == path


def test_a_namespace_is_part_of_its_functions_names():
    spaces = [
        {"type": "namespace", "name": name, "tools": [{"type": "function", **FLAT}]} for name in ("a", "b")
    ]
    assert list(imported({"tools": spaces}).rulebook.catalog.intents) == ["a.refund", "b.refund"]


def test_only_a_transfer_to_a_person_hands_off():
    names = ["transfer_to_human_agents", "escalateToLiveAgent", "transfer_funds", "transfer_to_billing_agent"]
    actions = imported([function(name) for name in names]).rulebook.document["actions"].values()
    assert [action["tool"] for action in actions if action.get("hands_off")] == names[:2]
