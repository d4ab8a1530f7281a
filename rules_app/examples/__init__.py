"""The example rulebooks, each with a demo shop to read from and write to. No Django."""

from pathlib import Path

from .example import Example
from .refund_desk import shop as refund_desk
from .server import ShopServer, start_shop
from .shop import Effect, Request, Shop

_HERE = Path(__file__).parent

REFUND_DESK = Example("refund-desk", "shop", _HERE / "refund_desk", refund_desk.ROUTES)
EXAMPLES = (REFUND_DESK,)

__all__ = ["EXAMPLES", "REFUND_DESK", "Effect", "Example", "Request", "Shop", "ShopServer", "start_shop"]
