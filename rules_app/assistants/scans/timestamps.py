"""Reads the date and time that start a message in a WhatsApp export, in the forms of many locales."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise

from rules_app.dates import full_year, in_words, usual_orders, year_month_day
from rules_app.engine import InvalidValue, quote

# Words for parts of the day, such as "p.m.", by the hour that starts the twelve hours that they can mean.
_NAMES = {
    0: "a.m|vorm|morgens|vormittags|上午|凌晨|清晨|早上|午前|오전|ص|π.μ|öö|öğleden önce|sa|pg|सुबह"
    "|in the morning|da manhã|da madrugada|de la mañana|de la madrugada",
    6: "mittags|中午|noon|meio-dia|del mediodía",
    12: "p.m|nachm|nachmittags|下午|午後|오후|م|μ.μ|ös|öğleden sonra|ch|ptg|दोपहर|शाम"
    "|in the afternoon|in the evening|da tarde|de la tarde",
    15: "abends|傍晚|晚上",
    18: "nachts|半夜|午夜|रात|at night|midnight|da noite|meia-noite|de la noche",
}
_PERIODS = {re.sub("[. ]", "", name): start for start, names in _NAMES.items() for name in names.split("|")}
_PERIOD = "|".join(sorted("|".join(_NAMES.values()).split("|"), key=len, reverse=True)).replace(".", r"\.? ?")
# Labels of the Buddhist and the common era. They are skipped, since the year itself shows which it is.
_ERA = r"B\.?E\.?|A\.?D\.?|C\.?E\.?|[พค]\.ศ\."
_HIJRI_YEARS = range(1380, 1520)
_DATE = (
    rf"(?:(?:{_ERA}) ?)?(?P<a>\d{{1,4}})(?P<separator>[./年년-] ?)(?P<b>\d{{1,2}})[./月월-] ?"
    rf"(?:(?:{_ERA}) ?)?(?P<c>\d{{1,4}})(?:[.日일]| ?[гр]\.| ?(?:{_ERA}))?"
)
_TIME = (
    rf"(?:(?P<before>{_PERIOD}) ?)?(?P<hour>\d\d?)(?:[:.]| h )(?P<minute>\d\d)"
    rf"(?:(?:[:.]| min )(?P<second>\d\d)(?: s)?)?(?: ?(?P<after>{_PERIOD})\.?| Uhr| น\.| ч\.)?"
)
_BETWEEN = r"(?:[,،，]? ?(?:um|à|às|at|klo|kl\.) |[,،，]? |[,，]|(?<=日))"
_LAYOUTS = [
    re.compile(rf"(?P<bracket>\[)?{middle}(?(bracket)\] ?|(?: [-–—]|(?P<colon>:))(?: |$))", re.IGNORECASE)
    for middle in (_DATE + _BETWEEN + _TIME, _TIME + _BETWEEN + _DATE)
]


@dataclass(frozen=True)
class Stamp:
    """A timestamp whose date order is not yet known.

    `shape` describes its layout, which is the same throughout one phone's export. `written` is the date as it
    appears in the file.
    """

    line: int
    written: str
    numbers: tuple[int, int, int]
    clock: tuple[int, int, int]
    shape: tuple[bool, str, bool, bool, tuple[bool, ...]]
    length: int

    def read(self, order: str) -> datetime | None:
        year, month, day = year_month_day(self.numbers, order)
        year = full_year(year)
        try:
            return datetime(year, month, day, *self.clock, tzinfo=UTC) if 2000 <= year < 2100 else None
        except ValueError:
            return None


def stamp_of(text: str, line: int) -> Stamp | None:
    """Returns the timestamp that starts `text`, which must have ordinary spaces and no direction marks."""
    found = next(filter(None, (layout.match(text) for layout in _LAYOUTS)), None)
    if not found:
        return None
    hour, period = int(found["hour"]), re.sub("[. ]", "", found["before"] or found["after"] or "").casefold()
    if period in _PERIODS and hour <= 12:
        start = _PERIODS[period]
        hour = (start + (hour - start) % 12) % 24
    return Stamp(
        line,
        text[found.start("a") : found.end("c")],
        (int(found["a"]), int(found["b"]), int(found["c"])),
        (hour, int(found["minute"]), int(found["second"] or 0)),
        (
            bool(found["bracket"]),
            found["separator"],
            len(found["a"]) == 4,
            len(found["c"]) == 4,
            (bool(found["second"]), bool(found["colon"]), found.start("hour") < found.start("a")),
        ),
        found.end(),
    )


def read_stamps(stamps: Sequence[Stamp], preferred: str = "") -> list[datetime]:
    """Returns the times that the phone's clock showed, labelled as UTC.

    The `preferred` date order is used if all the dates fit it. Otherwise the order must be clear from the
    dates and their sequence.
    """
    readings = _readings(stamps, preferred)
    if preferred in readings:
        return readings[preferred]
    forwards = [times for times in readings.values() if all(a.date() <= b.date() for a, b in pairwise(times))]
    first, *others = forwards or readings.values()
    for other in others:
        for stamp, *times in zip(stamps, first, other, strict=True):
            if times[0] != times[1]:
                days = " or ".join(in_words(time.year, time.month, time.day) for time in times)
                raise InvalidValue(
                    f"the date {quote(stamp.written)} on line {stamp.line} may be {days}; "
                    "say whether the day or the month comes first"
                )
    return first


def _readings(stamps: Sequence[Stamp], preferred: str) -> dict[str, list[datetime]]:
    """Returns the times under each date order that makes every timestamp valid."""
    _, separator, starts_with_year, ends_with_year, _ = stamps[0].shape
    usual = usual_orders(separator)
    # A locale that puts spaces after the dots, or writes 年, starts with the year.
    if (
        starts_with_year
        or separator.strip() in ("年", "년")
        or (separator == ". " and not ends_with_year and not preferred)
    ):
        usual = ["year_first", *usual]
    orders = dict.fromkeys([*usual, *filter(None, [preferred])])
    times = {order: [stamp.read(order) for stamp in stamps] for order in orders}
    if valid := {order: list(filter(None, read)) for order, read in times.items() if all(read)}:
        return valid
    invalid = stamps[max(read.index(None) for read in times.values())]
    if any(number in _HIJRI_YEARS for number in invalid.numbers):
        raise InvalidValue(
            f"the date on line {invalid.line}, {quote(invalid.written)}, is in the Persian or Islamic "
            "calendar, which is not read; set the phone to the Gregorian one, and export the chat again"
        )
    raise InvalidValue(
        f"the date or time on line {invalid.line}, {quote(invalid.written)}, does not fit the others"
    )
