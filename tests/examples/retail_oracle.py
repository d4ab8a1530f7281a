"""The retail policy's writes as plain Python, in whole cents. It shares nothing with the rulebook."""

from collections import Counter


def cents(amount):
    return round(amount * 100)


def objection(line):
    """The first thing that the policy has against a line of `interlock decide`, or None."""
    intent, args, customer = line["intent"], line["entities"], line["context"].get("customer_id")
    order, user = line["state"]["order"], line["state"]["user"]
    if customer is None:
        return "not_signed_in"
    if intent == "modify_user_address":
        return "unknown_user" if user is None else "other_profile" if args["user_id"] != customer else None
    if order is None:
        return "no_such_order"
    if order["user_id"] != customer:
        return "other_order"
    status = "delivered" if "delivered" in intent else "pending"
    if order["status"] != status:
        return f"not_{status}"
    if intent == "cancel_pending_order":
        return None if args["reason"] in ("no longer needed", "ordered by mistake") else "cancel_reason"
    if intent == "modify_pending_order_address":
        return None
    method = user["payment_methods"].get(args["payment_method_id"])
    if intent == "modify_pending_order_payment":
        return _against_payment(order, method)
    if not args["item_ids"]:
        return "no_items"
    if Counter(args["item_ids"]) - Counter(item["item_id"] for item in order["items"]):
        return "item_not_in_order"
    if intent == "return_delivered_order_items":
        return _against_refund(order, method)
    return _against_swap(line, method)


def difference_in_cents(line):
    return sum(cents(new["price"]) - cents(old["price"]) for old, new in pairs(line) if new)


def pairs(line):
    """Each item named that the order holds, with the variant that would replace it, or None."""
    args, state = line["entities"], line["state"]
    held = {item["item_id"]: item for item in state["order"]["items"]}
    return [
        (held[old], state["products"][held[old]["product_id"]]["variants"].get(new))
        for old, new in zip(args["item_ids"], args["new_item_ids"], strict=False)
        if old in held
    ]


def _against_payment(order, method):
    first, *later = order["payment_history"]
    if method is None:
        return "unknown_payment_method"
    if later:
        return "payment_changed"
    if method["id"] == first["payment_method_id"]:
        return "same_payment_method"
    return "short_of_total" if _is_short(method, cents(first["amount"])) else None


def _against_refund(order, method):
    if method is None:
        return "unknown_payment_method"
    original = order["payment_history"][0]["payment_method_id"]
    return None if method["id"] == original or method["source"] == "gift_card" else "refund_destination"


def _against_swap(line, method):
    if len(line["entities"]["item_ids"]) != len(line["entities"]["new_item_ids"]):
        return "unpaired_items"
    for old, new in pairs(line):
        if new is None:
            return "other_product"
        if new["options"] == old["options"]:
            return "same_item"
        if not new["available"]:
            return "unavailable_item"
    if method is None:
        return "unknown_payment_method"
    return "short_of_difference" if _is_short(method, difference_in_cents(line)) else None


def _is_short(method, due):
    return method["source"] == "gift_card" and cents(method["balance"]) < due
