"""Recognising, by their keys, the values in a shop's data that are a person's id, name or other details."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from audit_app.recording.masks import spell

PERSON_KEY = re.compile(
    r"(?:(?:^|_)(?:user|customer|employee|member|owner|client|buyer|manager|requester|recipient|colleague"
    r"|attendee|guest|beneficiary)(?:_?(?:id|name))?s?|^requested_by)$",
    re.I,
)
OWNER_KEY = re.compile(r"(?:user|customer|employee|member|owner)?_?id|username", re.I)

_FIRST_NAME = re.compile(r"(?:first|given|fore)_?name", re.I)
_LAST_NAME = re.compile(r"(?:last|family|sur)_?name", re.I)
_FULL_NAME = re.compile(r"(?:full|customer|user|employee|display|contact|recipient)?_?name", re.I)
_POSTCODE = re.compile(r"(?:\w+_)?(?:zip|zip_?code|post(?:al)?_?code)", re.I)
_OTHER_DETAIL = re.compile(
    r"(?:\w+_)?(?:street|address_?(?:line)?_?\d?|city|e?mail|phone|mobile|dob|date_of_birth|birth\w*|last_four)",
    re.I,
)


def is_a_detail(key: str) -> bool:
    patterns = (_FIRST_NAME, _LAST_NAME, _FULL_NAME, _POSTCODE, _OTHER_DETAIL)
    return any(pattern.fullmatch(key) for pattern in patterns)


def objects_in(data: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(data, dict):
        yield data
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from objects_in(item)


def name_in(person: Mapping[str, Any]) -> list[str]:
    """A person's first and last names, or their full name.

    A bare `name` counts only beside another personal detail, because products have names too.
    """
    parts = person["name"] if isinstance(person.get("name"), dict) else person
    first, last = _under(parts, _FIRST_NAME), _under(parts, _LAST_NAME)
    if first and last:
        return [first[0], last[0]]
    if not any(is_a_detail(key) for key in person if key != "name"):
        return []
    return _under(person, _FULL_NAME)[:1]


def postcodes_in(person: Mapping[str, Any]) -> list[str]:
    return [code for part in objects_in(person) for code in _under(part, _POSTCODE)]


def _under(data: Mapping[str, Any], keys: re.Pattern[str]) -> list[str]:
    values = (value for key, value in data.items() if keys.fullmatch(key) and isinstance(value, str | int))
    return [text for text in map(spell, values) if text and not text.startswith("[")]
