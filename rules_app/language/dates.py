"""The days that a text names. There is no clock here: "tomorrow" needs to be told what today is."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from .text import fold

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = (
    "(?<![a-z])(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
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

_AHEAD = {
    "day before yesterday": -2, "yesterday": -1, "today": 0, "tomorrow": 1, "day after tomorrow": 2,
    "大前天": -3, "前天": -2, "昨天": -1, "今天": 0, "明天": 1, "后天": 2, "大后天": 3,
}  # fmt: skip


class Day(NamedTuple):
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
            month = int(found["month"]) if found["month"].isdigit() else _MONTHS.index(found["month"][:3]) + 1
            if 1 <= month <= 12 and 1 <= int(found["day"]) <= 31:
                yield Day(int(found["year"]) if found["year"] else None, month, int(found["day"]))


def without_days(text: str) -> str:
    text = fold(text)
    for form in _FORMS:
        text = form.sub(" ", text)
    return re.sub("|".join(_AHEAD), " ", text)


def days_from(today: str, text: str) -> list[str]:
    named = re.findall("|".join(_AHEAD), fold(text)) if today else []
    return [str(date.fromisoformat(today) + timedelta(_AHEAD[word])) for word in named]
