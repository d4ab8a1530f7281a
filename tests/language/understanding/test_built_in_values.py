from decimal import Decimal

import pytest

from rules_app import engine
from rules_app.language import Dialogue, understand
from tests.language.books import booking, desk, example


def hear(book, message, waiting=None, asked=None, **known):
    understanding = understand(
        book, message, Dialogue(waiting_intent=waiting, asked=asked, known=known), None
    )
    return understanding.intent if understanding.confidence >= 0.5 else None, understanding.entities


def with_fields(**fields):
    return engine.build(
        {
            "intents": {"pay": {"examples": ["pay the bill"]}},
            "fields": {name: spec | {"from": "user"} for name, spec in fields.items()},
            "actions": {"ACT_PAY": {"level": "irreversible", "params": list(fields)}},
            "rules": [{"id": "R1", "action": "ACT_PAY"}],
        }
    )


@pytest.mark.parametrize(
    "message",
    ["refund A1001.", "refund a1001", "我要退款A1001谢谢", "退款Ａ１００１", "refund A1001, yes A1001"],
)
def test_a_pattern_finds_its_value(message):
    assert hear(desk(), message) == ("refund", {"order_id": "A1001"})


@pytest.mark.parametrize("token", ["A10015", "BA1001", "A1001-2", "A100"])
def test_a_pattern_finds_only_whole_tokens(token):
    assert hear(desk(), f"refund {token}") == ("refund", {})


def test_two_candidates_give_no_value():
    understanding = understand(desk(), "refund A1001 A1002", Dialogue(), None)
    assert (understanding.entities, list(understanding.dropped)) == ({}, ["order_id"])


def test_a_value_that_suits_two_fields_goes_only_to_the_one_asked_for():
    account = {"type": "string", "pattern": "K[0-9]+"}
    book = with_fields(source=account, target=account)
    assert hear(book, "pay K12") == ("pay", {})
    assert hear(book, "K12", "pay", "target") == ("pay", {"target": "K12"})


def test_a_loose_pattern_does_not_take_ordinary_words():
    book = with_fields(
        currency={"type": "string", "pattern": "[A-Z]{3}"}, memo={"type": "string", "pattern": ".{2,80}"}
    )
    assert hear(book, "pay the bill in EUR") == ("pay", {"currency": "EUR"})
    assert hear(book, "eur", "pay", "currency") == ("pay", {"currency": "EUR"})
    assert hear(book, "March rent", "pay", "memo") == ("pay", {"memo": "March rent"})


@pytest.mark.parametrize(
    ("message", "entities"),
    [
        ("book a trip with my gift card", {"payment": "gift_card"}),
        ("book a trip, cash, not card", {"payment": "cash"}),
        ("book a trip, cash or card", {}),
        ("book T123 with X01 and X02", {"ticket": "T123", "extras": ["X01", "X02"]}),
        ("book a trip for 3", {}),
    ],
)
def test_enums_and_lists_are_found_unasked_but_numbers_are_not(message, entities):
    assert hear(booking(), message) == ("book", entities)


@pytest.mark.parametrize(
    ("asked", "message", "value"),
    [
        ("amount", "$1,020.50 please", Decimal("1020.50")),
        ("amount", "五十块", 50),
        ("amount", "20 or 30", None),
        ("seats", "three", 3),
        ("seats", "2.5", None),
        ("seats", "one moment", None),
        ("day", "4 March 2026", "2026-03-04"),
        ("day", "2026年3月4日", "2026-03-04"),
        ("day", "31/3/2026", "2026-03-31"),
        ("day", "3/4/2026", None),
        ("day", "2026-02-30", None),
        ("insured", "yes please", True),
        ("insured", "不用了", False),
        ("insured", "maybe", None),
        ("payment", "用支付宝", "支付宝"),
        ("email", "It's Bo.Li@example.org.", "bo.li@example.org"),
        ("guests", "Ann, Bo and Cy", ["Ann", "Bo", "Cy"]),
        ("item_id", "I think it was #W123", "#W123"),
        ("address", "It's 12 High Street, thanks", "12 High Street"),
        ("address", "I don't know", None),
        ("address", "no", None),
        ("address", "why do you need that?", None),
    ],
)
def test_the_answer_to_a_question_is_read_by_the_fields_type(asked, message, value):
    assert hear(booking(), message, "book", asked) == ("book", {} if value is None else {asked: value})


def test_a_date_may_be_relative_when_today_is_given():
    def day(message):
        dialogue = Dialogue(waiting_intent="book", asked="day", today="2026-12-31")
        return understand(booking(), message, dialogue, None).entities.get("day")

    assert [day("tomorrow"), day("后天"), day("March 4")] == ["2027-01-01", "2027-01-02", None]


@pytest.mark.parametrize(
    "message",
    [
        "A1001",
        "it's A1001, thanks",
        "my order number is A1001",
        "order A1001",
        "订单号是A1001",
        "hello, A1001",
    ],
)
def test_a_bare_answer_keeps_the_waiting_intent(message):
    assert hear(desk(), message, "refund", "order_id") == ("refund", {"order_id": "A1001"})


@pytest.mark.parametrize(
    "message",
    ["no, I meant A1002", "A1002, not A1001", "yes but for A1002", "不是A1001，是A1002", "no, make it A1002"],
)
def test_a_correction_while_a_confirmation_waits_gives_the_new_value(message):
    assert hear(desk(), message, "refund", order_id="A1001") == ("refund", {"order_id": "A1002"})


def test_a_value_that_is_declined_is_not_taken():
    assert hear(desk(), "no, don't refund A1001", "refund", order_id="A1001") == (None, {})
    assert hear(desk(), "Don't refund A1001, refund A1002") == ("refund", {"order_id": "A1002"})
    assert hear(desk(), "I don't want A1001 now, please refund it") == ("refund", {"order_id": "A1001"})


def test_a_correction_changes_the_only_number():
    book = with_fields(amount={"type": "number"})
    assert hear(book, "no, make it 30", "pay", amount=50) == ("pay", {"amount": 30})


def test_another_request_with_a_value_is_a_change_of_topic():
    assert hear(desk(), "where is A1002?", "refund", order_id="A1001") == ("track", {"order_id": "A1002"})
    assert hear(desk(), "where is my order A1002", "refund", "order_id") == ("track", {"order_id": "A1002"})


@pytest.mark.parametrize(
    ("message", "intent"),
    [
        ("never mind, where is my order?", "logistics_query"),
        ("where is my parcel", "logistics_query"),
        ("算了，我的快递到哪了", "logistics_query"),
        ("actually just cancel it", "cancellation"),
        ("我要退货", "return_request"),
        ("hello", "small_talk"),
        ("never mind", None),
        ("算了", None),
        ("I want to change my address", "address_change"),
    ],
)
def test_a_change_of_topic_is_not_swallowed_as_an_address(message, intent):
    assert hear(example("order_assistant"), message, "address_change", "new_address") == (intent, {})


@pytest.mark.parametrize(
    ("message", "address"),
    [
        ("12 Harbour Street, Leeds", "12 Harbour Street, Leeds"),
        ("please send it to 5 Parcel Lane", "5 Parcel Lane"),
        ("The new address is Flat 2, 9 Return Road.", "Flat 2, 9 Return Road"),
        ("Can you send it to 4 Elm Road?", "4 Elm Road"),
        ("我要改到北京市海淀区1号", "北京市海淀区1号"),
        ("My office, 5 King Road", "My office, 5 King Road"),
        ("1 Good Morning Road", "1 Good Morning Road"),
        ("新地址是杭州市青石巷 5 号，3 楼", "杭州市青石巷 5 号，3 楼"),
        ("改成北京市朝阳区物流园8号", "北京市朝阳区物流园8号"),
        ("请寄到上海市快递路 1 号。", "上海市快递路 1 号"),
    ],
)
def test_an_address_is_kept_as_it_was_typed(message, address):
    heard = hear(example("order_assistant"), message, "address_change", "new_address")
    assert heard == ("address_change", {"new_address": address})


@pytest.mark.parametrize(
    ("message", "entities"),
    [
        ("no, I meant SO1001", {"order_id": "SO1001"}),
        ("no, make it 14 Harbour Street", {"new_address": "14 Harbour Street"}),
        ("不对，应该是青石巷 6 号", {"new_address": "青石巷 6 号"}),
    ],
)
def test_a_correction_goes_to_the_order_or_the_address(message, entities):
    known = {"order_id": "SO1002", "new_address": "12 Harbour Street"}
    assert hear(example("order_assistant"), message, "address_change", **known) == (
        "address_change",
        entities,
    )
