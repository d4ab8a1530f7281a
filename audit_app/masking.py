"""Replacing sensitive values, wherever they occur, by a keyed hash that can still be searched for."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from django.utils.crypto import salted_hmac

_MASKED = re.compile(r"\[masked:[0-9a-f]{16}\]")
# Anything shorter is masked only as a whole word, or it would blot out most of the record.
_SHORTEST_FRAGMENT = 4


def keyed_hash(text: str) -> str:
    return salted_hmac("interlock.keyed_hash", text.encode(errors="replace"), algorithm="sha256").hexdigest()


def token(value: object) -> str:
    return f"[masked:{keyed_hash(_spell(value))[:16]}]"


class Mask:
    """Hides whatever stands under one of `names`, and each of `values` even inside longer text."""

    def __init__(self, names: Collection[str] = (), values: Collection[Any] = ()) -> None:
        self.names = sorted(set(names))
        self.values = list(dict.fromkeys(_leaves(list(values))))
        self._tokens = {form.lower(): token(value) for value in self.values for form in _forms(value)}
        longest_first = sorted(self._tokens, key=len, reverse=True)
        self._pattern = re.compile("|".join([_MASKED.pattern, *map(_fragment, longest_first)]), re.IGNORECASE)

    def including(self, data: object) -> "Mask":
        """Also hides, everywhere, the values that `data` holds under a sensitive name."""
        found = [value for value in _leaves(list(self._named(data))) if value not in self.values]
        return Mask(self.names, self.values + found) if found else self

    def apply(self, value: Any, *, hide: bool = False) -> Any:
        if isinstance(value, dict):
            return {
                self._text(key): self.apply(item, hide=hide or key in self.names)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.apply(item, hide=hide) for item in value]
        if value is None or value == "":
            return value
        if isinstance(value, str) and (not hide or _MASKED.fullmatch(value)):
            return self._text(value)
        return (
            token(value) if hide or (_spell(value) in self._tokens and not isinstance(value, bool)) else value
        )

    def by_name(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """For a map whose own keys are a rulebook's names, and so are never someone's data."""
        return {name: self.apply(value, hide=name in self.names) for name, value in values.items()}

    def _text(self, text: str) -> str:
        def replace(found: re.Match[str]) -> str:
            return (
                found[0]
                if _MASKED.fullmatch(found[0])
                else self._tokens.get(found[0].lower()) or token(found[0])
            )

        return self._pattern.sub(replace, text) if self._tokens else text

    def _named(self, data: object) -> Iterator[Any]:
        if isinstance(data, dict):
            for key, item in data.items():
                yield from [item] if key in self.names else self._named(item)
        elif isinstance(data, list | tuple):
            for item in data:
                yield from self._named(item)


def _spell(value: object) -> str:
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        text = format(Decimal(str(value)), "f")
        return text.rstrip("0").rstrip(".") if "." in text else text
    return str(value).strip()


def _leaves(value: object) -> Iterator[Any]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    elif (
        value is not None
        and not isinstance(value, bool)
        and _spell(value)
        and not _MASKED.fullmatch(str(value))
    ):
        yield value


def _forms(value: object) -> set[str]:
    """As it was given, as a path or JSON spells it, and as an error message cuts and escapes it."""
    text = str(value)
    cut = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:201])[:200]
    escaped = (json.dumps(text, ensure_ascii=only)[1:-1] for only in (True, False))
    return {_spell(value), text.strip(), *escaped, quote(text, safe="", errors="replace"), cut.strip()} - {""}


def _fragment(text: str) -> str:
    escaped = re.escape(text)
    return escaped if len(text) >= _SHORTEST_FRAGMENT else rf"(?<![0-9a-z_]){escaped}(?![0-9a-z_])"
