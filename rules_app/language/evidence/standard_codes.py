"""Whether a standard code, such as `usd`, `DE` or `NY`, means something that the conversation names."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache

import pycountry
from babel import Locale

from rules_app.names import name_words

from ..text import fold
from .sources import Sources

Names = dict[str, set[str]]

_LANGUAGES = ("en", "es", "fr", "de", "pt", "ja", "zh")
_EVERYDAY_COUNTRIES = {
    "US": ["america", "the states", "u.s.", "u.s.a."],
    "GB": ["uk", "u.k.", "britain", "england", "scotland", "wales", "northern ireland"],
    "NL": ["holland"],
    "AE": ["uae"],
    "TR": ["turkey"],
}
# What a sign or a bare word means when nothing says which country's it is.
_EVERYDAY_CURRENCIES = {
    "USD": r"(?<![a-z])(?:us)?\$|\b(?:dollars?|bucks?)\b",
    "EUR": r"€",
    "GBP": r"£|\b(?:pounds?|quid|sterling|pence)\b",
    "JPY": r"¥|円|\byen\b",
    "CNY": r"¥|(?<![美欧日港])[元块]|\b(?:yuan|rmb|renminbi)\b",
    "INR": r"₹|\brupees?\b",
    "KRW": r"₩",
    "CHF": r"\bfrancs?\b",
    "CAD": r"\bca?\$",
    "AUD": r"\bau?\$",
    "NZD": r"\bnz\$",
    "HKD": r"\bhk\$",
    "SGD": r"\bsg?\$",
    "MXN": r"\bmx\$",
    "BRL": r"\br\$|\breais\b",
}
_OTHER_DOLLARS = re.compile(
    r"\b(?:cad|aud|nzd|hkd|sgd|mxn|pesos?|(?:canadian|australian|zealand|kong|singapore) dollars?)\b"
)
_PHONE = re.compile(r"\+?\(?\d[\d ().-]{5,20}\d")


def has_code(name: str, value: str, sources: Sources) -> bool:
    """Whether the value is another way to write something that is named. The argument's name says what."""
    named, wanted = set(name_words(name)), fold(value)
    if _PHONE.fullmatch(value) and (value.startswith("+") or named & {"phone", "mobile", "tel", "telephone"}):
        return _has_phone(value, sources)
    kinds = [kind for words, kind in _KINDS if named & words]
    if not kinds and re.fullmatch("[a-z]{3}", wanted) and value.upper() in _EVERYDAY_CURRENCIES:
        kinds = [_has_currency]
    return any(has(wanted, sources) for has in kinds)


def _has_phone(value: str, sources: Sources) -> bool:
    """A tool's number may add the country's code, and drop the leading zero."""
    digits = re.sub(r"\D", "", value)
    said = (re.sub(r"\D", "", found).lstrip("0") for text in sources.texts for found in _PHONE.findall(text))
    return any(len(one) >= 7 and digits.endswith(one) and len(digits) - len(one) <= 3 for one in said)


def _has_currency(wanted: str, sources: Sources) -> bool:
    code, text = wanted.upper(), fold(" ; ".join(sources.texts))
    is_everyday = code in _EVERYDAY_CURRENCIES and re.search(_EVERYDAY_CURRENCIES[code], text)
    if is_everyday and not (code == "USD" and _OTHER_DOLLARS.search(text)):
        return True
    return _has_any_name(wanted, _currencies, sources)


def _has_country(wanted: str, sources: Sources) -> bool:
    """An address that names its state, such as "Austin, Texas" or "Austin, TX 78701", names its country."""
    if _has_any_name(wanted, _countries, sources):
        return True
    codes = _codes_by_name(_countries).get(wanted, set())
    if "US" in codes and any(re.search(r"\b[A-Z]{2},? \d{5}\b", text) for text in sources.said):
        return True
    return any(sources.has(name) for code in codes for name in _regions_of(code))


def _has_any_name(wanted: str, table: Callable[[], Names], sources: Sources) -> bool:
    """A short code counts only in capitals, since "in", "or" and "us" are words too."""
    names = {name for code in _codes_by_name(table).get(wanted, ()) for name in table()[code]}
    codes = {name.upper() for name in names if len(name) <= 3 and name.isascii() and name.isalpha()}
    if any(
        sources.has(name) for name in names if len(name) > 3 or not name.isascii() or name in ("uk", "usa")
    ):
        return True
    return bool(codes) and any(re.search(rf"\b(?:{'|'.join(codes)})\b", text) for text in sources.texts)


@cache
def _codes_by_name(table: Callable[[], Names]) -> Names:
    codes: Names = defaultdict(set)
    for code, names in table().items():
        for name in names:
            codes[name].add(code)
    return codes


@cache
def _regions_of(country: str) -> set[str]:
    regions = (names for code, names in _regions().items() if code[:2] == country)
    return {name for names in regions for name in names if len(name) > 3}


@cache
def _countries() -> Names:
    table = _localised("territories")
    for country in pycountry.countries:
        names = [country.alpha_3, country.name, getattr(country, "official_name", country.name)]
        table[country.alpha_2].update(map(fold, names), _EVERYDAY_COUNTRIES.get(country.alpha_2, ()))
    return table


@cache
def _regions() -> Names:
    return {
        region.code: {fold(region.code), fold(region.code[3:]), fold(region.name)}
        for region in pycountry.subdivisions
    }


@cache
def _currencies() -> Names:
    table = _localised("currencies")
    return {code: names | {f"{name}s" for name in names} for code, names in table.items()}


@cache
def _languages() -> Names:
    return _localised("languages")


def _localised(kind: str) -> Names:
    """Each code's names in the languages that Interlock knows, and the code itself."""
    table: Names = defaultdict(set)
    for language in _LANGUAGES:
        for code, name in getattr(Locale(language), kind).items():
            table[code].update([fold(code), fold(name)])
    return table


_KINDS: list[tuple[set[str], Callable[[str, Sources], bool]]] = [
    ({"currency", "ccy"}, _has_currency),
    ({"country", "nationality", "citizenship"}, _has_country),
    ({"state", "province", "region"}, lambda wanted, sources: _has_any_name(wanted, _regions, sources)),
    ({"language", "lang"}, lambda wanted, sources: _has_any_name(wanted, _languages, sources)),
]
