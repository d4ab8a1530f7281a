"""Finds the dates in a customer's message. It reads no clock: for "tomorrow", the caller supplies today."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from rules_app.dates import MONTH_NAME, ORDINAL, month_number

from .text import fold

_NAME = rf"(?<![a-z])(?P<month>{MONTH_NAME})(?![a-z])\.?"
_DAY = rf"(?P<day>\d\d?)(?:{ORDINAL})?"
_YEAR = r"(?:,? (?P<year>\d{4}))?"
_FORMS = [
    re.compile(rf"(?<![a-z\d]){form}(?!\d)")
    for form in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?:(?P<year>\d{4}) ?年 ?)?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?)",
        rf"{_DAY} (?:of )?{_NAME}{_YEAR}",
        rf"{_NAME} (?:the )?{_DAY}{_YEAR}",
        # Either order is in use, so 3/4/2026 names two days.
        r"(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.](?P<year>\d{4})",
        r"(?P<month>\d\d?)[-/.](?P<day>\d\d?)[-/.](?P<year>\d{4})",
    )
]

_DAYS_FROM_TODAY = {
    "day before yesterday": -2, "yesterday": -1, "today": 0, "tomorrow": 1, "day after tomorrow": 2,
    "大前天": -3, "前天": -2, "昨天": -1, "今天": 0, "明天": 1, "后天": 2, "大后天": 3,
}  # fmt: skip


class Day(NamedTuple):
    """A date as a customer wrote it, which may have no year."""

    year: int | None
    month: int
    day: int

    def is_on(self, iso: str) -> bool:
        year, month, day = map(int, iso.split("-"))
        return (month, day) == (self.month, self.day) and self.year in (None, year)

    def __str__(self) -> str:
        return f"{self.year or 0:04}-{self.month:02}-{self.day:02}"


def days_in(text: str) -> Iterator[Day]:
    text = fold(text)
    for form in _FORMS:
        for found in form.finditer(text):
            month = month_number(found["month"])
            if 1 <= month <= 12 and 1 <= int(found["day"]) <= 31:
                yield Day(int(found["year"]) if found["year"] else None, month, int(found["day"]))


def without_days(text: str) -> str:
    """Returns the folded text with its dates, and words such as "tomorrow", removed."""
    text = fold(text)
    for form in _FORMS:
        text = form.sub(" ", text)
    return re.sub("|".join(_DAYS_FROM_TODAY), " ", text)


def days_from(today: str, text: str) -> list[str]:
    """Returns the ISO dates that words such as "tomorrow" mean. With no `today`, there are none."""
    named = re.findall("|".join(_DAYS_FROM_TODAY), fold(text)) if today else []
    return [str(date.fromisoformat(today) + timedelta(_DAYS_FROM_TODAY[word])) for word in named]
