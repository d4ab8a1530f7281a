"""Values as a customer reads them: money, lists and objects. Nothing is rounded or left out."""

import re
from decimal import MAX_PREC, Decimal, localcontext
from functools import lru_cache
from typing import Any, Literal

from babel import Locale, UnknownLocaleError
from babel.lists import format_list
from babel.numbers import format_currency, get_currency_precision, list_currencies

from ..parse.values import show_value

NO_VALUE = "—"

_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?")
# Among other values, such text would not show where it ends.
_NEEDS_QUOTES = re.compile(r"^\s*$|[,;\n、，]| (and|or) ")
# In a question, such text could pass for further values, for a sentence of ours or for the question's end.
_COULD_MISLEAD = re.compile(r"^\s*$|[;；?？؟\n\u2028\u2029]|\s{8}|^[^(]*\)|[.!]\W*\s\w+ \w+ \w|[。！]\W*\w")
# These marks end nothing: the start of an address's query, and the stop of an abbreviation such as "St.".
_HARMLESS = re.compile(
    r"^(https?://[!->@-~]+)\?(?=[!-~]+\Z)"
    r"|\b([a-z]|apt|ave|bldg|blvd|co|ct|dr|fl|ft|hwy|inc|jr|ln|ltd|mrs?|ms|mt|nr|pl|rd|sr|ste?|str)\.",
    re.IGNORECASE,
)
# Most values are a few words or an id, which none of the patterns here can match.
_ONLY_WORDS = re.compile(r"(?=.{1,199}\Z)[\w#,-]+(?: [\w#,-]+)*")
_COULD_BURY = re.compile(r"\A(.{200}|([^\n\u2028\u2029]*[\n\u2028\u2029]){3})", re.DOTALL)
# Controls and changes of direction can hide or reorder the text around them.
_UNSEEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


def in_words(value: Any, language: str = "en", style: Literal["standard", "or"] = "standard") -> str:
    """A value within a sentence. A list of objects, or an object that holds any, is given as `in_lines`."""
    if not isinstance(value, (list, dict)):
        return _scalar(value)
    return in_lines(value, language) if _has_records(value) else _inline(value, language, style)


def in_lines(value: Any, language: str = "en") -> str:
    """A line for each element or property, with a line break before the first and after the last."""
    if not value or not isinstance(value, list | dict):
        return in_words(value, language)
    return "\n" + "".join(f"{line}\n" for line in _lines(value, language))


def could_mislead(value: Any) -> bool:
    """Whether it is text that a question must give in quotes."""
    if not isinstance(value, str) or _ONLY_WORDS.fullmatch(value):
        return False
    return could_bury(value) or bool(
        _UNSEEN.search(value) or _COULD_MISLEAD.search(_HARMLESS.sub(r"\1\2", value))
    )


def could_bury(value: Any) -> bool:
    """Whether it is text that could push what follows it out of sight."""
    return isinstance(value, str) and bool(_COULD_BURY.match(value))


def safely(value: Any) -> Any:
    """The value or, if it could mislead, its text in quotes."""
    return in_quotes(value) if could_mislead(value) else value


def in_quotes(text: str) -> str:
    """Text that cannot close its own quotes, with its unseen characters spelt out."""
    return "“" + _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text).replace("”", "\\”") + "”"


def as_money(amount: Any, currency: Any, language: str = "en", *, minor_units: bool = False) -> str:
    """An amount with its currency's sign, separators and decimals. Further decimals are kept."""
    if isinstance(amount, list) and amount:
        each = [as_money(one, currency, language, minor_units=minor_units) for one in amount]
        return _joined(each, language)
    if isinstance(amount, bool | dict) or not _NUMBER.fullmatch(text := in_words(amount)):
        return in_words(amount, language)
    if not is_currency(code := str(currency).upper()):
        unit = " ".join(filter(None, ["minor units" * minor_units, currency and in_words(currency)]))
        return f"{text} {unit}".strip()
    with localcontext(prec=MAX_PREC):
        number = Decimal(text).scaleb(-get_currency_precision(code) if minor_units else 0) + 0
        return format_currency(number, code, locale=_locale(language), decimal_quantization=False)


def after_sign(sign: str, amount: int | Decimal) -> str:
    """An amount after a currency sign that a template spells out: -$3962 and $20.50, not $-3962 and $20.5."""
    digits = show_value(amount).removeprefix("-")
    return "-" * (amount < 0) + sign + digits + "0" * (digits[-2:-1] == ".")


def is_currency(code: str) -> bool:
    return code in _currencies()


def label_for(name: str) -> str:
    """A name such as `flight_number` as words. One with a digit may be an id, so it stays as it is."""
    return name if re.search(r"\d", name.rstrip("12")) else name.replace("_", " ")


def _scalar(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return NO_VALUE if value is None else show_value(value)


def _inline(value: Any, language: str, style: Literal["standard", "or"] = "standard") -> str:
    if not value:
        return NO_VALUE
    if isinstance(value, list):
        return _joined([_member(one, language) for one in value], language, style)
    return ", ".join(f"{safely(label_for(key))}: {_member(one, language)}" for key, one in value.items())


def _member(value: Any, language: str) -> str:
    if isinstance(value, list | dict):
        return f"({_inline(value, language)})" if value else NO_VALUE
    is_quoted = isinstance(value, str) and (_NEEDS_QUOTES.search(value) or could_mislead(value))
    return in_quotes(value) if is_quoted else _scalar(value)


def _lines(value: list[Any] | dict[str, Any], language: str) -> list[str]:
    if isinstance(value, list):
        labelled = [("-", one) for one in value]
    else:
        by_id = all(isinstance(one, dict) for one in value.values())
        labelled = [(f"- {safely(key if by_id else label_for(key))}:", one) for key, one in value.items()]
    lines = []
    for label, one in labelled:
        if isinstance(value, dict) and isinstance(one, list) and _has_records(one):
            lines += [label, *(f"  {line}" for line in _lines(one, language))]
        else:
            lines.append(f"{label} {(_inline if isinstance(one, list | dict) else _member)(one, language)}")
    return lines


def _has_records(value: Any) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any((isinstance(one, dict) and one) or _has_records(one) for one in inner)


def _joined(texts: list[str], language: str, style: Literal["standard", "or"] = "standard") -> str:
    # International English has no comma before "and".
    return format_list(texts, style, _locale("en-001" if language == "en" else language))


@lru_cache(maxsize=64)
def _locale(language: str) -> Locale:
    try:
        return Locale.parse(language.replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        return Locale("en")


@lru_cache(maxsize=1)
def _currencies() -> set[str]:
    return list_currencies()


def readable(name: str) -> str:
    """A name as words for a page: `order_total` and `ACT_ORDER_TOTAL` both give "Order total"."""
    bare = name.removeprefix("ACT_") or name
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|[_.]+", " ", bare).strip() or name
    words = words.lower() if bare != name or (words != bare and " " not in bare) else words
    return words[:1].upper() + words[1:]
