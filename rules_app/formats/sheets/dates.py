"""Rewrites the dates that people type in a spreadsheet as year-month-day."""

import re

from rules_app import engine
from rules_app.dates import MONTH_NAME, ORDINAL, in_words, month_number, usual_orders, year_month_day

from .doubts import Doubt, Remarks

_MIDNIGHT = r"(?:[ T](?:0?0:00(?::00(?:\.0+)?)?Z?|12:00(?::00)? AM))?"
DATE = re.compile(
    r"(?<![0-9])(?:(?P<y1>[0-9]{4})[-/.年] ?(?P<m1>[0-9]{1,2})[-/.月] ?(?P<d1>[0-9]{1,2})日?"
    r"|(?P<a>[0-9]{1,2})(?P<separator>[-/.]) ?(?P<b>[0-9]{1,2})(?P=separator) ?(?P<y2>[0-9]{4})"
    rf"|(?P<d2>[0-9]{{1,2}})(?:{ORDINAL}|\.)?[ -](?P<m2>{MONTH_NAME})\.?,?[ -](?P<y3>[0-9]{{4}})"
    rf"|\b(?P<m3>{MONTH_NAME})\.? (?P<d3>[0-9]{{1,2}})(?:{ORDINAL})?,? (?P<y4>[0-9]{{4}})"
    rf")(?![0-9]){_MIDNIGHT}",
    re.IGNORECASE,
)
SHORT_YEAR = re.compile(r"(?<![0-9])[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}(?![0-9])")


class Dates:
    """Reads the dates of one file. Call `observe` on every cell first, and then `rewrite` on each.

    A day above 12 shows whether the file puts the day or the month first. `answer` is the user's choice.
    """

    def __init__(self, remarks: Remarks, answer: str | None = None) -> None:
        self._remarks, self._answer = remarks, answer
        self._seen: set[str] = set()

    def observe(self, text: str) -> None:
        for found in DATE.finditer(text):
            if found["separator"] in ("/", "-") and len(readings := _readings(found)) == 1:
                self._seen.update(readings)

    def rewrite(self, text: str) -> str:
        if found := SHORT_YEAR.search(text):
            raise engine.InvalidValue(f"{engine.quote(found[0])} has no century; write it like `2026-03-31`")
        return DATE.sub(self._iso, text)

    def _iso(self, found: re.Match[str]) -> str:
        if not found["separator"]:
            year, month, day = (
                next(filter(None, found.group(*names)))
                for names in (("y1", "y3", "y4"), ("m1", "m2", "m3"), ("d1", "d2", "d3"))
            )
            return f"{year}-{month_number(month):02}-{day:0>2}"
        if not (readings := _readings(found)):
            raise engine.InvalidValue(f"{engine.quote(found[0])} is not a date; write it like `2026-03-31`")
        order = self._order(found, readings)
        iso = "{:04}-{:02}-{:02}".format(*readings[order])
        if found["a"] != found["b"]:
            self._remarks.add(f"Dates are {order}", found[0], iso)
        return iso

    def _order(self, found: re.Match[str], readings: dict[str, tuple[int, int, int]]) -> str:
        if self._answer in readings:
            return str(self._answer)
        if len(set(readings.values())) == 1 or len(usual_orders(found["separator"])) == 1:
            return next(iter(readings))
        if len(self._seen) == 1:
            return next(iter(self._seen))
        choices = {order: in_words(*day) for order, day in readings.items()}
        raise Doubt("dates", f"{engine.quote(found[0])} is ambiguous; which day is meant?", choices)


def _readings(found: re.Match[str]) -> dict[str, tuple[int, int, int]]:
    """Returns the days that three numbers can mean, by the answer that chooses each."""
    numbers = [int(number) for number in found.group("a", "b", "y2")]
    days = {order.replace("_", "-"): year_month_day(numbers, order) for order in ("day_first", "month_first")}
    return {order: day for order, day in days.items() if 0 < day[1] <= 12 and day[2]}
