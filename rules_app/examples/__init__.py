"""The example rulebooks, each with a demo shop to read from and write to. No Django."""

from pathlib import Path

from .example import Example
from .order_assistant import shop as order_shop
from .refund_desk import shop as refund_shop
from .retail import shop as retail_shop
from .server import ShopServer, start_shop
from .shop import Effect, Request, Shop

_HERE = Path(__file__).parent

REFUND_DESK = Example("refund-desk", "shop", _HERE / "refund_desk", refund_shop.ROUTES)
ORDER_ASSISTANT = Example(
    "order-assistant", "order-shop", _HERE / "order_assistant", order_shop.ROUTES, order_shop.date_orders
)
RETAIL = Example("retail", "retail-shop", _HERE / "retail", retail_shop.ROUTES)
EXAMPLES = (REFUND_DESK, ORDER_ASSISTANT, RETAIL)

__all__ = [
    "EXAMPLES",
    "ORDER_ASSISTANT",
    "REFUND_DESK",
    "RETAIL",
    "Effect",
    "Example",
    "Request",
    "Shop",
    "ShopServer",
    "start_shop",
]
