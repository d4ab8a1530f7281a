"""Whatever a tool's schema allows passes screening and the type checks, and is granted as it was sent."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from rules_app import engine
from rules_app.gate.arguments import as_arguments
from rules_app.gate.instructions import Instruction
from rules_app.gate.screen import from_tool_call, screen, under_field_names
from tests.formats.tools.definitions import TEXT, WHOLE, function, imported, record

NAMES = ["id", "type", "ship-to", "when"]
ANYTHING = st.sampled_from([None, True, 0, 2.5, "", "x", [], [1, "a"], {}, {"deep": [None]}])
# A schema, with the values that it allows.
SCALARS = [
    (TEXT, st.sampled_from(["", "a b", "好"])),
    (WHOLE, st.integers(-5, 5)),
    (WHOLE | {"minimum": 1, "maximum": 3}, st.integers(1, 3)),
    ({"type": "number", "exclusiveMinimum": 10}, st.sampled_from([10.5, 11])),
    ({"type": "boolean"}, st.booleans()),
    ({"type": "null"}, st.none()),
    (TEXT | {"format": "date"}, st.just("2027-03-04")),
    (TEXT | {"pattern": "^A[0-9]$"}, st.just("A1")),
    (TEXT | {"enum": ["today", "never"]}, st.sampled_from(["today", "never"])),
    ({"enum": ["auto", 5, False, None]}, st.sampled_from(["auto", 5, False, None])),
    ({"const": 7}, st.just(7)),
    ({"type": ["string", "integer", "null"], "maxLength": 2}, st.sampled_from(["ab", 1234, None])),
    ({"type": "object"}, st.dictionaries(st.sampled_from(NAMES), ANYTHING, max_size=2)),
    ({}, ANYTHING),
]


@st.composite
def objects(draw, parts, other_names=NAMES):
    properties = draw(st.dictionaries(st.sampled_from(NAMES), parts, min_size=1, max_size=3))
    optional = draw(st.sets(st.sampled_from(list(properties))))
    schema = record(optional, **{name: part for name, (part, _) in properties.items()})
    values = {name: allowed for name, (_, allowed) in properties.items()}
    if draw(st.booleans()):
        schema["additionalProperties"] = True
        values = dict.fromkeys(other_names, ANYTHING) | values
    required = {name: values.pop(name) for name in schema["required"]}
    return schema, st.fixed_dictionaries(required, optional=values)


def containers(parts):
    lists = parts.map(lambda part: ({"type": "array", "items": part[0]}, st.lists(part[1], max_size=2)))
    unions = st.builds(
        lambda key, options: ({key: [one for one, _ in options]}, st.one_of([one for _, one in options])),
        st.sampled_from(["anyOf", "oneOf"]),
        st.lists(parts, min_size=2, max_size=3),
    )
    return st.one_of(lists, unions, objects(parts))


SCHEMAS = st.recursive(st.sampled_from(SCALARS), containers, max_leaves=6)


def granted(rulebook, name, arguments):
    """The arguments with which the call would be granted, or None if it would not be."""
    proposal = under_field_names(from_tool_call(name, json.dumps(arguments), {}), rulebook.catalog)
    proposal = screen(proposal, rulebook)
    evaluation = rulebook.evaluate(engine.Situation(proposal.intent, proposal.entities))
    if proposal.refusal or evaluation.decision.outcome != "hold":
        return None
    sent = as_arguments(evaluation.decision.params, Instruction.of(evaluation).naming)
    return json.loads(engine.dump_json(sent))


@settings(deadline=None)
@given(objects(SCHEMAS, ["extra", "*"]), st.data())
def test_a_generated_call_is_granted_as_it_was_sent(tool, data):
    schema, calls = tool
    rulebook = imported(json.dumps([{"name": "act", "parameters": schema}])).rulebook
    for call in data.draw(st.lists(calls, min_size=4, max_size=4)):
        # `oneOf` rules out a value that fits two alternatives.
        if Draft202012Validator(schema).is_valid(call):
            assert granted(rulebook, "act", call) == call


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"anyOf": [TEXT | {"enum": ["today"]}, WHOLE]}, "never"),
        ({"anyOf": [TEXT | {"enum": ["today"]}, WHOLE]}, 1.5),
        ({"oneOf": [record(a=TEXT), record(a={"items": TEXT})]}, {"a": 1}),
        (record(a=TEXT) | {"additionalProperties": True}, {"a": 1, "b": 1}),
    ],
)
def test_a_value_that_fits_no_alternative_is_not_granted(schema, value):
    assert granted(imported([function("act", x=schema)]).rulebook, "act", {"x": value}) is None


def test_a_null_is_sent_only_to_a_tool_that_takes_it():
    tools = [
        function("set", ["owner"], owner={"type": ["string", "null"]}),
        function("find", ["owner"], owner=TEXT),
    ]
    rulebook = imported(tools).rulebook
    assert [granted(rulebook, name, {"owner": None}) for name in ("set", "find")] == [{"owner": None}, {}]


def test_an_unlisted_argument_cannot_slip_past_the_rules_on_a_field_of_its_name():
    tools = [{"name": "act", "parameters": {"additionalProperties": True}}, function("other", force=TEXT)]
    rulebook = imported(tools).rulebook
    assert granted(rulebook, "act", {"colour": "red"}) == {"colour": "red"}
    assert granted(rulebook, "act", {"force": "yes"}) is None
