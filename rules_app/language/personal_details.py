"""Recognising people's names, addresses, birthdays and document numbers by the keys that they are under.

It stands in for a rulebook's `sensitive`, in data that no rulebook describes.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from rules_app import engine
from rules_app.names import name_words

from .sensitive import STREET

_PERSON = (
    r"(?:customer|client|user|member|passenger|traveller|traveler|guest|patient|recipient|sender|payer|payee"
    r"|contact|person|people|employee|(?:card|account|policy)? ?holder|beneficiary|driver|owner|buyer"
    r"|billing|shipping)s?"
)
_ADDRESS = r"(?<!email )(?<!ip )(?<!mac )(?<!web )\b(?:address(?:es)?|addr)"
_DETAIL = re.compile(
    rf"\b(?:(?:first|last|middle|given|family|full|maiden|legal|sur|fore|{_PERSON}) ?(?<!\buser)names?"
    rf"|{_ADDRESS}(?: ?line)?(?: ?\d)?|street(?: ?(?:name|\d))?|zip(?: ?code)?|post(?:al)? ?code"
    r"|dob|date of birth|birth ?(?:date|day)|(?:national|tax) id"
    r"|(?:passport|driv\w+(?: s)? licen[cs]e)(?: (?:number|no|id))?|(?:account|routing) (?:number|no))$"
)
_NAME = re.compile(r"names?")
_LINE = re.compile(r"line ?\d")
_IS_PERSON = re.compile(rf"\b{_PERSON}(?: (?:details|info|profile|by name))?$")
_IS_ADDRESS = re.compile(rf"{_ADDRESS}$")
_BESIDE_A_NAME = re.compile(r"\b(?:e ?mail|phone)\b")


def personal_details(data: object, owner: str = "") -> list[Any]:
    """The personal details in nested data or JSON text, and the street addresses in any other text.

    `owner` is the key or tool that the data belongs to. It tells a customer's `name` from a product's.
    """
    return list(dict.fromkeys(_details(data, _words(owner), is_detail=False, in_text=True)))


def keys_with_details(data: dict[str, Any], owner: str) -> list[str]:
    """The keys that name a personal detail, or have one under a key of their own."""
    return [
        key
        for key, words, is_detail in _keys(data, _words(owner))
        if any(_details(data[key], words, is_detail=is_detail, in_text=False))
    ]


@lru_cache(maxsize=4096)
def _words(key: str) -> str:
    return " ".join(name_words(key[-100:]))


def _keys(data: dict[str, Any], owner: str) -> Iterator[tuple[str, str, bool]]:
    """Each key, its words, and whether it names a detail."""
    keys = {key: _words(key) for key in data}
    is_person = _IS_PERSON.search(owner) or any(
        _DETAIL.search(words) or _BESIDE_A_NAME.search(words) for words in keys.values()
    )
    for key, words in keys.items():
        is_name = is_person and _NAME.fullmatch(words)
        is_part = (_IS_ADDRESS.search(owner) and _LINE.fullmatch(words)) or (
            _NAME.fullmatch(owner) and words in ("first", "middle", "last", "given", "family")
        )
        yield key, words, bool(is_name or is_part or _DETAIL.search(words))


def _details(data: object, owner: str, *, is_detail: bool, in_text: bool) -> Iterator[Any]:
    if isinstance(data, str) and data.lstrip()[:1] in ("{", "["):
        with suppress(engine.InvalidValue):
            data = engine.parse_json(data)
    if isinstance(data, dict):
        for key, words, names_one in _keys(data, owner):
            yield from _details(data[key], words, is_detail=names_one, in_text=in_text)
    elif isinstance(data, list):
        for item in data:
            yield from _details(item, owner, is_detail=is_detail, in_text=in_text)
    elif is_detail and type(data) in (str, int) and len(str(data).strip()) > 1:
        yield data
    elif in_text and isinstance(data, str):
        yield from STREET.findall(data)
