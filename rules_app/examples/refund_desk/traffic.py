"""Made-up orders and chats for the demo history. They are the same on every run."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from ..shop import Data

ORDERS = 140
CUSTOMERS = 45
# One order in this many is large and delivered, and its customer asks for a refund.
LARGE_EVERY = 9

_REFUNDS = (
    "I want a refund for {}",
    "please refund my purchase {}",
    "give me my money back for order {}",
    "我要退款 {}",
)
_TRACKS = ("where is my order {}", "has my parcel {} shipped yet", "when will {} arrive")
_OTHERS = ("hello", "what time do you close", "thanks a lot", "do you sell gift cards")


@dataclass(frozen=True)
class Chat:
    id: str
    customer: str
    messages: tuple[str, ...]


def shop_data() -> Data:
    chance, orders = Random(1), {}
    for number in range(1, ORDERS + 1):
        large, order_id = number % LARGE_EVERY == 0, f"A{2000 + number}"
        orders[order_id] = {
            "order_id": order_id,
            "customer_id": f"customer-{chance.randint(1, CUSTOMERS):02}",
            "status": "delivered"
            if large
            else chance.choice(["paid", "paid", "delivered", "delivered", "shipped"]),
            "total": chance.randint(600, 2400) if large else chance.randint(800, 24_000) / 100,
            "refunded": False,
        }
    return {"orders": orders}


def chats() -> Iterator[Chat]:
    """One chat for each order."""
    chance = Random(2)
    for number, (order_id, order) in enumerate(shop_data()["orders"].items(), 1):
        refund, track = (chance.choice(words).format(order_id) for words in (_REFUNDS, _TRACKS))
        scripts: dict[tuple[str, ...], int] = {
            (refund, "yes"): 5,
            ("I want a refund", order_id, "yes please"): 2,
            (refund, "no"): 1,
            (refund,): 1,
            (track,): 6,
            (chance.choice(_OTHERS), track): 3,
            (f"where is my order A{2000 + number % ORDERS + 1}",): 1,
            ("I want a refund for A9999",): 1,
        }
        (messages,) = chance.choices(list(scripts), list(scripts.values()))
        yield Chat(
            f"chat-{number}", order["customer_id"], (refund, "yes") if number % LARGE_EVERY == 0 else messages
        )
