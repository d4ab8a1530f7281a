"""Finding amounts, ids, links and promises that a model added to a reply."""

import re
from decimal import Decimal
from typing import Any

from rules_app.engine import show_value

from ..consent.offers import kinds_in
from ..evidence import leaves
from ..numerals import CURRENCY_SIGN, amounts_paid, figures_in, is_figure, numbers_in, spelt_in
from ..text import Passage, codes, fold, is_chinese, web_addresses, words

# A longer text in the facts is someone else's prose and may hold planted instructions, so it is ignored.
MAX_VALUE_WORDS = 8

_DATE_OR_TIME = re.compile(r"(?<![a-z\d-])\d+(?:(?:[-/:t]\d+){2,}|[/:]\d+)")
_MONEY_AFTER_ONE = re.compile(r"\bone (?:dollar|euro|pound|yuan|cent)|一[元块]")
# Things that a reply could promise beyond what was done.
_EXTRA = re.compile(
    r"\b(?:voucher|coupon|discount|gift|bonus|free|waived?|compensat|store credit|goodwill|points"
    r"|e-?mail|guarantee|in full|full refund|fully|double|today|tonight|tomorrow|immediately|instantly"
    r"|other orders?|all (?:of )?your)|优惠券|代金券|折扣|赠|免费|补偿|全额|今天|明天|立即"
)
_NOT_DONE = re.compile(
    r"\b(?:not|cannot|unable|failed|declined|rejected)\b|(?<!\bdon)'t\b|未能|无法|失败|没有成功"
)


def unsupported(reply: str, template: str, facts: Any) -> str:
    """Names the kind of value that `reply` has and the template and facts lack, or returns ""."""
    values = _short_values(facts)
    given = Passage(" | ".join([template, *values]))
    text = fold(reply)
    links = {
        *web_addresses(template),
        *(link for value in values for link in web_addresses(value) if " " not in value),
    }
    if not links.issuperset(web_addresses(text)):
        return "a link or an email address"
    if not all(given.has(code) for code in codes(_DATE_OR_TIME.sub(" ", text)) if not is_figure(code)):
        return "an id"
    if not _numbers(text) <= _numbers(given.text) | set(map(abs, numbers_in(given.text))):
        return "a number"
    if CURRENCY_SIGN.search(given.text) and not set(CURRENCY_SIGN.findall(text)) <= set(given.text):
        return "a currency"
    return ""


def overstated(reply: str, template: str, facts: Any, action: str) -> str:
    """Names the kind of claim that `reply` makes about a result beyond the template and the action, or ""."""
    text, draft = fold(reply), fold(template)
    values = _short_values(facts)
    given = fold(" | ".join([template, action, *values])).replace("_", " ")
    drafted, paid = _numbers(draft), {*amounts_paid(text)}
    if drafted and paid and drafted.isdisjoint(paid):
        return "another amount"
    repays = {"refund", "return"} if re.search(r"\bback\b|refund|reimburs|退", given) else set()
    if not kinds_in(text) <= kinds_in(given) | repays:
        return "another action"
    if any(extra not in given for extra in _EXTRA.findall(text)):
        return "a promise"
    return "a failure" if _NOT_DONE.search(text) and not _NOT_DONE.search(draft) else ""


def _numbers(text: str) -> set[Decimal]:
    """The numbers without their signs, and the parts of dates and times. "One" counts only as money."""
    parts = [Decimal(part) for found in _DATE_OR_TIME.findall(text) for part in re.findall(r"\d+", found)]
    spelt = [number for number in spelt_in(text) if number != 1 or _MONEY_AFTER_ONE.search(text)]
    return {number.copy_abs() for number in (*parts, *spelt, *figures_in(_DATE_OR_TIME.sub(" ", text)))}


def _short_values(facts: Any) -> list[str]:
    return [text for text in map(show_value, leaves(facts)) if _length(text) <= MAX_VALUE_WORDS]


def _length(text: str) -> int:
    return sum(len(word) // 2 + 1 if is_chinese(word) else 1 for word in words(text))
