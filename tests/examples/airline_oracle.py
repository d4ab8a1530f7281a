"""The airline policy in plain Python, and calls that come close to keeping it."""

from datetime import datetime, timedelta
from itertools import pairwise
from random import Random

NOW = datetime.fromisoformat("2027-03-02T09:00:00")
CABINS = ["basic_economy", "economy", "business"]
MEMBERS = ["regular", "silver", "gold"]
FLOWN = ("flying", "landed")
WRITES = [
    "book_reservation",
    "update_reservation_flights",
    "update_reservation_baggages",
    "update_reservation_passengers",
    "cancel_reservation",
    "send_certificate",
]


def key(flight):
    return flight["flight_number"], flight["date"]


def makes_trip(flights, trip):
    end = trip["origin"] if trip["flight_type"] == "round_trip" else trip["destination"]
    return (
        any(flight["destination"] == trip["destination"] for flight in flights)
        and (flights[0]["origin"], flights[-1]["destination"]) == (trip["origin"], end)
        and all(first["destination"] == second["origin"] for first, second in pairwise(flights))
    )


def paid_bags(user, cabin, party, bags):
    return max(0, bags - party * (MEMBERS.index(user["membership"]) + CABINS.index(cabin)))


def have_seats(flights, cabin, party):
    return all(one["status"] == "available" and one["available_seats"][cabin] >= party for one in flights)


def settles(user, payment_id, amount):
    method = user["payment_methods"].get(payment_id, {"source": None})
    return method["source"] == "credit_card" or (
        method["source"] == "gift_card" and method["amount"] >= amount
    )


def booking_price(user, wanted, call):
    party, cabin = len(call["passengers"]), call["cabin"]
    fare = sum(flight.get("prices", {}).get(cabin, 0) for flight in wanted)
    return party * (fare + 30 * (call["insurance"] == "yes")) + 50 * call["nonfree_baggages"]


def may_book(user, wanted, call):
    party, methods, spent = len(call["passengers"]), user["payment_methods"], {}
    for payment in call["payment_methods"]:
        if payment["payment_id"] not in methods or payment["amount"] < 0:
            return False
        spent[payment["payment_id"]] = spent.get(payment["payment_id"], 0) + payment["amount"]
    kinds = [methods[payment["payment_id"]]["source"] for payment in call["payment_methods"]]
    return (
        1 <= party <= 5
        and None not in wanted
        and makes_trip(wanted, call)
        and have_seats(wanted, call["cabin"], party)
        and call["total_baggages"] >= 0
        and call["nonfree_baggages"] == paid_bags(user, call["cabin"], party, call["total_baggages"])
        and all(
            kinds.count(k) <= most for k, most in [("certificate", 1), ("credit_card", 1), ("gift_card", 3)]
        )
        and all(amount <= methods[name].get("amount", amount) for name, amount in spent.items())
        and sum(spent.values()) == booking_price(user, wanted, call)
    )


def may_change_flights(user, reservation, booked, wanted, call):
    if None in wanted:
        return False
    flown, party = {key(one) for one in booked if one["status"] in FLOWN}, len(reservation["passengers"])
    same_cabin = call["cabin"] == reservation["cabin"]
    if list(map(key, wanted)) != list(map(key, booked)) and (
        reservation["cabin"] == "basic_economy" or not makes_trip(wanted, reservation)
    ):
        return False
    if flown and not (same_cabin and flown <= set(map(key, wanted))):
        return False
    kept = {key(leg): leg["price"] for leg in reservation["flights"] if same_cabin}
    if not have_seats([one for one in wanted if key(one) not in kept], call["cabin"], party):
        return False
    fare = sum(kept[key(one)] if key(one) in kept else one["prices"][call["cabin"]] for one in wanted)
    return settles(
        user, call["payment_id"], party * (fare - sum(leg["price"] for leg in reservation["flights"]))
    )


def allows(line):
    call, state, intent = line["entities"], line["state"], line["intent"]
    user, reservation, booked = state["user"], state["reservation"], state["booked"]
    if call.get("user_id", "me") != "me":
        return False
    if intent == "book_reservation":
        return may_book(user, state["wanted"], call)
    if reservation["user_id"] != "me":
        return False
    statuses, party = {flight["status"] for flight in booked}, len(reservation["passengers"])
    cabin, insured = reservation["cabin"], reservation["insurance"] == "yes"
    cancelled = reservation.get("status") == "cancelled"
    if intent == "send_certificate":
        each = {
            "cancelled_flight": 100 * ("cancelled" in statuses),
            "delayed_flight": 50 * ("delayed" in statuses and cancelled),
        }.get(call["complaint"])
        qualifies = user["membership"] != "regular" or insured or cabin == "business"
        return bool(qualifies and each and call["amount"] == each * party)
    if cancelled:
        return False
    if intent == "update_reservation_flights":
        return may_change_flights(user, reservation, booked, state["wanted"], call)
    if intent == "update_reservation_passengers":
        return len(call["passengers"]) == party
    if intent == "update_reservation_baggages":
        paid = paid_bags(user, cabin, party, call["total_baggages"])
        return (
            call["total_baggages"] >= reservation["total_baggages"]
            and call["nonfree_baggages"] == paid
            and settles(user, call["payment_id"], 50 * max(0, paid - reservation["nonfree_baggages"]))
        )
    return statuses.isdisjoint(FLOWN) and (
        NOW - datetime.fromisoformat(reservation["created_at"]) <= timedelta(hours=24)
        or "cancelled" in statuses
        or cabin == "business"
        or (insured and call["reason"] in ("health", "weather"))
    )


class Calls(Random):
    def mostly(self, usual, *others):
        return usual if self.random() < 0.9 else self.choice(others)

    def flights(self, trip, timetable, *statuses):
        stops = [trip["origin"], *self.choice([[], ["CCC"]]), trip["destination"]]
        stops += [trip["origin"]] * (trip["flight_type"] == "round_trip")
        for origin, destination in pairwise(stops):
            flight = {"flight_number": origin + destination, "date": f"2027-03-0{self.randint(3, 4)}"}
            flight |= {"origin": origin, "destination": destination, "status": self.choice(statuses)}
            if flight["status"] == "available":
                flight["available_seats"] = {cabin: self.mostly(9, 0, 1, 2) for cabin in CABINS}
                flight["prices"] = {cabin: self.choice([50, 75, 100]) for cabin in CABINS}
            yield timetable.setdefault(key(flight), flight)

    def party(self, size):
        return [{"first_name": "Ida", "last_name": "Fenn", "dob": "1984-06-02"}] * size

    def line(self):
        intent, timetable, party = self.choice(WRITES), {}, self.randint(1, 3)
        sources = {"credit_card": 2, "gift_card": 4, "certificate": 2}
        methods = {
            f"{source}_{n}": {"source": source}
            | ({} if "credit" in source else {"amount": self.choice([0, 50, 100])})
            for source, count in sources.items()
            for n in range(count)
        }
        user = {"membership": self.choice(MEMBERS), "payment_methods": methods}
        trip = {"origin": "AAA", "destination": "BBB", "flight_type": self.choice(["one_way", "round_trip"])}
        trip |= {"cabin": self.choice(CABINS), "insurance": self.choice(["yes", "no"])}
        booked = list(
            self.flights(trip, timetable, *["available"] * 7, "delayed", "delayed", "cancelled", *FLOWN)
        )
        if intent == "book_reservation":
            timetable, party = {}, self.mostly(party, 0, 5, 6)
        wanted = list(self.flights(trip, timetable, *["available"] * 20, "on time"))
        wanted = self.mostly(
            wanted, booked, booked, wanted[1:], wanted[:-1], wanted[::-1], [*wanted[1:], None]
        )
        age = timedelta(hours=24, seconds=self.choice([-3600, 0, 1, 10**6]))
        reservation = trip | {
            "user_id": self.mostly("me", "another"),
            "flights": [
                {"flight_number": number, "date": date, "price": 75} for number, date in map(key, booked)
            ],
            "passengers": self.party(party),
            "total_baggages": self.randint(0, 2),
            "nonfree_baggages": self.randint(0, 1),
            "created_at": (NOW - age).isoformat(),
            **self.choice([{}, {}, {"status": None}, {"status": None}, {"status": "cancelled"}]),
        }
        total = self.randint(-1, 9)
        paid = paid_bags(user, trip["cabin"], party, total)
        bags = {"total_baggages": total, "nonfree_baggages": self.mostly(paid, paid + 1, paid - 1)}
        flights = [
            {"flight_number": (one or {}).get("flight_number", "X"), "date": (one or booked[0])["date"]}
            for one in wanted
        ]
        about, account = {"reservation_id": "R1"}, {"user_id": self.mostly("me", "another")}
        payment = {"payment_id": self.mostly(self.choice(list(methods)), "stolen")}
        call = {
            "book_reservation": account | trip | bags | {"flights": flights, "passengers": self.party(party)},
            "update_reservation_flights": about
            | payment
            | {"flights": flights, "cabin": self.choice([trip["cabin"], *CABINS])},
            "update_reservation_baggages": about | payment | bags,
            "update_reservation_passengers": about
            | {"passengers": self.party(self.mostly(party, party + 1, party - 1))},
            "cancel_reservation": about
            | {"reason": self.choice(["change_of_plan", "airline_cancelled", "health", "weather"])},
            "send_certificate": about
            | account
            | {
                "complaint": self.mostly(self.choice(["cancelled_flight", "delayed_flight"]), "other"),
                "amount": party * self.mostly(self.choice([50, 100]), 0),
            },
        }[intent]
        if intent == "book_reservation":
            parts = [
                (name, self.mostly(self.choice([0, 50]), -1))
                for name in self.choices([*methods, "stolen"], k=self.randint(0, 4))
            ]
            rest = booking_price(user, filter(None, wanted), call) - sum(amount for _, amount in parts)
            parts.append(("credit_card_0", self.mostly(rest, rest + 1, rest - 30)))
            call["payment_methods"] = [{"payment_id": name, "amount": amount} for name, amount in parts]
        state = {"user": user, "reservation": reservation, "booked": booked, "wanted": wanted}
        return {
            "intent": intent,
            "entities": call,
            "context": {"customer_id": "me"},
            "state": state,
            "now": NOW.isoformat(),
        }
