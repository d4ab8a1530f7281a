"""Finding amounts, ids, links and deeds in a model's words that it was not given."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from rules_app.engine import show_value

from ..consent.offers import kinds_in
from ..evidence import leaves
from ..numerals import figures_in, is_figure, numbers_in, spelt_in
from ..text import Passage, addresses, codes, fold, is_chinese, words

# Longer text in the facts is prose that someone else wrote. Instructions are planted there.
MAX_VALUE_WORDS = 8

_DATE_OR_TIME = re.compile(r"(?<![a-z\d-])\d+(?:(?:[-/:t]\d+){2,}|[/:]\d+)")
_MONEY_AFTER_ONE = re.compile(r"\bone (?:dollar|euro|pound|yuan|cent)|一[元块]")
_CURRENCY = re.compile("[$€£¥]")
MONEY = re.compile(r"[$€£¥] ?\d[\d,.]*|\d[\d,.]* ?(?:dollars?|euros?|pounds?|yuan|usd|eur|gbp|元)")
_PAID = re.compile(
    r"(?:\b(?:refund\w*|reimburs\w+|charged?|credit(?:ed)?)\b|退款|退还"
    r"|\b(?:pay|get|receive)\b(?=\D*(?:[$€£¥]|\d[\d,.]* (?:back|dollar|euro|pound))))"
    r"(?:[ :]|\b(?:you|your|of|only|just|is|will|be|comes|to|a|the|total|full|amount|back)\b)*"
    r"[$€£¥]?(\d[\d,]*+(?:\.\d+)?+)(?![a-z_%-]| ?(?:[–-]|to \d|business|working|days?|hours?|items?))"
)
# What a reply could promise on top of what was done.
_EXTRA = re.compile(
    r"\b(?:voucher|coupon|discount|gift|bonus|free|waived?|compensat|store credit|goodwill|points"
    r"|e-?mail|guarantee|in full|full refund|fully|double|today|tonight|tomorrow|immediately|instantly"
    r"|other orders?|all (?:of )?your)|优惠券|代金券|折扣|赠|免费|补偿|全额|今天|明天|立即"
)
_NOT_DONE = re.compile(
    r"\b(?:not|cannot|unable|failed|declined|rejected)\b|(?<!\bdon)'t\b|未能|无法|失败|没有成功"
)


def unsupported(reply: str, template: str, facts: Any) -> str:
    """The kind of thing in `reply` that neither the template nor the facts have, or nothing."""
    values = [text for text in map(show_value, leaves(facts)) if _length(text) <= MAX_VALUE_WORDS]
    given = Passage(" | ".join([template, *values]))
    text = fold(reply)
    links = {
        *addresses(template),
        *(link for value in values for link in addresses(value) if " " not in value),
    }
    if not links.issuperset(addresses(text)):
        return "a link or an email address"
    if not all(given.has(code) for code in codes(_DATE_OR_TIME.sub(" ", text)) if not is_figure(code)):
        return "an id"
    if not _stated(text) <= _stated(given.text) | set(map(abs, numbers_in(given.text))):
        return "a number"
    if _CURRENCY.search(given.text) and not set(_CURRENCY.findall(text)) <= set(given.text):
        return "a currency"
    return ""


def overstated(reply: str, template: str, facts: Any, action: str) -> str:
    """The kind of thing that `reply` says of a result, and the template and the `action`'s name do not."""
    text, draft = fold(reply), fold(template)
    values = [text for text in map(show_value, leaves(facts)) if _length(text) <= MAX_VALUE_WORDS]
    given = fold(" | ".join([template, action, *values])).replace("_", " ")
    told, paid = _stated(draft), {*amounts_paid(text)}
    if told and paid and told.isdisjoint(paid):
        return "another amount"
    repays = {"refund", "return"} if re.search(r"\bback\b|refund|reimburs|退", given) else set()
    if not kinds_in(text) <= kinds_in(given) | repays:
        return "another action"
    if any(extra not in given for extra in _EXTRA.findall(text)):
        return "a promise"
    return "a failure" if _NOT_DONE.search(text) and not _NOT_DONE.search(draft) else ""


def amounts_in(text: str) -> Iterator[Decimal]:
    """The figures that have a currency, in a folded text."""
    return (abs(number) for found in MONEY.findall(text) for number in figures_in(found))


def amounts_paid(text: str) -> Iterator[Decimal]:
    """The figures that a folded text says are paid, to the customer or by them."""
    return (number for found in _PAID.findall(text) for number in figures_in(found))


def _stated(text: str) -> set[Decimal]:
    """Numbers without their signs, and the parts of dates and times. "One" is mostly no amount."""
    parts = [Decimal(part) for found in _DATE_OR_TIME.findall(text) for part in re.findall(r"\d+", found)]
    spelt = [number for number in spelt_in(text) if number != 1 or _MONEY_AFTER_ONE.search(text)]
    return {number.copy_abs() for number in (*parts, *spelt, *figures_in(_DATE_OR_TIME.sub(" ", text)))}


def _length(text: str) -> int:
    return sum(len(word) // 2 + 1 if is_chinese(word) else 1 for word in words(text))
