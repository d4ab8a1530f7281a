"""Recognising international bank account numbers, by their country, its length and their check digits."""

import re
from collections.abc import Iterator

_COUNTRIES_BY_LENGTH = {
    15: "NO",
    16: "BE",
    18: "DK FI FO GL NL",
    19: "MK SI",
    20: "AT BA EE KZ LT LU XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "PT",
    26: "IS TR",
    27: "FR GR IT MC SM",
    28: "AL AZ BY CY DO GT HU LB PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU",
    31: "MT",
}
_IBAN = {
    country: re.compile(rf"[A-Za-z]{{2}}(?:[ -]?[A-Za-z0-9]){{{length - 2}}}(?![A-Za-z0-9])")
    for length, countries in _COUNTRIES_BY_LENGTH.items()
    for country in countries.split()
}
_START = re.compile(r"\b([A-Za-z]{2})\d\d", re.ASCII)


def ibans_in(text: str) -> Iterator[str]:
    """Each in capitals, with no spaces."""
    for start in _START.finditer(text):
        pattern = _IBAN.get(start[1].upper())
        if written := pattern and pattern.match(text, start.start()):
            iban = re.sub("[ -]", "", written[0]).upper()
            if int("".join(str(int(one, 36)) for one in iban[4:] + iban[:4])) % 97 == 1:
                yield iban
