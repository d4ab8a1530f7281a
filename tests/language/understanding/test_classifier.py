import pytest

from rules_app import engine
from rules_app.language import Dialogue, understand
from tests.language.books import desk, example, public_rows, with_intents

GIBBERISH = [
    "asdf qwer zxcv",
    "xkcd jjj plmokn",
    "the the the",
    "lorem ipsum dolor",
    "鑫燚犇淼",
    "?!",
    "",
    "A1001",
]


def sure_of(book, message):
    understanding = understand(book, message, Dialogue(), None)
    return understanding.intent if understanding.confidence >= 0.5 else None


@pytest.mark.parametrize(
    ("message", "intent"),
    [
        ("I want a refund for order A1001", "refund"),
        ("please refund A1001", "refund"),
        ("Can I get my money back for A1001?", "refund"),
        ("I'd like A1001 refunded", "refund"),
        ("我要退款 A1001", "refund"),
        ("A1001 退款", "refund"),
        ("where is my order A1003", "track"),
        ("track A1003", "track"),
        ("我的订单A1003到哪了", "track"),
        ("what time do you close", "chitchat"),
        ("Hello! Could you refund my order A1001? Thanks", "refund"),
        ("hi", "chitchat"),
        ("thanks", "chitchat"),
        ("give me a joke", None),
        ("I want a pizza", None),
        ("我要吃饭", None),
    ],
)
def test_three_intents_of_four_examples_pass_the_default_threshold(message, intent):
    assert sure_of(desk(), message) == intent


@pytest.mark.parametrize("name", ["refund_desk", "order_assistant", "retail"])
def test_gibberish_falls_below_the_threshold(name):
    assert {sure_of(example(name), message) for message in GIBBERISH} == {None}


@pytest.mark.parametrize(
    ("message", "intent"),
    [
        ("please don't cancel SO1001", None),
        ("I don't want a refund, where is my parcel?", "logistics_query"),
        ("不要取消订单", None),
        ("我不想退货，查一下物流", "logistics_query"),
        ("I don't want this order any more", "cancellation"),
        ("不想买了", "cancellation"),
    ],
)
def test_declining_something_is_not_asking_for_it(message, intent):
    assert sure_of(example("order_assistant"), message) == intent


def test_one_intent_does_not_take_every_message():
    book = with_intents({"refund": {"examples": ["I want my money back"]}})
    assert sure_of(book, "money back please") == "refund"
    assert {sure_of(book, message) for message in GIBBERISH} == {None}


def test_an_intent_with_no_examples_is_known_by_its_name_and_description():
    book = with_intents({"openAccount": {}, "x1": {"description": "Report a stolen card."}, "42": {}})
    assert [sure_of(book, "open an account"), sure_of(book, "my card was stolen")] == ["openAccount", "x1"]


def test_undeclared_intents_come_from_the_rules():
    rules = [
        {"id": name, "when": {"intent": name}, "action": "ACT_HANDOFF"} for name in ("pay_bill", "complain")
    ]
    assert sure_of(engine.build({"rules": rules}), "I want to pay my bill") == "pay_bill"


def test_with_no_intents_nothing_is_understood():
    understanding = understand(with_intents({}), "hello", Dialogue(), None)
    assert (understanding.intent, understanding.source) == (None, "built-in")
    assert understanding.failure


@pytest.mark.slow
def test_27_public_intents_are_told_apart_with_usable_confidence():
    rows, intents = public_rows("bitext.jsonl"), {}
    for row in rows:
        if row["split"] == "examples":
            intents.setdefault(row["intent"], {"examples": []})["examples"].append(row["text"])
    book = with_intents(intents)
    right = [sure_of(book, row["text"]) == row["intent"] for row in rows if row["split"] == "check"]
    assert sum(right) / len(right) >= 0.95
    assert {sure_of(book, message) for message in GIBBERISH} == {None}
