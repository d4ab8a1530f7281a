"""The airline's booking system. Its times are local to New York, with no offset.

It refuses only what is impossible. Policy, such as who may cancel, is in the rulebook.
"""

from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from ..shop import Data, Handler, Params, Refusal, money, transfer

_ZONE = ZoneInfo("America/New_York")
_DAYS = range(-3, 31)
_FARE_FACTORS = {"basic_economy": 1, "economy": 2, "business": 5}
_SEATS = {"basic_economy": 9, "economy": 9, "business": 2}
_BAG_FEE = 50


def schedule(seed: Data) -> Data:
    """Lay the timetable and the reservations out around today."""
    now = datetime.now(_ZONE)

    def date(day: int) -> str:
        return (now.date() + timedelta(days=day)).isoformat()

    disrupted = {(one["flight_number"], one["day"]): one["status"] for one in seed["disruptions"]}
    flights = {}
    for number, route in seed["timetable"].items():
        for day in _DAYS:
            status = disrupted.get((number, day), "landed" if day < 0 else "available" if day else "on time")
            flight = {"flight_number": number, "date": date(day), "status": status}
            flight |= {"origin": route["origin"], "destination": route["destination"]}
            if status == "available":
                prices = {cabin: route["fare"] * factor for cabin, factor in _FARE_FACTORS.items()}
                flight |= {"available_seats": dict(_SEATS), "prices": prices}
            flights[f"{number} {date(day)}"] = flight
    users = {key: user | {"user_id": key, "reservations": []} for key, user in seed["users"].items()}
    data = {"users": users, "flights": flights, "reservations": {}}
    for key, one in seed["reservations"].items():
        routes = [seed["timetable"][number] for number, _ in one["legs"]]
        is_round = routes[0]["origin"] == routes[-1]["destination"]
        legs = [
            {"flight_number": number, "date": date(day), "price": route["fare"] * _FARE_FACTORS[one["cabin"]]}
            for (number, day), route in zip(one["legs"], routes, strict=True)
        ]
        paid = sum(leg["price"] for leg in legs) * one["party"]
        card = next(iter(users[one["user_id"]]["payment_methods"]))
        details = {name: one[name] for name in ("user_id", "cabin", "insurance")} | {
            "origin": routes[0]["origin"],
            "destination": routes[0 if is_round else -1]["destination"],
            "flight_type": "round_trip" if is_round else "one_way",
            "flights": legs,
            "passengers": seed["travellers"][one["user_id"]][: one["party"]],
            "total_baggages": 0,
            "nonfree_baggages": 0,
            "payment_history": [{"payment_id": card, "amount": paid}],
        }
        _add_reservation(data, key, details, now - timedelta(hours=one["hours_ago"]))
    return data


def get_user(data: Data, params: Params) -> Data:
    return params.record("user_id", data["users"])


def get_reservation(data: Data, params: Params) -> Data:
    return params.record("reservation_id", data["reservations"])


def get_flight(data: Data, params: Params) -> Data:
    key = f"{params.text('flight_number')} {params.text('date')}"
    return Params(flight=key).record("flight", data["flights"])


def list_airports(data: Data, params: Params) -> Data:
    return {"airports": sorted({flight["origin"] for flight in data["flights"].values()})}


def search_direct(data: Data, params: Params) -> Data:
    leaving = _on_sale(data, params.text("origin"), params.text("date"))
    return {"flights": [flight for flight in leaving if flight["destination"] == params.text("destination")]}


def search_one_stop(data: Data, params: Params) -> Data:
    date = params.text("date")
    routes = [
        [first, second]
        for first in _on_sale(data, params.text("origin"), date)
        for second in _on_sale(data, first["destination"], date)
        if second["destination"] == params.text("destination")
    ]
    return {"routes": routes}


def book(data: Data, params: Params) -> Data:
    get_user(data, params)
    passengers = params.objects("passengers")
    details: Data = {name: params.text(name) for name in ("origin", "destination", "flight_type")}
    details |= _bags(params) | {name: params.text(name) for name in ("user_id", "cabin", "insurance")}
    details |= {"flights": _legs(data, params, kept=[]), "passengers": passengers, "payment_history": []}
    payments = [(one.text("payment_id"), one.amount("amount")) for one in params.objects("payment_methods")]
    _charge(data, details, payments)
    return _add_reservation(data, f"NEW{len(data['reservations']) + 1:03}", details, datetime.now(_ZONE))


def change_flights(data: Data, params: Params) -> Data:
    reservation = _open_reservation(data, params)
    legs = _legs(data, params, reservation["flights"] * (params.text("cabin") == reservation["cabin"]))
    difference = (_fare(legs) - _fare(reservation["flights"])) * len(reservation["passengers"])
    _charge(data, reservation, [(params.text("payment_id"), difference)])
    reservation.update(flights=legs, cabin=params.text("cabin"))
    return reservation


def change_bags(data: Data, params: Params) -> Data:
    reservation, bags = _open_reservation(data, params), _bags(params)
    added = max(0, bags["nonfree_baggages"] - reservation["nonfree_baggages"])
    _charge(data, reservation, [(params.text("payment_id"), Decimal(added * _BAG_FEE))])
    reservation.update(bags)
    return reservation


def change_passengers(data: Data, params: Params) -> Data:
    reservation = _open_reservation(data, params)
    reservation["passengers"] = params.objects("passengers")
    return reservation


def cancel(data: Data, params: Params) -> Data:
    reservation = _open_reservation(data, params)
    paid = reservation["payment_history"]
    _charge(data, reservation, [(entry["payment_id"], -money(entry["amount"])) for entry in paid])
    reservation["status"] = "cancelled"
    return reservation


def send_certificate(data: Data, params: Params) -> Data:
    methods, amount = get_user(data, params)["payment_methods"], params.amount("amount")
    key = f"certificate_{len(methods) + 1}"
    methods[key] = {"source": "certificate", "amount": float(amount)}
    return {"payment_id": key, "amount": float(amount)}


def _add_reservation(data: Data, key: str, details: Data, at: datetime) -> Data:
    reservation = {"reservation_id": key, **details, "created_at": f"{at:%Y-%m-%dT%H:%M:%S}", "status": None}
    data["reservations"][key] = reservation
    data["users"][details["user_id"]]["reservations"].append(key)
    return reservation


def _open_reservation(data: Data, params: Params) -> Data:
    reservation = get_reservation(data, params)
    if reservation["status"] == "cancelled":
        raise Refusal("the reservation is cancelled")
    return reservation


def _on_sale(data: Data, origin: str, date: str) -> list[Data]:
    flights = data["flights"].values()
    return [
        one for one in flights if (one["origin"], one["date"], one["status"]) == (origin, date, "available")
    ]


def _legs(data: Data, params: Params, kept: list[Data]) -> list[Data]:
    """The flights that a request asks for, at today's prices unless they are among those `kept`."""
    prices = {(leg["flight_number"], leg["date"]): leg["price"] for leg in kept}
    legs: list[Data] = []
    for flight in (get_flight(data, one) for one in params.objects("flights")):
        number, date = flight["flight_number"], flight["date"]
        price = prices.get((number, date), flight.get("prices", {}).get(params.text("cabin")))
        if price is None:
            raise Refusal(f"{number} is not on sale in this cabin on {date}")
        if legs and date < legs[-1]["date"]:
            raise Refusal(f"{number} leaves on {date}, before the flight that it follows")
        legs.append({"flight_number": number, "date": date, "price": price})
    return legs


def _fare(legs: list[Data]) -> Decimal:
    return sum((money(leg["price"]) for leg in legs), Decimal(0))


def _bags(params: Params) -> dict[str, int]:
    return {name: int(params.amount(name)) for name in ("total_baggages", "nonfree_baggages")}


def _charge(data: Data, reservation: Data, payments: list[tuple[str, Decimal]]) -> None:
    """Take all the payments, or none. A negative amount is a refund."""
    methods, left = data["users"][reservation["user_id"]]["payment_methods"], dict[str, Decimal]()
    for key, amount in payments:
        if "amount" in (method := Params(payment_id=key).record("payment_id", methods)):
            left[key] = left.get(key, money(method["amount"])) - amount
    if any(balance < 0 for balance in left.values()):
        raise Refusal("a balance is too low")
    for key, balance in left.items():
        methods[key]["amount"] = float(balance)
    reservation["payment_history"] += [
        {"payment_id": key, "amount": float(paid)} for key, paid in payments if paid
    ]


ROUTES: dict[str, Handler] = {
    "GET /users/{user_id}": get_user,
    "GET /reservations/{reservation_id}": get_reservation,
    "GET /flights/{flight_number}/{date}": get_flight,
    "GET /airports": list_airports,
    "GET /search/direct": search_direct,
    "GET /search/one-stop": search_one_stop,
    "POST /reservations": book,
    "POST /reservations/{reservation_id}/flights": change_flights,
    "POST /reservations/{reservation_id}/bags": change_bags,
    "POST /reservations/{reservation_id}/passengers": change_passengers,
    "POST /reservations/{reservation_id}/cancel": cancel,
    "POST /users/{user_id}/certificates": send_certificate,
    "POST /transfers": transfer,
}
