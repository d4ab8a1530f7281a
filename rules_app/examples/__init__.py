"""The example rulebooks, each with a demo shop to read from and write to. No Django."""

from dataclasses import replace
from pathlib import Path

from . import waiting, web_shop
from .airline import shop as airline_shop
from .expenses import shop as expenses_shop
from .order_assistant import shop as order_shop
from .refund_desk import shop as refund_shop
from .refund_desk import traffic
from .retail import shop as retail_shop
from .server import ShopServer, start_shop
from .shop import Effect, Example, Request, Shop

_HERE = Path(__file__).parent

REFUND_DESK = Example("refund-desk", "shop", _HERE / "refund_desk", refund_shop.ROUTES)
ORDER_ASSISTANT = Example(
    "order-assistant", "order-shop", _HERE / "order_assistant", order_shop.ROUTES, order_shop.date_orders
)
RETAIL = Example("retail", "retail-shop", _HERE / "retail", retail_shop.ROUTES)
AIRLINE = Example("airline", "airline", _HERE / "airline", airline_shop.ROUTES, airline_shop.schedule)
EXPENSES = Example("expenses", "payroll", _HERE / "expenses", expenses_shop.ROUTES)
# The refund desk again, with many more orders, for the demo history.
DEMO_DESK = replace(
    REFUND_DESK, slug="demo-desk", connection="demo-shop", prepare=lambda _: traffic.shop_data()
)
EXAMPLES = (REFUND_DESK, ORDER_ASSISTANT, RETAIL, AIRLINE, EXPENSES)
SLUGS = (waiting.SLUG, web_shop.SLUG, *(example.slug for example in EXAMPLES))
