"""Messages that are given per language."""

from copy import deepcopy

import pytest

from rules_app import engine, formats
from tests.language.books import desk, example

ORDER = {"customer_id": "c1", "status": "paid", "total": 5, "refunded": False}


def with_confirmation(message):
    document = deepcopy(desk().document)
    document["actions"]["ACT_REFUND"]["say"]["confirm"] = message
    return engine.build(document)


@pytest.mark.parametrize(
    ("language", "reply"),
    [
        ("en", "Refund A1001?"),
        ("pt-BR", "Reembolso de A1001?"),
        ("pt-PT", "Reembolso de A1001?"),
        ("de", "Refund A1001?"),
        ("zh", "退款 5 吗？ (order id: A1001)"),
    ],
)
def test_the_question_is_in_the_nearest_language_and_shows_every_value(language, reply):
    book = with_confirmation(
        {"en": "Refund {order_id}?", "zh": "退款 {total} 吗？", "pt-BR": "Reembolso de {order_id}?"}
    )
    line = {"intent": "refund", "entities": {"order_id": "A1001"}, "context": {"customer_id": "c1"}}
    assert (
        book.evaluate(book.situation(line | {"state": {"order": ORDER}, "language": language})).reply == reply
    )


@pytest.mark.parametrize(
    ("message", "problem"),
    [
        ({"english": "Sure?"}, "is not a language code"),
        ("[en] Sure? [cn] 确定？", "is not a language code"),
        ("[en] Sure? [en] Really?", "is given twice"),
        ({"en": "Sure?", "zh": ""}, "has no text"),
        ({"en": 5}, "put it in quotes"),
        ({}, "it has no language"),
        ({"en": "Sure?", "zh": "{totl}"}, "did you mean `total`"),
    ],
)
def test_a_fault_in_any_language_is_reported(message, problem):
    with pytest.raises(engine.InvalidRulebook, match=problem):
        with_confirmation(message)


def test_a_map_and_a_forms_text_are_the_same_message_and_yaml_shows_the_map():
    as_map = with_confirmation({"en": "Sure?", "zh": "确定？"})
    assert as_map.digest == with_confirmation("[en] Sure? [zh] 确定？").digest
    written = engine.parse_yaml(formats.write(as_map.document, "yaml").content.decode())
    assert written["actions"]["ACT_REFUND"]["say"]["confirm"] == {"en": "Sure?", "zh": "确定？"}


def test_a_rename_reaches_every_language():
    renamed = engine.rename(example("order_assistant").document, "fields", "total", "price")
    confirm = engine.by_language(renamed["actions"]["ACT_CANCEL_ORDER"]["say"]["confirm"])
    assert ["{price}" in text for text in confirm.values()] == [True, True]
