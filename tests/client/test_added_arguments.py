from copy import deepcopy

import pytest
from jsonschema import Draft202012Validator
from openai.types.responses import FunctionTool

from console.client.tools import AddedArguments

REASON = {"type": "string", "enum": ["health", "other"], "description": "Why."}
ADDED = {"cancel": {"reason": REASON}}
OPEN = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
CLOSED = OPEN | {"additionalProperties": False}


def extended(definition):
    before = deepcopy(definition)
    (after,) = AddedArguments().extend([definition], ADDED)
    assert definition == before
    return after


def schema_of(definition):
    tool = definition.get("function", definition)
    return tool.get("parameters") or tool.get("input_schema") or tool["inputSchema"]


@pytest.mark.parametrize(
    "definition",
    [
        {"type": "function", "function": {"name": "cancel", "parameters": CLOSED}},
        {"type": "function", "name": "cancel", "parameters": CLOSED, "strict": False},
        {"name": "cancel", "input_schema": CLOSED},
        {"name": "cancel", "input_schema": CLOSED, "strict": True},
        {"name": "cancel", "inputSchema": CLOSED},
    ],
)
def test_each_shape_gains_an_optional_argument(definition):
    after = extended(definition)
    assert after.keys() == definition.keys()
    assert schema_of(after) == CLOSED | {"properties": {"id": {"type": "string"}, "reason": REASON}}


@pytest.mark.parametrize(
    "definition",
    [
        {"type": "function", "function": {"name": "cancel", "parameters": CLOSED, "strict": True}},
        {"type": "function", "name": "cancel", "parameters": CLOSED, "strict": True},
        {"type": "function", "name": "cancel", "parameters": CLOSED},
    ],
)
def test_a_strict_schema_requires_the_argument_and_lets_it_be_null(definition):
    schema = schema_of(extended(definition))
    assert (schema["required"], schema["additionalProperties"]) == (["id", "reason"], False)
    fits = Draft202012Validator(schema).is_valid
    assert [fits({"id": "1", "reason": one}) for one in (None, "health", "whim")] == [True, True, False]


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#/$defs/Input", "$defs": {"Input": CLOSED}},
        {"type": "object", "allOf": [{"$ref": "#/$defs/Input"}], "$defs": {"Input": CLOSED}},
        {"type": "object", "oneOf": [CLOSED, CLOSED | {"required": ["other"]}]},
    ],
)
def test_a_schema_in_parts_takes_the_argument(schema):
    fits = Draft202012Validator(schema_of(extended({"name": "cancel", "inputSchema": schema}))).is_valid
    assert fits({"id": "1", "reason": "health"}) and fits({"id": "1"})
    assert not fits({"id": "1", "force": True})


def test_a_tool_with_no_schema_gets_one():
    after = extended({"type": "function", "function": {"name": "cancel"}})
    assert schema_of(after) == {"type": "object", "properties": {"reason": REASON}}


def test_an_sdks_model_comes_back_as_one():
    after = extended(FunctionTool(type="function", name="cancel", parameters=OPEN, strict=False))
    assert isinstance(after, FunctionTool) and after.parameters["properties"]["reason"] == REASON


def test_other_tools_are_left_as_they_are():
    others = [
        {"type": "web_search"},
        {"type": "custom", "name": "cancel"},
        {"name": "ask", "inputSchema": OPEN},
    ]
    assert AddedArguments().extend(deepcopy(others), ADDED) == others


def test_only_what_was_added_is_stripped():
    added, params = AddedArguments(), {"id": "1", "reason": "health"}
    assert added.strip("cancel", params, ["reason"]) == {"id": "1"}
    once = added.extend([{"name": "cancel", "inputSchema": OPEN}], ADDED)
    assert added.extend(once, ADDED) == once
    assert added.strip("cancel", params) == {"id": "1"}
    own = [{"name": "cancel", "inputSchema": {"properties": {"reason": {"type": "string"}}}}]
    assert added.extend(deepcopy(own), ADDED) == own
    assert added.strip("cancel", params, ["reason"]) == params


@pytest.mark.parametrize("wrong", [[print], {"name": "cancel"}])
def test_what_is_not_a_list_of_definitions_is_refused(wrong):
    with pytest.raises(TypeError, match="definition"):
        AddedArguments().extend(wrong, ADDED)
