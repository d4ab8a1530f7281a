"""The refund desk's shop: orders that can be read, and refunded once."""

from ..shop import Data, Handler, Params, Refusal, money


def get_order(data: Data, params: Params) -> Data:
    return params.record("order_id", data["orders"])


def refund_order(data: Data, params: Params) -> Data:
    order, total = get_order(data, params), params.amount("total")
    if order["refunded"]:
        raise Refusal("this order has already been refunded")
    if not 0 <= total <= money(order["total"]):
        raise Refusal(f"a refund of this order must be between 0 and {order['total']}")
    order["refunded"] = True
    return {"order_id": params["order_id"], "refunded": True, "total": params["total"]}


ROUTES: dict[str, Handler] = {"GET /orders/{order_id}": get_order, "POST /refunds": refund_order}
