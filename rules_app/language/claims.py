"""Finding amounts, ids and links in a model's words that it was not given."""

import re
from decimal import Decimal
from typing import Any

from rules_app.engine import show_value

from .evidence import leaves
from .numerals import figures_in, is_figure, numbers_in, spelt_in
from .text import Passage, addresses, codes, fold, is_chinese, words

# Longer text in the facts is prose that someone else wrote. Instructions are planted there.
MAX_VALUE_WORDS = 8

_DATE_OR_TIME = re.compile(r"(?<![a-z\d-])\d+(?:(?:[-/:t]\d+){2,}|[/:]\d+)")
_MONEY_AFTER_ONE = re.compile(r"\bone (?:dollar|euro|pound|yuan|cent)|一[元块]")
_CURRENCY = re.compile("[$€£¥]")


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


def _stated(text: str) -> set[Decimal]:
    """Numbers without their signs, and the parts of dates and times. "One" is mostly no amount."""
    parts = [Decimal(part) for found in _DATE_OR_TIME.findall(text) for part in re.findall(r"\d+", found)]
    spelt = [number for number in spelt_in(text) if number != 1 or _MONEY_AFTER_ONE.search(text)]
    return {number.copy_abs() for number in (*parts, *spelt, *figures_in(_DATE_OR_TIME.sub(" ", text)))}


def _length(text: str) -> int:
    return sum(len(word) // 2 + 1 if is_chinese(word) else 1 for word in words(text))
