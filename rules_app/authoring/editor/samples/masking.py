"""Turning real answers into a sample.

A published version cannot be erased, so a sample keeps only what is known to be harmless: the keys, yes and
no, amounts, and words such as a status. Everything else gets a stand-in of the same type.
"""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from typing import Any

from audit_app.recording.personal import personal_values
from rules_app import engine
from rules_app.engine import recipes
from rules_app.gate.sensitive import mask_for

MASKED = "(masked)"
# A spreadsheet's cell, which must carry it, takes 32,767 characters.
MAX_LENGTH = 20_000

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CHOICES = {
    "status",
    "type",
    "kind",
    "source",
    "category",
    "currency",
    "tier",
    "level",
    "membership",
    "cabin",
}
_CHOICES |= {"class", "plan", "stage", "method", "channel", "priority", "unit"}
_AMOUNTS = {
    "total",
    "subtotal",
    "price",
    "prices",
    "amount",
    "cost",
    "fee",
    "fees",
    "tax",
    "discount",
    "count",
}
_AMOUNTS |= {"quantity", "qty", "cents"}
_NOT_OF_RECORDS = ("ss", "us", "details", "settings", "options", "attributes", "properties", "links")
_CHOICE = re.compile(r"[a-z]+(?:[ _-][a-z]+){0,2}|[A-Z]+(?:_[A-Z]+){0,2}|[A-Z][a-z]+")
_SCHEMA_KEY = re.compile(r"[_$@]?[^\W\d][\w -]{0,59}")
_ID_LIKE = re.compile(r"\d.*\d.*\d|\d[^\W\d_]+\d")
_TIME_OF_DAY = re.compile(r"([T ])\d\d:\d\d(:\d\d)?(?:\.\d+)?(Z|[-+]\d\d:?\d\d)?")
_DAY = "2025-01-15"
_FEW, _MOST_ENTRIES = 2, 8


def sample_with(sample: Any, answer: Any, lookup: str, catalog: engine.Catalog) -> Any:
    """The sample, with the keys of `answer` added. Raises `engine.InvalidValue` if that is too long."""
    sensitive = set(mask_for(catalog).names)
    merged = _merged(
        sample, _masked(engine.check_plain(engine.scrub(answer)), "", sensitive, lookup in sensitive)
    )
    if len(engine.dump_json(merged)) > MAX_LENGTH:
        raise engine.InvalidValue(
            f"the sample would be over {MAX_LENGTH:,} characters; paste only the parts that you need"
        )
    return merged


def _masked(value: Any, key: str, sensitive: Collection[str], is_hidden: bool) -> Any:
    """`is_hidden` is set below a key that a sensitive field reads."""
    is_hidden = is_hidden or key in sensitive
    if isinstance(value, list):
        return _representative([_masked(entry, key, sensitive, is_hidden) for entry in value])
    if isinstance(value, dict):
        named = {name: part for name, part in value.items() if _names_a_part(name, part)}
        if _holds_records_by_id(value, key):
            named = {}
        others = [
            _masked(part, key, sensitive, is_hidden) for name, part in value.items() if name not in named
        ]
        return {name: _masked(part, name, sensitive, is_hidden) for name, part in named.items()} | _by_id(
            others
        )
    return _stand_in(value) if is_hidden or not _is_harmless(value, key) else value


def _names_a_part(key: str, value: Any) -> bool:
    """Whether a key belongs to the answer's form. If not, it is data, such as an id or an email address."""
    is_own_id = isinstance(value, dict) and key in value.values()
    return bool(_SCHEMA_KEY.fullmatch(key)) and not (
        is_own_id or _ID_LIKE.search(key) or personal_values(key)
    )


def _holds_records_by_id(value: dict[str, Any], key: str) -> bool:
    """Whether it is records under a plural such as `cards`, or under names such as "Mia Li" or "VAAOXJ"."""
    is_plural = (word := _last_word(key)).endswith("s") and not word.endswith(_NOT_OF_RECORDS)
    are_names = all(" " in name or name.isupper() for name in value)
    return all(isinstance(part, dict) for part in value.values()) and (is_plural or are_names)


def _last_word(key: str) -> str:
    return "".join(_WORDS.findall(key)[-1:]).lower()


def _is_harmless(value: Any, key: str) -> bool:
    last_word = _last_word(key)
    if isinstance(value, str):
        is_choice = last_word in _CHOICES and bool(_CHOICE.fullmatch(value))
        return is_choice or value.lower() in ("", "yes", "no", "true", "false")
    return value is None or isinstance(value, bool) or (last_word in _AMOUNTS and abs(value) < 1_000_000)


def _stand_in(value: Any) -> Any:
    if isinstance(value, str):
        kind = recipes.shape_of_sample(value).type
        if kind == "time" and (time := _TIME_OF_DAY.fullmatch(value[len(_DAY) :])):
            return f"{_DAY}{time[1]}12:00{':00' * bool(time[2])}{'Z' * bool(time[3])}"
        return _DAY if kind == "date" else MASKED
    if value is None or isinstance(value, bool):
        return value and False
    return Decimal("1.5") if isinstance(value, Decimal) else 1


def _by_id(entries: list[Any]) -> dict[str, Any]:
    return {f"id_{number}": entry for number, entry in enumerate(_representative(entries), 1)}


def _representative(entries: list[Any]) -> list[Any]:
    """The first few different entries, and each later one that has a key which they lack."""
    kept: list[Any] = []
    seen: set[tuple[str, ...]] = set()
    for entry in entries:
        paths = set(_paths(entry))
        if (entry not in kept and len(kept) < _FEW) or (paths - seen and len(kept) < _MOST_ENTRIES):
            kept.append(entry)
        elif paths - seen:
            kept[-1] = _merged(kept[-1], entry)
        seen |= paths
    return kept


def _paths(value: Any) -> Iterator[tuple[str, ...]]:
    for key, part in value.items() if isinstance(value, dict) else ():
        yield (key, "null" * (part is None))
        yield from ((key, *path) for path in _paths(part))
    for part in value if isinstance(value, list) else ():
        yield from _paths(part)


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, list) and isinstance(new, list):
        return _representative([*old, *new])
    if isinstance(old, dict) and isinstance(new, dict):
        if recipes.is_keyed_by_ids(old) and recipes.is_keyed_by_ids(new):
            return _by_id([*old.values(), *new.values()])
        return {key: _merged(old.get(key), new.get(key)) for key in {**old, **new}}
    return new if old is None else old
