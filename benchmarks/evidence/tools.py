"""Definitions of the tools in the recorded conversations, written from the shapes of their calls."""

from typing import Any

Schema = dict[str, Any]

TEXT, WHOLE, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}


def record(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def list_of(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def one_of(*values: str) -> Schema:
    return {"type": "string", "enum": list(values)}


CABIN = one_of("basic_economy", "economy", "business")
# Agents sometimes copy a flight's other details in beside these.
FLIGHTS = list_of(record(flight_number=TEXT, date=TEXT) | {"additionalProperties": True})
PASSENGERS = list_of(record(first_name=TEXT, last_name=TEXT, dob=TEXT))
BAGS = {"total_baggages": WHOLE, "nonfree_baggages": WHOLE}
ADDRESS = dict.fromkeys(["address1", "address2", "city", "state", "country", "zip"], TEXT)
SEARCH = record(origin=TEXT, destination=TEXT, date=TEXT)
SWAP = record(order_id=TEXT, item_ids=list_of(TEXT), new_item_ids=list_of(TEXT), payment_method_id=TEXT)

_BOTH_READ = {
    "get_user_details": record(user_id=TEXT),
    "calculate": record(expression=TEXT),
    "think": record(thought=TEXT),
}
READS = {
    "airline": _BOTH_READ
    | {
        "get_reservation_details": record(reservation_id=TEXT),
        "get_flight_status": record(flight_number=TEXT, date=TEXT),
        "search_direct_flight": SEARCH,
        "search_onestop_flight": SEARCH,
        "list_all_airports": record(),
    },
    "retail": _BOTH_READ
    | {
        "find_user_id_by_email": record(email=TEXT),
        "find_user_id_by_name_zip": record(first_name=TEXT, last_name=TEXT, zip=TEXT),
        "get_order_details": record(order_id=TEXT),
        "get_product_details": record(product_id=TEXT),
        "get_item_details": record(item_id=TEXT),
        "list_all_product_types": record(),
    },
}
WRITES = {
    "airline": {
        "book_reservation": record(
            user_id=TEXT,
            origin=TEXT,
            destination=TEXT,
            flight_type=one_of("one_way", "round_trip"),
            cabin=CABIN,
            flights=FLIGHTS,
            passengers=PASSENGERS,
            payment_methods=list_of(record(payment_id=TEXT, amount=NUMBER)),
            **BAGS,
            insurance=one_of("yes", "no"),
        ),
        "cancel_reservation": record(reservation_id=TEXT),
        "update_reservation_flights": record(
            reservation_id=TEXT, cabin=CABIN, flights=FLIGHTS, payment_id=TEXT
        ),
        "update_reservation_baggages": record(reservation_id=TEXT, **BAGS, payment_id=TEXT),
        "update_reservation_passengers": record(reservation_id=TEXT, passengers=PASSENGERS),
        "send_certificate": record(user_id=TEXT, amount=NUMBER),
        "transfer_to_human_agents": record(summary=TEXT),
    },
    "retail": {
        "cancel_pending_order": record(
            order_id=TEXT, reason=one_of("no longer needed", "ordered by mistake")
        ),
        "exchange_delivered_order_items": SWAP,
        "modify_pending_order_items": SWAP,
        "modify_pending_order_address": record(order_id=TEXT, **ADDRESS),
        "modify_pending_order_payment": record(order_id=TEXT, payment_method_id=TEXT),
        "modify_user_address": record(user_id=TEXT, **ADDRESS),
        "return_delivered_order_items": record(order_id=TEXT, item_ids=list_of(TEXT), payment_method_id=TEXT),
        "transfer_to_human_agents": record(summary=TEXT),
    },
}
