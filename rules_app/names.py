"""What an argument's or a key's name says about its value. Evidence and the tool import share it."""

import re

MINOR_WORDS = frozenset(["cents", "cent", "pence", "pennies", "minor", "subunits"])
COUNT_WORDS = frozenset(["count", "quantity", "qty", "num", "seats", "stock"])
MONEY_WORDS = MINOR_WORDS | {
    "amount", "price", "prices", "total", "subtotal", "cost", "fare", "fares", "balance", "fee", "fees",
    "tax", "shipping", "charge", "refund", "refunded", "paid", "discount", "tip", "credit", "deposit",
    "payment", "dollars", "usd", "eur", "gbp",
}  # fmt: skip

_ID_WORDS = ("id", "ids", "code", "sku", "ref", "reference", "number")


def name_words(name: str) -> list[str]:
    """The lower-case words of a name, in any convention: `order_id`, `orderId` or `order-id`."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def names_an_id(name: str) -> bool:
    return any(word in _ID_WORDS for word in name_words(name)[-1:])
