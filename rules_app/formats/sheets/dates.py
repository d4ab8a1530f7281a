"""Dates as people write them, rewritten as year-month-day."""

import re

from rules_app import engine

from .doubts import Doubt, Remarks

ORDERS = ("day-first", "month-first")

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + "|Sept"
_MIDNIGHT = r"(?:[ T](?:0?0:00(?::00(?:\.0+)?)?Z?|12:00(?::00)? AM))?"
DATE = re.compile(
    r"(?<![0-9])(?:(?P<y1>[0-9]{4})[-/.年] ?(?P<m1>[0-9]{1,2})[-/.月] ?(?P<d1>[0-9]{1,2})日?"
    r"|(?P<a>[0-9]{1,2})(?P<mark>[-/.]) ?(?P<b>[0-9]{1,2})(?P=mark) ?(?P<y2>[0-9]{4})"
    rf"|(?P<d2>[0-9]{{1,2}})(?:st|nd|rd|th|\.)?[ -](?P<m2>{_MONTH})\.?,?[ -](?P<y3>[0-9]{{4}})"
    rf"|\b(?P<m3>{_MONTH})\.? (?P<d3>[0-9]{{1,2}})(?:st|nd|rd|th)?,? (?P<y4>[0-9]{{4}})"
    rf")(?![0-9]){_MIDNIGHT}",
    re.IGNORECASE,
)
SHORT_YEAR = re.compile(r"(?<![0-9])[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}(?![0-9])")


class Dates:
    """`observe` every date of the file, and then `rewrite` each. A day above 12 shows the file's order."""

    def __init__(self, remarks: Remarks, answer: str | None = None) -> None:
        self._remarks = remarks
        self._answer = answer if answer in ORDERS else None
        self._seen: set[str] = set()

    def observe(self, text: str) -> None:
        for found in DATE.finditer(text):
            if found["mark"] in ("/", "-") and (order := _plain_order(found)):
                self._seen.add(order)

    def rewrite(self, text: str) -> str:
        if found := SHORT_YEAR.search(text):
            raise engine.InvalidValue(f"{engine.quote(found[0])} has no century; write it like `2026-03-31`")
        return DATE.sub(self._iso, text)

    def _iso(self, found: re.Match[str]) -> str:
        year = found["y1"] or found["y2"] or found["y3"] or found["y4"]
        month, day = found["m1"] or found["m2"] or found["m3"], found["d1"] or found["d2"] or found["d3"]
        if found["mark"]:
            order = self._order(found)
            day, month = found.group("a", "b") if order == "day-first" else found.group("b", "a")
        if not month.isdigit():
            month = str([name[:3] for name in _MONTHS].index(month[:3].title()) + 1)
        iso = f"{year}-{month:0>2}-{day:0>2}"
        if found["mark"] and found["a"] != found["b"]:
            self._remarks.add(f"Dates are {order}", found[0], iso)
        return iso

    def _order(self, found: re.Match[str]) -> str:
        first, second = int(found["a"]), int(found["b"])
        if order := _plain_order(found) or self._answer:
            return order
        if found["mark"] == "." or first == second or not 0 < min(first, second) <= 12:
            return "day-first"
        if len(self._seen) == 1:
            return next(iter(self._seen))
        choices = {
            "day-first": f"{first} {_MONTHS[second - 1]} {found['y2']}",
            "month-first": f"{second} {_MONTHS[first - 1]} {found['y2']}",
        }
        raise Doubt("dates", f"{engine.quote(found[0])} is ambiguous; which day is meant?", choices)


def _plain_order(found: re.Match[str]) -> str | None:
    first, second = int(found["a"]), int(found["b"])
    return "day-first" if second <= 12 < first else "month-first" if first <= 12 < second else None
