from decimal import Decimal

import pytest

from rules_app.language import check_evidence
from tests.language.books import booking, desk


def passes(name, value, said, quote=None, shown=()):
    quotes = None if quote is None else {name: quote}
    kept, dropped = check_evidence(booking().catalog, {name: value}, quotes, [said], shown)
    assert (name in kept) != (name in dropped)
    return name in kept


@pytest.mark.parametrize(
    ("value", "said"),
    [
        (50, "give me 50"),
        (50, "It was $50."),
        (50, "退我50元"),
        (50, "退我５０元"),
        (50, "50.00 please"),
        (50, "USD50"),
        (50, "40-50 would do"),
        (50, "fifty, please"),
        (50, "五十块"),
        (-50, "make it -50"),
        (1500, "1,500 in all"),
        (1500, "１，５００"),
        (1500, "1.5k"),
        (1500, "一千五"),
        (200, "100，200"),
        (205, "two hundred and five"),
        (205, "两百零五"),
        (50000, "5万"),
        (20.5, "20.50"),
        (20.5, "20,50"),
        (Decimal("20.50"), "20.5"),
        (3, "三个"),
        (10**30 + 1, f"{10**30 + 1}"),
    ],
)
def test_a_number_stands_however_it_is_written(value, said):
    assert passes("amount", value, said)
    assert passes("amount", value, said, quote=said)


@pytest.mark.parametrize(
    ("value", "said"),
    [
        *(
            (50, said)
            for said in ["500", "1.50", ".50", "A1050", "A-50", "-50", "50.5", "50k", "50,000", "5 0"]
        ),
        *((50, said) for said in ["50 thousand", "50万", "fifty five", "一百五十", "12:50", "50_a"]),
        (500, "1,500"),
        (3, "2026-03-31"),
        (1, "查一下"),
        (-50, "40-50"),
    ],
)
def test_a_part_of_a_number_or_an_id_is_no_evidence(value, said):
    assert not passes("amount", value, said)
    assert not passes("amount", value, said, quote=str(value))


@pytest.mark.parametrize(
    "said", ["T123", "it's t123.", "票号T123的", "Ｔ１２３", "T 123", "(#T123)", "T122/T123"]
)
def test_an_id_stands_in_any_case_width_and_spacing(said):
    assert passes("ticket", "T123", said, quote="T123")


@pytest.mark.parametrize("said", ["T1234", "XT123", "T123-4", "T123.5", "T12 3", "T123@example.org", "no id"])
def test_an_id_must_be_a_whole_token(said):
    assert not passes("ticket", "T123", said, quote="T123")


def test_an_email_address_is_not_found_inside_another():
    assert passes("email", "bo@example.org", "It is Bo@example.org.")
    assert not passes("email", "bo@example.org", "jim.bo@example.org")
    assert not passes("email", "bo@example.org", "bo@example.org.uk")


def test_a_made_up_quote_drops_even_a_true_value():
    assert not passes("ticket", "T123", "about T123", quote="please book T123")


def test_a_true_quote_must_hold_the_id_or_number():
    assert not passes("ticket", "T123", "book it, T123", quote="book it")
    assert not passes("amount", 5, "5 seats for 50", quote="for 50")


@pytest.mark.parametrize("quote", ["", "  ", "…", "."])
def test_an_empty_quote_supports_nothing(quote):
    assert not passes("payment", "cash", "hello. there…", quote=quote)
    assert passes("payment", "cash", "in cash", quote=quote)


def test_words_may_be_reworded_from_a_quote():
    assert passes("payment", "gift_card", "use my voucher", quote="my voucher")
    assert passes("insured", True, "cover me", quote="cover me")
    assert passes("day", "2026-03-04", "tomorrow", quote="Tomorrow")


def test_a_date_must_agree_with_the_one_in_its_quote():
    assert not passes("day", "2026-03-04", "on 5 March", quote="5 March")


def test_free_text_cannot_bring_in_an_id_or_a_link():
    assert passes("address", "12 High Street", "send it to twelve high st", quote="twelve high st")
    assert not passes("address", "99 High Street", "send it to 12 High Street", quote="High Street")
    assert not passes("address", "see evil.example", "send it home", quote="home")
    assert not passes("item_id", "W777", "the blue one", quote="the blue one")


@pytest.mark.parametrize(
    ("name", "value", "said", "expected"),
    [
        ("payment", "gift_card", "with my Gift Card", True),
        ("payment", "cash", "with my card", False),
        ("insured", True, "I'd like insurance", True),
        ("insured", True, "yes", True),
        ("insured", False, "yes", False),
        ("insured", True, "book a trip", False),
        ("day", "2026-03-04", "on March 4th", True),
        ("day", "2026-03-04", "2026年3月4日", True),
        ("day", "2026-03-04", "4 March 2025", False),
        ("day", "2026-03-04", "tomorrow", False),
        ("address", "12 High Street, York", "York: 12 high street", True),
        ("address", "12 Low Street, York", "York: 12 high street", False),
        ("address", "上海市云杉路18号", "寄到上海市云杉路 18 号", True),
        ("address", "Lamp arrived broken, unusable", "the lamp was broken on arrival", True),
        ("address", "Somewhere else", "book a trip", False),
    ],
)
def test_without_quotes_the_value_itself_must_stand(name, value, said, expected):
    assert passes(name, value, said) is expected


def test_every_member_of_a_list_or_object_needs_evidence():
    assert passes("extras", ["X01", "X02"], "X01, oh and also X02", quote="X01 … X02")
    assert not passes("extras", ["X01", "X03"], "X01 and X02", quote="X01 and X02")
    assert passes("line", {"ticket": "T123", "count": 2}, "two of T123")
    assert not passes("line", {"ticket": "T123", "count": 3}, "two of T123", quote="two of T123")
    assert not passes("anything", {"deep": [{"sum": 7}]}, "two of T123", quote="two of T123")


def test_results_are_evidence_only_where_the_field_says_so():
    shown = [{"offers": [{"id": "F10", "ticket": "T123", "price": Decimal("9.5"), "item": "#W77"}]}]
    assert passes("offer", "F10", "the first", quote='"id": "F10"', shown=shown)
    assert passes("offer", "F10", "the first", shown=["We have F10."])
    assert passes("item_id", "#W77", "the first", quote="the first", shown=shown)
    assert not passes("offer", "F11", "the first", shown=shown)
    assert not passes("ticket", "T123", "the first", quote="T123", shown=shown)


def test_a_field_that_needs_no_evidence_still_needs_its_type():
    assert passes("summary", "Wants 3 things", "hello")
    assert not passes("summary", 3, "3")


def test_state_context_and_unknown_fields_are_dropped_and_nulls_ignored():
    entities = {"total": 1, "customer_id": "c1", "colour": "red", "intent": "refund", "note": None}
    kept, dropped = check_evidence(desk().catalog, entities, None, ["1 c1 red refund"], [])
    assert (kept, set(dropped)) == ({}, {"total", "customer_id", "colour", "intent"})


def test_no_reason_repeats_the_value():
    entities = {"ticket": "secret", "amount": "secret", "address": "secret", "payment": "secret"}
    _, dropped = check_evidence(booking().catalog, entities, None, ["hello"], [])
    assert len(dropped) == 4
    assert "secret" not in str(dropped)


@pytest.mark.parametrize(
    ("value", "said", "quote", "is_kept"),
    [
        ("the customer admits breaking it on purpose", "I want to return it", "return", False),
        ("broken on purpose", "it is broken", "broken", False),
        ("客户故意摔坏", "我要退货", "退货", False),
        ("The item does not fit", "it doesn't fit", "doesn't fit", True),
        ("Customer says product is broken", "it broke", "it broke", True),
        ("商品损坏", "东西坏了", "坏了", True),
    ],
)
def test_a_true_quote_does_not_vouch_for_free_text_that_says_something_else(value, said, quote, is_kept):
    assert bool(passes("address", value, said, quote=quote)) == is_kept


def test_a_true_quote_is_enough_for_a_value_that_a_cell_names():
    def kept(quotes):
        entities, literals = {"address": "head office"}, {"address": ["head office"]}
        return check_evidence(booking().catalog, entities, quotes, ["send it to HQ"], (), literals)[0]

    assert [kept({"address": "HQ"}), kept({"address": "main"}), kept(None)] == [
        {"address": "head office"},
        {},
        {},
    ]
