from collections import Counter
from datetime import date, timedelta
from pathlib import Path

import pytest

from rules_app import engine
from rules_app.examples import AIRLINE, start_shop
from tests.agents import Gate, connect, publish
from tests.examples.airline_oracle import WRITES, Calls, allows
from tests.examples.shop_client import load

CASES = Path(__file__).parents[3] / "shared" / "data" / "airline" / "cases.jsonl"


def decide(line):
    rulebook = load(AIRLINE.rulebook)
    situation = rulebook.situation(line)
    decision = rulebook.evaluate(situation).decision
    assert rulebook.decide_on(situation) == decision, line
    return decision


def test_every_labelled_case_agrees():
    if not CASES.exists():
        pytest.skip("the airline cases are absent")
    cases = [engine.parse_json(line) for line in CASES.read_text(encoding="utf-8").splitlines()]
    assert len(cases) == 596
    for case in cases:
        assert (decide(case["call"]).outcome == "hold") == case["allowed"], case


def test_generated_calls_agree_with_the_policy_in_plain_python():
    calls, seen = Calls(1), Counter()
    for line in (calls.line() for _ in range(3000)):
        decision = decide(line)
        assert (decision.outcome == "hold") == allows(line), line
        assert decision.reason in ("matched", "refused", "handed_off"), line
        seen[line["intent"], decision.outcome] += 1
    assert all(seen[intent, outcome] >= 15 for intent in WRITES for outcome in ("hold", "reply")), seen


def test_a_passenger_with_a_blank_name_is_asked_for_again():
    line = load(AIRLINE.rulebook).document["scenarios"][0]["given"]
    passengers = [{"first_name": "Ida", "last_name": " ", "dob": "1984-06-02"}]
    entities = {"reservation_id": "IDA001", "passengers": passengers}
    decision = decide(line | {"intent": "update_reservation_passengers", "entities": entities})
    assert (decision.outcome, decision.missing) == ("ask", ["passengers"])


def test_the_menus_open_over_three_quarters_of_the_expressions():
    catalog = load(AIRLINE.rulebook).catalog
    written = [name for name, one in catalog.expressions.items() if not engine.recipe_of(catalog, one.source)]
    assert (len(written), len(catalog.expressions)) == (10, 56)


def test_a_call_reads_only_the_fields_of_its_own_intent():
    reads = load(AIRLINE.rulebook).reads_for
    assert {"cabin", "passengers", "reason"}.isdisjoint(reads("update_reservation_baggages").names)
    assert reads("book_reservation").lookups == ("user", "wanted")


@pytest.fixture
def airline(db):
    with start_shop(AIRLINE.make_shop()) as server:
        connect("airline", server.url)
        yield Gate(publish(load(AIRLINE.rulebook).document, "airline")), server.shop.data


def ask(gate, intent, **entities):
    return gate.decide(intent, entities, customer="ida_fenn", execute=True)


def run(gate, intent, **entities):
    held = ask(gate, intent, **entities)
    assert held["status"] == "awaiting_confirmation", held
    assert gate.confirm(held)["status"] == "succeeded"
    return held["reply"]


def test_a_trip_is_booked_added_to_and_cancelled(airline):
    gate, data = airline
    ida, earlier = data["users"]["ida_fenn"], data["reservations"]["IDA001"]
    flights = [{"flight_number": "IL101", "date": earlier["flights"][0]["date"]}]
    trip = {
        "origin": "BOS",
        "destination": "ORD",
        "flight_type": "one_way",
        "cabin": "economy",
        "flights": flights,
    }
    payments = [
        {"payment_id": "certificate_ida", "amount": 150},
        {"payment_id": "credit_card_ida", "amount": 60},
    ]
    extras = {"total_baggages": 0, "nonfree_baggages": 0, "insurance": "yes", "payment_methods": payments}
    party = earlier["passengers"][:1]
    assert "$210.00" in run(gate, "book_reservation", user_id="ida_fenn", passengers=party, **trip, **extras)
    new = {"reservation_id": ida["reservations"][-1]}
    bags = {"total_baggages": 4, "nonfree_baggages": 1, "payment_id": "gift_card_ida"}
    assert "$50.00" in run(gate, "update_reservation_baggages", **new, **bags)
    assert ida["payment_methods"]["gift_card_ida"]["amount"] == 0
    run(gate, "update_reservation_passengers", **new, passengers=earlier["passengers"][1:])
    run(gate, "cancel_reservation", **new)
    assert ida["payment_methods"]["gift_card_ida"]["amount"] == 50


def test_a_delay_is_compensated_once_after_moving_off_the_flight(airline):
    gate, data = airline
    complaint = {
        "user_id": "ida_fenn",
        "reservation_id": "IDA005",
        "complaint": "delayed_flight",
        "amount": 50,
    }
    assert ask(gate, "send_certificate", **complaint)["decision"]["rule"] == "R33"
    later = [{"flight_number": "IL201", "date": data["reservations"]["IDA002"]["flights"][1]["date"]}]
    change = {
        "reservation_id": "IDA005",
        "cabin": "economy",
        "flights": later,
        "payment_id": "credit_card_ida",
    }
    run(gate, "update_reservation_flights", **change)
    run(gate, "send_certificate", **complaint)
    assert ask(gate, "send_certificate", **complaint)["decision"]["rule"] == "R34"
    run(
        gate,
        "send_certificate",
        **complaint | {"reservation_id": "IDA004", "complaint": "cancelled_flight", "amount": 200},
    )


def test_the_shop_refuses_a_return_before_the_way_out(airline):
    gate, data = airline
    trip = data["reservations"]["IDA001"]
    booked, day = list(trip["flights"]), date.fromisoformat(trip["flights"][0]["date"])
    legs = [("IL101", day), ("IL102", day - timedelta(days=1))]
    flights = [{"flight_number": number, "date": str(day)} for number, day in legs]
    change = {"reservation_id": "IDA001", "cabin": "economy", "payment_id": "credit_card_ida"}
    held = ask(gate, "update_reservation_flights", flights=flights, **change)
    assert gate.confirm(held)["status"] == "failed"
    assert trip["flights"] == booked


def test_the_shop_finds_direct_flights_and_those_with_a_stop(airline):
    gate, data = airline
    day = {
        "origin": "BOS",
        "destination": "DEN",
        "date": data["reservations"]["IDA002"]["flights"][0]["date"],
    }
    assert "IL301" in ask(gate, "search_direct_flight", **day)["reply"]
    assert "IL201" in ask(gate, "search_onestop_flight", **day)["reply"]
    assert "BOS, DEN and ORD" in ask(gate, "list_all_airports")["reply"]
