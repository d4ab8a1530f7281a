"""Finding secrets that a page repeats: in any case, spaced out, escaped, or in base64 or hex."""

import html
import re
from base64 import b64encode, urlsafe_b64encode
from typing import Any

from rules_app import engine


class Redactor:
    """Replaces values with `[secret:NAME]`. Old values are kept, since a page may still show them."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._pattern: re.Pattern[str] | None = None
        self._by_group: list[str] = []

    def add(self, name: str, value: str) -> None:
        if value.strip() and value not in self._names:
            self._names[value] = name
            values = sorted(self._names, key=len, reverse=True)
            self._by_group = [self._names[one] for one in values]
            self._pattern = re.compile("|".join(f"({_spellings(one)})" for one in values), re.IGNORECASE)

    def __bool__(self) -> bool:
        return self._pattern is not None

    def spans(self, text: str) -> list[tuple[int, int]]:
        return [found.span() for found in self._pattern.finditer(text)] if self._pattern else []

    def apply(self, data: Any) -> Any:
        """Redacts plain data. Call it before any text is shortened, or half of a value could remain."""
        if isinstance(data, dict):
            return {key: self.apply(value) for key, value in data.items()}
        if isinstance(data, list):
            return [self.apply(value) for value in data]
        if isinstance(data, str) and self._pattern:
            data = self._pattern.sub(lambda one: f"[secret:{self._by_group[(one.lastindex or 1) - 1]}]", data)
        return engine.scrub(data)


def _spellings(value: str) -> str:
    raw = value.encode(errors="replace")
    between = r"(?:[\s+]|%(?:25)?20){0,3}" if " " in value else r"\s{0,3}"
    letters = between.join(_letter(letter) for letter in value if not letter.isspace())
    coded = {raw.hex(), *(code(raw).decode().rstrip("=") for code in (b64encode, urlsafe_b64encode))}
    return "|".join([letters, *map(re.escape, sorted(coded))])


def _letter(letter: str) -> str:
    percent = "".join(f"%(?:25)?{byte:02x}" for byte in letter.encode(errors="replace"))
    forms = {letter, letter.upper(), html.escape(letter), f"&#{ord(letter)};", f"\\u{ord(letter):04x}"}
    forms |= set() if letter.isalnum() else {f"\\{letter}"}
    # Two forms that differ only in case would both match, and double the work at every letter.
    distinct = sorted({form.lower(): form for form in sorted(forms)}.values(), key=len, reverse=True)
    return f"(?:{'|'.join([percent, *map(re.escape, distinct)])})"
