import pytest

from rules_app import engine

FIELDS = {
    "total": {"from": "user", "type": "number", "label": "Order total"},
    "cabin": {"from": "user", "type": "enum", "values": ["basic_economy", "economy", "business"]},
    "insured": {"from": "user", "type": "boolean"},
    "day": {"from": "user", "type": "date"},
    "note": {"from": "user", "type": "string", "optional": True},
}


@pytest.mark.parametrize(
    ("name", "cell", "words"),
    [
        ("total", {"gt": 500}, "Order total is over 500"),
        ("total", {"gte": 5, "lte": 9}, "Order total is from 5 to 9"),
        ("total", [0, {"gte": 5, "lt": 9}], "Order total is 0 or at least 5 but under 9"),
        ("cabin", ["basic_economy", "economy"], "Cabin is basic economy or economy"),
        ("cabin", {"not": ["economy", "business"]}, "Cabin is neither economy nor business"),
        ("insured", False, "Insured is no"),
        ("day", {"lte": "2025-01-31"}, "Day is on or before 2025-01-31"),
        ("note", None, "Note is not given"),
        ("note", {"not": None}, "Note is given"),
        ("note", {"not": [None, None]}, "Note is given"),
        ("note", {"not": "a or b"}, "Note is given, and is not “a or b”"),
        ("intent", "cancel_order", "Intent is “Cancel order”"),
    ],
)
def test_a_cell_reads_as_a_phrase(name, cell, words):
    rule = {"id": "R1", "when": {name: cell}, "action": "ACT_REFUSE"}
    rulebook = engine.build({"fields": FIELDS, "rules": [rule]})
    assert engine.condition_words(rulebook.catalog, name, rulebook.rules[0].cells[name]) == words
