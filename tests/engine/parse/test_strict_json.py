"""Two parsers share the work of `parse_json`. Its answer does not depend on which of them reads a text."""

from decimal import Decimal

import pytest

from rules_app import engine


@pytest.mark.parametrize("around", ["{}", "[{}]", '{{"3e4 ]": {} }}', '["\\\\", "\\"", {},0]'])
@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("1.50", Decimal("1.50")),
        ("1E+2", 100),
        ("1.0e1", 10),
        ("25e-1", Decimal("2.5")),
        ("9" * 80, 10**80 - 1),
    ],
)
def test_a_number_is_exact_wherever_it_stands(around, written, meant):
    assert repr(meant) in repr(value := engine.parse_json(around.format(written)))
    assert ("Decimal" in repr(value)) == isinstance(meant, Decimal)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('{"a": 1, "\\u0061": 2}', "appears twice"),
        ("[NaN]", "not a JSON number"),
        ("[1e999]", "too many digits"),
        (f"0.{'1' * 113}", "too many digits"),
        ("[1,]", "line 1, column"),
    ],
)
def test_a_fault_is_named(text, fault):
    with pytest.raises(engine.InvalidValue, match=fault):
        engine.parse_json(text)


@pytest.mark.parametrize("level", ["[", '["]",', '["\\"]",', '["\\\\","]",', '[[],"",'])
def test_brackets_in_strings_do_not_hide_depth(level):
    assert engine.parse_json(level * 64 + "1" + "]" * 64)
    with pytest.raises(engine.InvalidValue, match="more than 64 levels"):
        engine.parse_json(level * 65 + "1" + "]" * 65)


@pytest.mark.parametrize("escape", ["\\u0000", "\\ud800", "\\uDFFF"])
def test_an_unstorable_character_in_a_lines_state_is_replaced(escape):
    rulebook = engine.build({"lookups": {"order": {}}, "rules": []})
    situation = rulebook.situation_in(f'{{"state": {{"order": ["a{escape}"]}}, "now": "2026-01-01"}}', None)
    assert situation.state == {"order": ["a\ufffd"]}
