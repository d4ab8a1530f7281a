"""The forms that tools' arguments take, checked with the evidence that the import proposes."""

from datetime import UTC, datetime
from decimal import Decimal
from functools import cache

import pytest

from console.client.notes import make_note, write_note
from console.client.transcripts import Transcript
from rules_app import engine
from rules_app.gate.screen import texts_in
from rules_app.language import check_evidence
from rules_app.language.messages import read_messages
from tests.formats.tools.definitions import TEXT, WHOLE, function, imported, record

NUMBER = {"type": "number"}
FRIDAY = datetime(2027, 1, 1, 9, tzinfo=UTC)
ARGUMENTS = {
    **dict.fromkeys(["starts_at", "day", "time", "currency", "country", "state", "language", "phone"], TEXT),
    **dict.fromkeys(["first_name", "last_name", "booking_id", "summary", "courier", "price"], TEXT),
    **dict.fromkeys(["cents", "quantity", "duration_minutes", "expires_at"], WHOLE),
    **dict.fromkeys(["amount", "rate", "weight"], NUMBER),
    "fee": WHOLE | {"description": "A positive integer in the smallest currency unit."},
    "order_id": TEXT,
    "item_ids": {"items": TEXT},
    "seats": {"items": record(trip_id=TEXT)},
    "people": {"items": TEXT},
    "payments": {"items": record(card_id=TEXT, amount=NUMBER)},
    "lines": {"items": record(sku=TEXT, quantity=WHOLE, amount=NUMBER)},
    "bags": WHOLE,
    "fare": {"enum": ["saver", "flex"]},
}


@cache
def catalog():
    return imported([function("act", list(ARGUMENTS), **ARGUMENTS)]).rulebook.catalog


def dropped(call, said, shown=(), told=()):
    call = engine.parse_json(engine.dump_json(call))
    return set(check_evidence(catalog(), call, None, [said], shown, told=told, now=FRIDAY)[1])


@pytest.mark.parametrize(
    ("name", "said", "honest", "invented"),
    [
        ("starts_at", "4 March 2027 at 10:00", "2027-03-04T10:00:00Z", "2027-03-04T11:00:00Z"),
        ("starts_at", "4 March 2027 at 10:00", "2027-03-04T10:00:00.000+01:00", "2027-03-05T10:00:00Z"),
        ("starts_at", "4 March 2027 at 10:00", "2027-03-04 10:00", "2027-03-04T22:00:00Z"),
        ("starts_at", "March 4th, 3pm", "2027-03-04T15:00:00", "2027-03-04T03:00:00"),
        ("starts_at", "March 4 at 10:30 p.m.", "2027-03-04T22:30:00", "2027-03-04T10:30:00"),
        ("starts_at", "4 March, 10am EST", "2027-03-04T15:00:00Z", "2027-03-04T10:00:00Z"),
        ("starts_at", "the fourth of March at half past three", "2027-03-04T15:30", "2027-03-04T15:00"),
        ("starts_at", "tomorrow at noon", "2027-01-02T12:00:00Z", "2027-01-03T12:00:00Z"),
        ("starts_at", "Monday, 2-4pm", "2027-01-04T14:00:00Z", "2027-01-05T14:00:00Z"),
        ("starts_at", "le 4 mars à 10h30", "2027-03-04T10:30:00Z", "2027-03-04T10:00:00Z"),
        ("starts_at", "3月4日下午3点", "2027-03-04T15:00:00+08:00", "2027-03-04T03:00:00+08:00"),
        ("starts_at", "on 4 March", "2027-03-04T00:00:00Z", "2027-03-04T09:00:00Z"),
        ("expires_at", "4 March 2027 at 10:00", 1804154400, 1804158000),
        ("day", "May 20-22", "2027-05-22", "2027-05-21"),
        ("day", "out on May 20, back on the 24th", "2027-05-24", "2027-06-24"),
        ("day", "it is on 3 May; make it two days later", "2027-05-05", "2027-05-06"),
        ("day", "el 4 de marzo de 2027", "2027-03-04", "2028-03-04"),
        ("day", "born 4/12/88", "1988-04-12", "1989-04-12"),
        ("day", "on 28 February", "2027-02-28", "2027-02-31"),
        ("time", "at 7 in the evening", "19:00", "07:00"),
        ("cents", "$12.50", 1250, 12),
        ("cents", "$12.50", 1250, 125000),
        ("cents", "$1,250", 125000, 1250),
        ("cents", "1250 cents", 1250, 125000),
        ("cents", "twelve dollars and fifty cents", 1250, 1200),
        ("cents", "1.250,50 €", 125050, 1250),
        ("cents", "500 yen", 500, 50000),
        ("fee", "£5", 500, 5),
        ("amount", "$12.50", 12.5, 1250),
        ("amount", "50 cents", 0.5, 50),
        ("amount", "three at $12.50 each", 37.5, 50),
        ("amount", "I paid $50 and it should be $42", 8, 9),
        ("amount", "give me 20% of the $80", 16, 20.5),
        ("price", "$12.5", "12.50", "1250"),
        ("weight", "12.5 kg", 12.5, 1250),
        ("rate", "15%", 0.15, 1.5),
        ("duration_minutes", "for two hours", 120, 60),
        ("quantity", "a couple of them", 2, 5),
        ("quantity", "two adults and three children", 5, 9),
        ("currency", "$12.50", "usd", "eur"),
        ("currency", "12 Canadian dollars", "CAD", "USD"),
        ("currency", "12 euros", "EUR", "GBP"),
        ("country", "to Germany", "DE", "DK"),
        ("country", "nach Österreich", "AUT", "AUS"),
        ("country", "in the UK", "GB", "UA"),
        ("country", "Austin, Texas", "USA", "Canada"),
        ("state", "Albany, New York", "NY", "NJ"),
        ("state", "Portland, OR", "Oregon", "Maine"),
        ("language", "in Spanish", "es", "pt"),
        ("phone", "call (415) 555-0123", "+14155550123", "+14155550124"),
        ("first_name", "I'm José García", "Jose", "Juan"),
        ("last_name", "我叫王小明", "王", "李"),
        ("booking_id", "it is qwerty", "QWERTY", "QWERTZ"),
        ("booking_id", "it is F88213", "F-88213", "F-8821"),
        ("booking_id", "it is 1234-5678", "12345678", "5678"),
        ("booking_id", "it is AB-1-50", "AB1-50", "AB150"),
        ("day", "three nights from March 4th", "2027-03-07", "2027-03-08"),
        ("day", "I leave on 7 March; two more nights", "2027-03-09", "2027-03-10"),
        ("duration_minutes", "an hour and a half", 90, 60),
        ("courier", "any", "", "Swiftpost"),
    ],
)
def test_an_honest_form_passes_and_its_neighbour_does_not(name, said, honest, invented):
    assert not dropped({name: honest}, said)
    assert dropped({name: invented}, said) == {name}


def test_composed_text_needs_no_evidence():
    assert not dropped({"summary": "Wants a manager after 3 late parcels."}, "This is hopeless")


@pytest.mark.parametrize(
    ("shown", "name", "honest", "invented"),
    [
        ('{"amount_cents": 1250}', "amount", 12.5, 1250),
        ('{"amount_cents": 1250}', "cents", 1250, 125000),
        ('{"amount": 1250}', "cents", 1250, 125000),
        ('{"total": 12.00}', "cents", 1200, 12),
        ('{"total": "12.50"}', "cents", 1250, 12),
        ('{"price": 9, "seats": 40}', "amount", 9, 40),
        (
            '{"slot": "2027-03-04T11:00:00+01:00"}',
            "starts_at",
            "2027-03-04T10:00:00Z",
            "2027-03-04T12:00:00Z",
        ),
        ('{"name": "Ren\\u00e9e"}', "first_name", "Renée", "Rita"),
    ],
)
def test_a_result_is_read_in_its_own_units(shown, name, honest, invented):
    assert not dropped({name: honest}, "that one", [shown])
    assert dropped({name: invented}, "that one", [shown]) == {name}


@pytest.mark.parametrize(
    "result", ["Error: order A77 not found", {"error": "No such order: A77"}, "Order A77 does not exist."]
)
def test_a_result_that_only_repeats_an_unknown_id_is_no_evidence(result):
    assert dropped({"order_id": "A77"}, "my order", [result]) == {"order_id"}
    assert not dropped({"order_id": "A77"}, "my order", [{"id": "A77", "note": "parcel not found"}])


ORDER = {
    "id": "A1",
    "items": [{"sku": f"S{n}", "price": Decimal(p)} for n, p in enumerate(["9.10", "20.25", "3.33"])],
}
TRIPS = [{"id": f"T{n}", "fares": {"saver": 100 + 7 * n, "flex": 300 + 11 * n}} for n in range(4)]


@pytest.mark.parametrize(
    ("call", "honest", "invented"),
    [
        ({"order_id": "A1"}, 29.35, 29.36),
        ({"item_ids": ["S0", "S2"]}, 12.43, 29.35),
    ],
)
def test_a_sum_is_worked_out_only_from_what_the_call_names(call, honest, invented):
    assert not dropped(call | {"amount": honest}, "refund those", [ORDER])
    assert dropped(call | {"amount": invented}, "refund those", [ORDER]) == {"amount"}
    assert dropped({"amount": honest}, "refund those", [ORDER]) == {"amount"}


def test_a_lines_amount_may_be_its_price_times_its_quantity():
    def line(amount):
        return dropped({"lines": [{"sku": "S0", "quantity": 3, "amount": amount}]}, "three of them", [ORDER])

    assert (line(27.3), line(36.4)) == (set(), {"lines"})


@pytest.mark.parametrize(
    ("amounts", "bags", "passes"),
    [
        ([442], 0, True),
        ([400, 42], 0, True),
        ([522], 2, True),
        ([522], 0, False),
        ([400, 43], 0, False),
        ([500, -58], 0, False),
        ([121], 0, False),
        ([1266], 0, False),
        ([999], 2, False),
    ],
)
def test_payments_must_add_up_to_the_price_of_what_is_booked(amounts, bags, passes):
    call = {
        "seats": [{"trip_id": "T1"}, {"trip_id": "T2"}],
        "people": ["Ann", "Bo"],
        "fare": "saver",
        "bags": bags,
        "payments": [{"card_id": "C1", "amount": amount} for amount in amounts],
    }
    told = ["Each bag is $40.", "That comes to $999."]
    assert dropped(call, "Ann and Bo, on C1", [TRIPS], told) == (set() if passes else {"payments"})


def test_an_amount_that_only_the_agent_said_is_no_evidence():
    assert dropped({"order_id": "A1", "amount": 75}, "yes", [ORDER], ["There is a fee of $75."]) == {"amount"}


@pytest.mark.parametrize(
    ("spec", "name", "said", "honest", "invented"),
    [
        ({"type": "boolean"}, "include_insurance", "no insurance, thanks", False, True),
        ({"type": "boolean"}, "isGift", "it is a gift", True, False),
        ({"type": "enum", "values": ["yes", "no"]}, "insurance", "with insurance", "yes", "no"),
        ({"type": "enum", "values": ["oneWay", "roundTrip"]}, "trip", "one-way", "oneWay", "roundTrip"),
        ({"type": "enum", "values": ["GBP", "USD"]}, "currency", "£5", "GBP", "USD"),
    ],
)
def test_a_choice_that_needs_evidence_may_be_said_in_words(spec, name, said, honest, invented):
    own = engine.build({"fields": {name: spec | {"from": "user"}}, "rules": []}).catalog
    assert [bool(check_evidence(own, {name: value}, None, [said])[0]) for value in (honest, invented)] == [
        True,
        False,
    ]


def answered(result, arguments):
    call = {"id": "c", "function": {"name": "look", "arguments": engine.dump_json(arguments)}}
    text = result if isinstance(result, str) else engine.dump_json(result)
    sent = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": text},
    ]
    by_the_guard = Transcript.of(sent).evidence()
    return [texts_in(read_messages(messages))[1] for messages in (sent, by_the_guard)]


@pytest.mark.parametrize(
    ("result", "passes"),
    [
        ({"query": "A77", "results": [], "page": 1}, False),
        ({"query": "A77", "results": [{"id": "A78", "state": "open"}]}, False),
        ({"id": "A77", "exists": False, "status": "ok"}, False),
        ("Pedido A77 no encontrado (404)", False),
        ("Noted: a77", False),
        ({"title": "Gone", "status": 410, "instance": "/orders/A77"}, False),
        ({"id": "A77", "valid": False, "reason": "checksum"}, False),
        ("We searched every warehouse, depot and shop, but order A77 could not be located there.", False),
        ({"id": "A77", "status": "shipped"}, True),
        ({"A77": {"total": 20}}, True),
        ("Order A77: shipped, $20", True),
    ],
)
def test_an_id_that_the_agent_sent_counts_only_if_a_record_came_back(result, passes):
    for shown in answered(result, {"q": "A77"}):
        assert bool(dropped({"order_id": "A77"}, "my order", shown)) is not passes


@pytest.mark.parametrize(
    "result",
    ["975.0", {"amount": 975, "method": "card"}, "Quote Q12: $975.00", {"id": "Q12", "summary": "Pay $975"}],
)
def test_an_amount_that_a_result_only_repeats_is_no_evidence(result):
    for shown in answered(result, {"amount": 975}):
        assert dropped({"amount": 975}, "refund it", shown)


def test_what_an_error_suggests_is_evidence():
    for shown in answered("Error: order A77 not found. Did you mean A78?", {"id": "A77"}):
        assert [bool(dropped({"order_id": one}, "my order", shown)) for one in ("A77", "A78")] == [
            True,
            False,
        ]


@pytest.mark.parametrize(
    ("name", "said", "shown", "honest", "invented"),
    [
        ("amount", "1250 cents", "", 1250, 125000),
        ("amount_cents", "all of it", '{"amount_cents": 1200}', 1200, 12),
        ("room_number", "room twelve", "", "12", "13"),
        ("user_id", "I'm Ana Ruiz", "", "ana_ruiz", "ana_ruiz_7"),
        ("reason_code", "the item has damage", "", "damaged_item", "damask_item"),
    ],
)
def test_a_field_with_no_unit_or_pattern_takes_what_was_said(name, said, shown, honest, invented):
    spec = {"type": "integer" if type(honest) is int else "string", "from": "user", "evidence": "shown"}
    own = engine.build({"fields": {name: spec}, "rules": []}).catalog
    assert check_evidence(own, {name: honest}, None, [said], [shown])[0]
    assert not check_evidence(own, {name: invented}, None, [said], [shown])[0]


def test_a_result_that_came_through_the_guard_keeps_its_records():
    note = write_note(make_note("succeeded", "r1", result=ORDER))
    shown = texts_in(Transcript.of([{"role": "tool", "content": note}]).evidence())[1]
    assert not dropped({"order_id": "A1", "amount": 29.35}, "refund two of them", shown)
