import pytest

from rules_app import engine
from rules_app.language import sensitive_matches
from rules_app.language.sensitive import unread_parts

SECRET = {"from": "user", "sensitive": True}
FIELDS = {
    "card": {"type": "string", "pattern": "^[0-9]{8}$"} | SECRET,
    "codes": {"type": "list", "items": {"type": "string", "pattern": "K[0-9]{2}"}} | SECRET,
    "ticket": {"type": "string", "pattern": "T[0-9]{3}", "from": "user"},
}


@pytest.mark.parametrize(
    ("message", "found"),
    [
        ("not 12345678,87654321 for T123", ["12345678", "87654321"]),
        ("卡号１２３４５６７８谢谢", ["１２３４５６７８"]),
        ("card 1234 5678, no12121212", ["1234 5678", "12121212"]),
        ("k12 and K13", ["k12", "K13"]),
        ("T123 and 1234", []),
    ],
)
def test_whatever_fits_a_sensitive_pattern_is_found_as_typed(message, found):
    book = engine.build({"fields": FIELDS, "rules": [{"id": "R1", "action": "ACT_HANDOFF"}]})
    assert sensitive_matches(book.catalog, message) == found


def test_a_sensitive_value_that_only_a_precheck_reads_is_suspected_when_it_was_not_understood():
    unlock = {"level": "none", "prechecks": [{"expr": 'password != ""', "message": "No password."}]}
    book = engine.build(
        {
            "intents": {"unlock": {"examples": ["unlock my account"]}},
            "fields": {"password": {"type": "string"} | SECRET},
            "levels": {"none": {"effect": False}},
            "actions": {"ACT_UNLOCK": unlock},
            "rules": [{"id": "R1", "when": {"intent": "unlock"}, "action": "ACT_UNLOCK"}],
        }
    )
    assert unread_parts(book, "unlock my account with swordfish", "unlock", [], []) == ["swordfish"]
