"""Anthropic allows 16 union-typed parameters in a schema, however many fields a rulebook has."""

import json

import jsonschema
import pytest

from rules_app import engine
from rules_app.language import Dialogue, Model, understand
from rules_app.language.planner import choose_actions
from tests.language.books import booking, example
from tests.language.model_server import ModelServer, error, understood, words

TYPES = {
    "text": {"type": "string"},
    "count": {"type": "integer"},
    "kind": {"type": "enum", "values": ["red", "blue"]},
    "flag": {"type": "boolean"},
    "tags": {"type": "list", "items": "string"},
    "any": {"type": "list"},
    "box": {"type": "object", "properties": {"w": "integer", "h": {"type": "integer", "optional": True}}},
}
GIVEN = {
    "text0": "hi",
    "count0": 0,
    "kind0": "red",
    "flag0": False,
    "tags0": ["x"],
    "box0": {"w": 2, "h": None},
}
LISTED = {name: [value] for name, value in GIVEN.items()} | {"text0": "hi", "box0": [{"w": 2, "h": []}]}


@pytest.fixture(scope="module")
def large():
    fields = {
        f"{name}{number}": spec | {"from": "user", "evidence": "none"}
        for name, spec in TYPES.items()
        for number in range(20)
    }
    rule = {"id": "R1", "when": {"intent": "order"}, "action": "ACT_ORDER"}
    actions = {"ACT_ORDER": {"level": "none", "params": list(fields)}}
    return engine.build(
        {"name": "Large", "fields": fields, "intents": {"order": {}}, "actions": actions, "rules": [rule]}
    )


def anthropic(write):
    """Rejects a schema over the limit, and otherwise gives an answer that must fit the schema."""

    def reply(body):
        schema = body["response_format"]["json_schema"]["schema"]
        if json.dumps(schema).count('"anyOf"') > 16:
            return error(401, "Too many parameters with union types.")
        jsonschema.validate(answer := write(schema), schema)
        return words(json.dumps(answer))

    return reply


def blank(schema):
    if schema.get("type") == "object":
        return {name: blank(part) for name, part in schema["properties"].items()}
    return {"string": "", "array": [], "number": 1}.get(schema.get("type"))


def hear(book, reply):
    with ModelServer(reply) as server:
        return understand(book, "hello", Dialogue(), Model([server.endpoint()], 30))


@pytest.mark.parametrize("book", [booking(), example("retail"), example("order_assistant")])
def test_an_answer_with_no_values_gives_none(book):
    understanding = hear(book, anthropic(blank))
    assert (understanding.model_unavailable, understanding.entities, understanding.dropped) == (False, {}, {})


def test_values_of_every_type_come_back_whether_or_not_the_schema_is_enforced(large):
    def write(schema):
        return blank(schema) | {"intent": "order", "entities": blank(schema)["entities"] | LISTED}

    for reply in (anthropic(write), understood("order", quotes={}, **GIVEN)):
        understanding = hear(large, reply)
        assert (understanding.entities, understanding.dropped) == (GIVEN, {})


def test_a_run_tells_an_empty_list_from_no_value(large):
    def write(schema):
        arguments = blank(schema["properties"]["actions"]["items"]["anyOf"][0])["arguments"]
        action = {"name": "order", "arguments": arguments | {"count1": [3], "tags1": [[]]}}
        return {"last_step": "worked", "next_goal": "", "actions": [action]}

    with ModelServer(anthropic(write)) as server:
        choice = choose_actions(Model([server.endpoint()], 30), large, {}).value
    assert choice.actions == [("order", {"count1": 3, "tags1": []})]
