"""The retail shop, over `users`, `orders` and `products` in the shape of τ-bench's database.

It refuses only what is impossible. Policy, such as the valid reasons for cancelling, is in the rulebook.
"""

from decimal import Decimal

from ..shop import Data, Handler, Params, Refusal, money, transfer

_ADDRESS_PARTS = ("address1", "city", "state", "country", "zip")


def get_order(data: Data, params: Params) -> Data:
    return params.record("order_id", data["orders"])


def get_user(data: Data, params: Params) -> Data:
    return params.record("user_id", data["users"])


def get_product(data: Data, params: Params) -> Data:
    return params.record("product_id", data["products"])


def list_products(data: Data, params: Params) -> Data:
    return {"products": {product["name"]: key for key, product in data["products"].items()}}


def find_by_email(data: Data, params: Params) -> Data:
    email = params.text("email").casefold()
    for key, user in data["users"].items():
        if user["email"].casefold() == email:
            return {"user_id": key}
    raise Refusal("no customer has this email address", 404)


def find_by_name(data: Data, params: Params) -> Data:
    name = {part: params.text(part).casefold() for part in ("first_name", "last_name")}
    for key, user in data["users"].items():
        same_name = all(user["name"][part].casefold() == text for part, text in name.items())
        if same_name and user["address"]["zip"] == params.text("zip"):
            return {"user_id": key}
    raise Refusal("no customer has this name and zip code", 404)


def change_user_address(data: Data, params: Params) -> Data:
    user = get_user(data, params)
    user["address"] = _address(params)
    return user


def change_order_address(data: Data, params: Params) -> Data:
    order = _order(data, params, "pending")
    order["address"] = _address(params)
    return order


def cancel_order(data: Data, params: Params) -> Data:
    order, reason = _order(data, params, "pending"), params.text("reason")
    _refund(data, order, _paid(order))
    order.update(status="cancelled", cancel_reason=reason)
    return order


def change_payment(data: Data, params: Params) -> Data:
    order = _order(data, params, "pending")
    paid = _paid(order)
    method = _method(data, order, params, covering=sum(paid.values(), Decimal(0)))
    if method in paid:
        raise Refusal("the order is already paid with this method")
    _charge(data, order, method, sum(paid.values(), Decimal(0)))
    _refund(data, order, paid)
    return order


def change_items(data: Data, params: Params) -> Data:
    order = _order(data, params, "pending")
    swaps = _swaps(data, order, params)
    difference = _difference(swaps)
    _charge(data, order, _method(data, order, params, covering=difference), difference)
    for item, variant in swaps:
        item.update(item_id=variant["item_id"], price=variant["price"], options=dict(variant["options"]))
    order["status"] = "pending (item modified)"
    return order


def return_items(data: Data, params: Params) -> Data:
    order = _order(data, params, "delivered")
    order.update(
        status="return requested",
        return_items=[item["item_id"] for item in _items(order, params)],
        return_payment_method_id=_method(data, order, params, covering=Decimal(0)),
    )
    return order


def exchange_items(data: Data, params: Params) -> Data:
    """As with a return, no money moves until the items are back."""
    order = _order(data, params, "delivered")
    swaps = _swaps(data, order, params)
    order.update(
        status="exchange requested",
        exchange_items=[item["item_id"] for item, _ in swaps],
        exchange_new_items=[variant["item_id"] for _, variant in swaps],
        exchange_payment_method_id=_method(data, order, params, covering=_difference(swaps)),
        exchange_price_difference=float(_difference(swaps)),
    )
    return order


def _order(data: Data, params: Params, status: str) -> Data:
    order = get_order(data, params)
    if order["status"] != status:
        raise Refusal(f"the order's status is {order['status']}, not {status}")
    return order


def _address(params: Params) -> Data:
    address2 = params.text("address2") if params.get("address2") else ""
    return {part: params.text(part) for part in _ADDRESS_PARTS} | {"address2": address2}


def _items(order: Data, params: Params) -> list[Data]:
    left, named = list(order["items"]), []
    for item_id in params.texts("item_ids"):
        ids = [item["item_id"] for item in left]
        if item_id not in ids:
            raise Refusal(f"the order does not hold that many of the item {item_id}")
        named.append(left.pop(ids.index(item_id)))
    return named


def _swaps(data: Data, order: Data, params: Params) -> list[tuple[Data, Data]]:
    items, new_ids = _items(order, params), params.texts("new_item_ids")
    if len(items) != len(new_ids):
        raise Refusal("item_ids and new_item_ids differ in length", 400)
    swaps = []
    for item, new_id in zip(items, new_ids, strict=True):
        variant = data["products"][item["product_id"]]["variants"].get(new_id)
        if not variant or not variant["available"]:
            raise Refusal(f"{new_id} is not a variant of {item['name']} that is in stock")
        swaps.append((item, variant))
    return swaps


def _difference(swaps: list[tuple[Data, Data]]) -> Decimal:
    return sum((money(variant["price"]) - money(item["price"]) for item, variant in swaps), Decimal(0))


def _methods(data: Data, order: Data) -> dict[str, Data]:
    return dict(data["users"][order["user_id"]]["payment_methods"])


def _method(data: Data, order: Data, params: Params, covering: Decimal) -> str:
    method = params.record("payment_method_id", _methods(data, order))
    if method["source"] == "gift_card" and money(method["balance"]) < covering:
        raise Refusal("the gift card's balance is too low")
    return params.text("payment_method_id")


def _paid(order: Data) -> dict[str, Decimal]:
    """The amount paid with each payment method, less its refunds."""
    paid: dict[str, Decimal] = {}
    for entry in order["payment_history"]:
        method, sign = entry["payment_method_id"], -1 if entry["transaction_type"] == "refund" else 1
        paid[method] = paid.get(method, Decimal(0)) + sign * money(entry["amount"])
    return {method: amount for method, amount in paid.items() if amount}


def _refund(data: Data, order: Data, paid: dict[str, Decimal]) -> None:
    for method, amount in paid.items():
        _charge(data, order, method, -amount)


def _charge(data: Data, order: Data, method: str, amount: Decimal) -> None:
    """A negative amount is a refund."""
    if not amount:
        return
    kind = "payment" if amount > 0 else "refund"
    entry = {"transaction_type": kind, "amount": float(abs(amount)), "payment_method_id": method}
    order["payment_history"].append(entry)
    card = _methods(data, order).get(method)
    if card and card["source"] == "gift_card":
        card["balance"] = float(money(card["balance"]) - amount)


ROUTES: dict[str, Handler] = {
    "GET /orders/{order_id}": get_order,
    "GET /users/{user_id}": get_user,
    "GET /products": list_products,
    "GET /products/{product_id}": get_product,
    "GET /user-ids/by-email": find_by_email,
    "GET /user-ids/by-name": find_by_name,
    "POST /users/{user_id}/address": change_user_address,
    "POST /orders/{order_id}/address": change_order_address,
    "POST /orders/{order_id}/cancel": cancel_order,
    "POST /orders/{order_id}/payment": change_payment,
    "POST /orders/{order_id}/items": change_items,
    "POST /orders/{order_id}/return": return_items,
    "POST /orders/{order_id}/exchange": exchange_items,
    "POST /transfers": transfer,
}
