from functools import cache

import pytest

from rules_app import engine
from rules_app.language import Dialogue, understand
from tests.language.books import booking, example

MOVE = {"order_id": "SO1002", "new_address": "99 Oak Street"}
TABLE = {"guests": 4, "day": "2027-01-05", "area": "inside", "dishes": ["K11", "K12"]}


@cache
def restaurant():
    fields = {
        "guests": {"type": "integer"},
        "deposit": {"type": "number"},
        "day": {"type": "date"},
        "area": {"type": "enum", "values": ["inside", "terrace"]},
        "dishes": {"type": "list", "items": {"type": "string", "pattern": "K[0-9]{2}"}},
    }
    return engine.build(
        {
            "intents": {"book": {"examples": ["book a table"]}, "hello": {"examples": ["hello"]}},
            "fields": {name: spec | {"from": "user"} for name, spec in fields.items()},
            "actions": {"ACT_BOOK": {"level": "irreversible", "params": list(fields)}},
            "rules": [{"id": "R1", "when": {"intent": "book"}, "action": "ACT_BOOK"}],
        }
    )


def hear(book, message, waiting=None, asked=None, known=None):
    dialogue = Dialogue(waiting_intent=waiting, asked=asked, known=known or {}, today="2027-01-01")
    heard = understand(book, message, dialogue, None)
    return heard.intent, heard.entities, list(heard.dropped)


def each(text):
    return pytest.mark.parametrize("message", [part.strip() for part in text.split("|")])


@each("20 | 20 please | make it 20 | $20 | for 20 people | 二十 | 二十块吧 | no, 20 | twenty dollars, thanks")
def test_a_bare_answer_gives_its_number(message):
    assert hear(booking(), message, "book", "amount")[1] == {"amount": 20}


@each(
    """no, I do not want 20 | not 100 | what is the limit, 200? | where is my order 123 | wait one second
    | 20? | my friend got 50 | 不要20 | 最多200吗 | that one | give me 5 minutes | no 20 | less than 20"""
)
def test_a_number_among_other_words_is_no_answer(message):
    assert hear(booking(), message, "book", "amount")[1] == {}


@each("not tomorrow | are you open tomorrow? | I called yesterday | 明天不行")
def test_a_date_among_other_words_is_no_answer(message):
    assert hear(booking(), message, "book", "day")[1] == {}


@each("I dont know yet | let me talk to a human | let me check | 我还没想好 | not 99 Oak Street | 转人工")
def test_stalling_or_asking_for_a_person_is_no_address(message):
    assert hear(example("order_assistant"), message, "address_change", "new_address")[1] == {}


@pytest.mark.parametrize(
    ("message", "address"),
    [
        ("no, 97 Elm Street", "97 Elm Street"),
        ("no 97 Elm Street", "97 Elm Street"),
        ("97 Elm Street", "97 Elm Street"),
        ("不对，是南京路2号", "南京路2号"),
        ("no, 14 Return Road, Shanghai", "14 Return Road, Shanghai"),
        ("no, 97 Elm Street, not 99 Oak Street", "97 Elm Street"),
        ("not 99 Oak Street, 97 Elm Street", "97 Elm Street"),
    ],
)
def test_a_no_with_an_address_replaces_the_address(message, address):
    heard = hear(example("order_assistant"), message, "address_change", known=MOVE)
    assert heard == ("address_change", {"new_address": address}, [])


@each(
    """no, wrong address | not 99 Oak Street | 地址不对 | no, make it 6 | no, I don't want 99 Oak Street
    | no, it's Rose Cottage"""
)
def test_a_rejected_address_is_asked_for_again(message):
    heard = hear(example("order_assistant"), message, "address_change", known=MOVE)
    assert heard == ("address_change", {}, ["new_address"])


@each("no, cancel the order | no, cancel SO1001 | 不，我要取消订单")
def test_a_no_with_another_request_changes_the_topic(message):
    assert hear(example("order_assistant"), message, "address_change", known=MOVE)[0] == "cancellation"


@pytest.mark.parametrize(
    ("message", "entities"),
    [
        ("no, make it 6", {"guests": 6}),
        ("no, make it 6 guests", {"guests": 6}),
        ("no, tomorrow", {"day": "2027-01-02"}),
        ("no, 4 March 2027", {"day": "2027-03-04"}),
        ("no, 6 on the terrace", {"guests": 6, "area": "terrace"}),
        ("also K13", {"dishes": ["K11", "K12", "K13"]}),
        ("not K12", {"dishes": ["K11"]}),
        ("K13, not K12", {"dishes": ["K11", "K13"]}),
        ("no, K13", {"dishes": ["K13"]}),
    ],
)
def test_a_correction_changes_only_the_field_that_it_suits(message, entities):
    assert hear(restaurant(), message, "book", known=TABLE) == ("book", entities, [])


def test_a_number_that_suits_two_fields_drops_both_unless_one_is_named():
    known = TABLE | {"deposit": 20}
    assert hear(restaurant(), "no, make it 6", "book", known=known) == ("book", {}, ["guests", "deposit"])
    assert hear(restaurant(), "no, 6 guests", "book", known=known) == ("book", {"guests": 6}, [])


@pytest.mark.parametrize(
    ("message", "address"),
    [
        ("change the address of SO1002 to 5 Birch Lane", "5 Birch Lane"),
        ("I want to change my address to 14 Return Road for order SO1002", "14 Return Road"),
        ("把SO1002的地址改成上海市浦东新区世纪大道100号", "上海市浦东新区世纪大道100号"),
        ("change the address of SO1002 to my new home", None),
        ("I need to change the address on SO1002", None),
    ],
)
def test_a_first_message_may_give_the_one_free_text_value(message, address):
    entities = {"order_id": "SO1002"} | ({"new_address": address} if address else {})
    assert hear(example("order_assistant"), message) == ("address_change", entities, [])
