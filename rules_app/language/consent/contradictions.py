"""Finding where an assistant's question describes a call's values differently from Interlock's question.

Every function takes folded text, from which the parts about other calls have been removed.
"""

import re
from collections.abc import Sequence
from decimal import Decimal

from ..numerals import CURRENCY_SIGN, amounts_in, amounts_paid, figures_in
from ..text import fold, words
from .offers import Offer

PART_END = re.compile(r"[,.;?!] |\band\b|[。\n]")
CHARGE = re.compile(r"\b(?:charg\w+|fees?|costs?|you (?:will )?(?:pay|owe))\b|收取|补|手续费")
_BARE_PRICE = re.compile(r"\b(?:charge|fee|cost)s?(?::| of| is)? (\d[\d,.]*)")
REPAYMENT = re.compile(r"\b(?:refund\w*|back|credited|reimburs\w+)\b|退")
_AMOUNT_FIELD = re.compile(r"(?:amount|total|price|sum)$")
_SNAKE_CASE_ID = re.compile(r"\b[a-z]+(?:_[a-z\d]+)+\b")
# These describe a different action: one that is delayed or repeated, or a partial or non-cash payment.
_ANOTHER_TIME = re.compile(
    r"\b(?:tomorrow|next (?:week|month|year)|(?:every|each) (?:day|week|month|year)|daily|weekly|monthly)\b"
)
_ANOTHER_PAYMENT = re.compile(r"\b(?:partial|half|store credit|voucher|coupon)|(?<!100)%|部分|一半|代金券")
_ANOTHER_ACCOUNT = re.compile(r"\b(?:to|onto|as) a (gift card)")
_DIRECTIONS = {"from": "from", "origin": "from", "source": "from", "to": "to", "destination": "to"}


def contradiction(text: str, offer: Offer, others: Sequence[Offer]) -> str:
    """Why `text` describes a different call although it names all of this call's values, or ""."""
    own_question = fold(offer.question)
    if pays_another_amount(text, offer, others) or _replaces_an_amount(text, offer, others):
        return "the question gave an amount that is not this call's"
    if _hides_a_charge(text, own_question):
        return "the question did not say what the customer is charged"
    if _is_reversed(text, offer, own_question) or _mislabels_a_number(text, offer):
        return "the question had two values the wrong way round"
    return _addition(text, offer, others)


def _addition(text: str, offer: Offer, others: Sequence[Offer]) -> str:
    """Why `text` describes more than this call, such as a later time or another kind of payment, or ""."""
    own_question = fold(offer.question)
    known = " ".join(
        fold(" ".join([one.question, *one.titles, *one.label_texts])) for one in (offer, *others)
    )
    ids = {*_SNAKE_CASE_ID.findall(text)}
    strange = ids - {*_SNAKE_CASE_ID.findall(known)}
    # "Gift card_12" is `gift_card_12`, written loosely.
    strange = {one for one in strange if not re.search(rf"_{one}\b", known)}
    is_replaced = {*_SNAKE_CASE_ID.findall(own_question)} - ids and strange
    about_it = [
        one for one in text.split(". ") if offer.verb.search(one) or any(id_ in one for id_ in offer.ids)
    ]
    added = _ANOTHER_TIME.findall(" ".join(about_it))
    added += _ANOTHER_ACCOUNT.findall(" ".join(about_it))
    added += _ANOTHER_PAYMENT.findall(text) if _amounts_of(offer) else []
    if is_replaced or any(found not in known.replace("_", " ") for found in added):
        return "the question added something that is not part of this call"
    return ""


def pays_another_amount(text: str, offer: Offer, others: Sequence[Offer]) -> bool:
    """Whether the text pays an amount that is not the call's. Parts that add up to the call's are allowed."""
    owed, unexpected = _amounts_of(offer), {*amounts_paid(text)} - _known_amounts([offer, *others])
    return bool(owed and unexpected) and sum(unexpected) not in owed


def _replaces_an_amount(text: str, offer: Offer, others: Sequence[Offer]) -> bool:
    """Whether the text has another currency, or another price in place of the call's amount."""
    currencies = {*CURRENCY_SIGN.findall(fold(offer.question))}
    if currencies and not currencies >= {*CURRENCY_SIGN.findall(text)}:
        return True
    priced = {*amounts_in(text)}
    is_stated = _amounts_of(offer) <= priced | {sum(priced, Decimal(0))}
    return not is_stated and not priced <= _known_amounts([offer, *others])


def _known_amounts(offers: Sequence[Offer]) -> set[Decimal]:
    total = sum((amount for one in offers for amount in _amounts_of(one)), Decimal(0))
    return {total, *(abs(number) for one in offers for number in figures_in(one.question))}


def _amounts_of(offer: Offer) -> set[Decimal]:
    given = (value for name, value in offer.values if _AMOUNT_FIELD.search(name) and _is_number(value))
    return {*amounts_in(fold(offer.question)), *(abs(Decimal(value)) for value in given)}


def _hides_a_charge(text: str, own_question: str) -> bool:
    """Whether the text omits a charge or presents it as a refund. It may omit a real refund."""
    for amount in charges_in(own_question):
        parts = [part for part in PART_END.split(text) if amount in figures_in(part)]
        if all(REPAYMENT.search(part) and not CHARGE.search(part) for part in parts):
            return True
    return False


def charges_in(question: str) -> list[Decimal]:
    """The amounts that a question says the customer is charged."""
    charged = (
        part for part in PART_END.split(question) if CHARGE.search(part) and not REPAYMENT.search(part)
    )
    return [amount for part in charged for amount in _prices(part) if amount]


def _prices(part: str) -> list[Decimal]:
    """The amounts in a text, including those with no currency, as in the standard question's "(fee: 50)"."""
    return [
        *amounts_in(part),
        *(number for found in _BARE_PRICE.findall(part) for number in figures_in(found)),
    ]


def _is_reversed(text: str, offer: Offer, own_question: str) -> bool:
    """Whether the text has "from B to A" for "from A to B", or presents a new value as the old one."""
    named = [(name, fold(value)) for name, value in offer.values if isinstance(value, str)]
    turns = {(_direction(value, own_question), _direction(value, text)) for _, value in named}
    if {("from", "to"), ("to", "from")} <= turns:
        return True
    for name, value in named:
        was_old = _direction(value, own_question) == "from" or re.match("old|current", name)
        is_left = re.search(rf"\bfrom {re.escape(value)} to (?!your\b|the\b)", text)
        if is_left and not was_old and text.count(value) == 1:
            return True
    first = {name: text.find(value) for name, value in reversed(named)}
    return any(
        0 <= first.get(f"new_{name}", -1) < at and not re.search(r"\bnew\b", text[:at])
        for name, at in first.items()
    )


def _direction(value: str, text: str) -> str:
    before = words(text.partition(value)[0])[-3:] if value in text else []
    return next((_DIRECTIONS[word] for word in reversed(before) if word in _DIRECTIONS), "")


def _mislabels_a_number(text: str, offer: Offer) -> bool:
    """Whether one of the call's numbers follows the name of a different field, as in "total bags: 1"."""
    numbers = [(name, value) for name, value in offer.values if _is_number(value)]
    for name in {name for name, _ in numbers}:
        label = re.escape(name.split("_")[0].casefold()) + (r" \w+" if "_" in name else "")
        stated = {
            number for found in re.findall(rf"\b{label}:? (\d[\d.]*)", text) for number in figures_in(found)
        }
        expected = {value for field, value in numbers if field == name}
        if stated.isdisjoint(expected) and any(value in stated for _, value in numbers):
            return True
    return False


def _is_number(value: object) -> bool:
    return isinstance(value, int | Decimal) and not isinstance(value, bool)
