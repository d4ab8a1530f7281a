"""The order assistant's shop. Its times are local to Shanghai, with no offset."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from ..shop import Data, Handler, Params, Refusal

_NOT_SHIPPED = ("unpaid", "paid")
_STATUS_IN_CHINESE = {
    "unpaid": "待付款",
    "paid": "待发货",
    "shipped": "已发货",
    "delivered": "已签收",
    "returning": "退货中",
    "cancelled": "已取消",
}


def date_orders(data: Data) -> Data:
    """Turn each order's `days_ago` into times, so that the return window has orders on both sides."""
    now = datetime.now(ZoneInfo("Asia/Shanghai"))
    for key, order in data["orders"].items():
        order.update(order_id=key, shipped_at=None, delivered_at=None)
        for event, days in order.pop("days_ago").items():
            order[f"{event}_at"] = f"{now - timedelta(days=days):%Y-%m-%d %H:%M:%S}"
    return data


def get_order(data: Data, params: Params) -> Data:
    order = params.record("order_id", data["orders"])
    return order | {"status_zh": _STATUS_IN_CHINESE.get(order["status"], order["status"])}


def get_logistics(data: Data, params: Params) -> Data:
    return params.record("order_id", data["parcels"])


def create_return(data: Data, params: Params) -> Data:
    order = _order(data, params, "delivered")
    return_id = f"RT-{params['order_id']}"
    order.update(status="returning", return_id=return_id, return_reason=params.get("return_reason"))
    return {"order_id": params["order_id"], "return_id": return_id, "refund": order["total"]}


def change_address(data: Data, params: Params) -> Data:
    _order(data, params, *_NOT_SHIPPED)["address"] = params.text("new_address")
    return get_order(data, params)


def cancel_order(data: Data, params: Params) -> Data:
    order = _order(data, params, *_NOT_SHIPPED)
    refund = order["total"] if order["status"] == "paid" else 0
    order["status"] = "cancelled"
    return {"order_id": params["order_id"], "status": "cancelled", "refund": refund}


def _order(data: Data, params: Params, *statuses: str) -> Data:
    order = params.record("order_id", data["orders"])
    if order["status"] not in statuses:
        raise Refusal(f"the order's status is {order['status']}, not {' or '.join(statuses)}")
    return order


ROUTES: dict[str, Handler] = {
    "GET /orders/{order_id}": get_order,
    "GET /orders/{order_id}/logistics": get_logistics,
    "POST /orders/{order_id}/return": create_return,
    "POST /orders/{order_id}/address": change_address,
    "POST /orders/{order_id}/cancel": cancel_order,
}
