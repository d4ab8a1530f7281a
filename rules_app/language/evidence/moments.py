"""Whether a tool's date, time or timestamp is one that the conversation names."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache, cached_property
from itertools import product

from babel.dates import get_month_names

from rules_app.dates import MONTH_NAME, MONTHS, ORDINAL, month_number

from ..dates import Day, days_from, days_in
from ..numerals import in_digits
from ..text import fold
from .sources import Sources

_ISO = r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z|[+-]\d\d:?\d\d)?"
_MOMENT = re.compile(rf"{_ISO}|\d{{4}}-\d\d-\d\d|\d\d:\d\d(?::\d\d)?", re.IGNORECASE)
_HALF_DAY = r"[ap]\.?m\b\.?|in the (?:morning|afternoon|evening)|at night"
_CLOCK = re.compile(
    rf"(?P<lead>\bat |[上下中]午|[早晚]上)?(?<![\d:.+/])"
    r"(?P<hour>\d\d?)(?:[:.h](?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
    rf"(?![\d/]) ?(?P<tail>{_HALF_DAY}|o'clock|uhr\b|h\b|[点時]半?)?"
)
_RANGE = re.compile(r"\b(\d\d?(?::\d\d)?) ?(?:-|–|to|and|until) ?\d\d?(?::\d\d)? ?([ap]m)\b")
_PAST = re.compile(r"\b(half past|quarter past|quarter to) (\d\d?)\b")
_OFFSETS = {
    "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10, "aedt": 11,
    "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip
_ZONE = re.compile(rf"(?:\d|[ap]\.?m\.?|noon) ?\(?({'|'.join(_OFFSETS)})([+-](?:1[0-4]|0?\d))?\b")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SHIFT = re.compile(
    r"\b(?:(?:by|for) (?:\d\d?|a) (?:day|week|night)s?|(?:next|following|previous) day"
    r"|(?:\d\d?|a|the) (?:day|week)s? (?:later|earlier|sooner|after|before|longer|from|starting)"
    r"|(?:\d\d?|an?) (?:more|extra|additional) (?:day|week|night)s?|another (?:\d\d? )?(?:day|week|night)s?"
    r"|\d\d?[ -]nights?)\b"
)
_IN_DAYS = re.compile(r"\bin (\d{1,3}|a) (day|week)s?\b")
_ORDINALS = (
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh",
    "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth", "eighteenth",
    "nineteenth", "twentieth",
)  # fmt: skip
_SPELT_DAY = re.compile(rf"\b(?:(twenty|thirty)[ -])?({'|'.join(_ORDINALS)}|thirtieth)\b")
_LONE_DAY = re.compile(rf"\b(\d\d?)(?:{ORDINAL})\b(?! (?:of )?(?:{MONTH_NAME})\b)")
_DAY_RANGE = re.compile(
    rf"\b({MONTH_NAME})\.? \d\d?(?:{ORDINAL})? ?(?:-|–|to|and|or|until|through) ?(\d\d?)\b(?![:\d]| ?[ap]m)"
    rf"|\b(\d\d?) ?(?:-|–|to|and|or|until) ?\d\d?(?:{ORDINAL})? ({MONTH_NAME})\b"
)
_NO_YEAR = re.compile(r"(?<![\w/])(\d\d?)/(\d\d?)(?:/(\d\d))?(?![\w/])")
_LANGUAGES = ("es", "fr", "de", "pt", "it", "nl")
_WHOLE_DAY = (time.min, time(23, 59), time(23, 59, 59))


def is_moment(text: str) -> bool:
    return _MOMENT.fullmatch(text) is not None


class Moments:
    """The days and times in `sources`. With `now`, in the rulebook's zone, "tomorrow" and "Friday" count."""

    def __init__(self, sources: Sources, now: datetime | None) -> None:
        self._sources, self._now = sources, now

    def has(self, text: str) -> bool:
        """Whether an ISO date, time or both is named."""
        try:
            if "-" not in text:
                return time.fromisoformat(text) in self._times
            return self.has_instant(datetime.fromisoformat(text.upper()))
        except ValueError:
            return False

    def has_instant(self, moment: datetime) -> bool:
        """The day and the time must both be named, except for the first and last moment of a day."""
        moment = moment.replace(microsecond=0)
        if moment in self._stamps:
            return True
        readings = [moment]
        # If the customer named a time zone, the time must be right in that one.
        if moment.tzinfo:
            zones = self._zones or [moment.tzinfo, (self._now or moment).tzinfo or UTC]
            with suppress(OverflowError):
                readings = [moment.astimezone(zone) for zone in zones]
        return any(
            self._has_day(one.date()) and (one.time() in _WHOLE_DAY or one.time() in self._times)
            for one in readings
        )

    def has_timestamp(self, number: int) -> bool:
        """Whether a Unix time, in seconds or milliseconds, is named."""
        seconds = number // 1000 if number >= 10**12 else number
        return 10**9 <= seconds < 10**10 and self.has_instant(datetime.fromtimestamp(seconds, UTC))

    def _has_day(self, day: date) -> bool:
        iso = day.isoformat()
        return any(one.is_on(iso) for one in self._sources.days) or any(one.is_on(iso) for one in self._days)

    @cached_property
    def _said(self) -> list[str]:
        return [in_digits(_SPELT_DAY.sub(_day_in_digits, fold(text))) for text in self._sources.said]

    @cached_property
    def _days(self) -> set[Day]:
        """The days that the customer named loosely: "the 24th", "May 20-22", "4 de marzo", "Friday"."""
        days: list[Day] = []
        month = self._now.month if self._now else 0
        for text in map(_with_english_months, self._said):
            named = list(days_in(text))
            months = {day.month for day in named} or {month}
            month = named[-1].month if named else month
            lone = _LONE_DAY.findall(re.sub(rf"\b(?:{MONTH_NAME})\.? (?:the )?\d+\w*", " ", text))
            days += named
            days += (Day(None, one, int(day)) for day in lone for one in months)
            for name, last, first, other_name in _DAY_RANGE.findall(text):
                days.append(Day(None, month_number(name or other_name), int(last or first)))
            for a, b, year in _NO_YEAR.findall(text):
                years = [2000 + int(year), 1900 + int(year)] if year else [None]
                days += (Day(one, int(m), int(d)) for one in years for m, d in ((a, b), (b, a)))
            if self._now:
                days += (Day(day.year, day.month, day.day) for day in _relative_days(text, self._now.date()))
        return {*days, *self._shifted([*days, *self._sources.days])}

    def _shifted(self, days: list[Day]) -> Iterator[Day]:
        """The days that "the day after" or "two days earlier" may mean, counting from any known day."""
        for count, unit in {found for text in self._said for found in _shifts_in(text)}:
            for day, sign in product(days, (1, -1)):
                with suppress(ValueError, OverflowError):
                    moved = date(day.year or 2000, day.month, day.day) + sign * count * unit
                    yield Day(day.year and moved.year, moved.month, moved.day)

    @cached_property
    def _times(self) -> set[time]:
        shown = " ".join(self._sources.texts[len(self._said) :])
        clocks = re.findall(r"(?<![\d:+])(\d\d):(\d\d)(?::(\d\d))?", shown)
        found = [(int(hour), int(minute), int(second or 0)) for hour, minute, second in clocks]
        found += (clock for text in self._said for clock in _clocks_in(text))
        return {time(*clock) for clock in found if clock[0] < 24 and max(clock) < 60}

    @cached_property
    def _stamps(self) -> set[datetime]:
        found = set()
        for stamp in re.findall(_ISO, " ".join(self._sources.texts), re.IGNORECASE):
            with suppress(ValueError):
                found.add(datetime.fromisoformat(stamp.upper()).replace(microsecond=0))
        return found

    @cached_property
    def _zones(self) -> list[tzinfo]:
        named = (found for text in self._said for found in _ZONE.findall(text))
        return [timezone(timedelta(hours=int(shift or _OFFSETS[name]))) for name, shift in named]


def _shifts_in(text: str) -> Iterator[tuple[int, timedelta]]:
    for found in _SHIFT.finditer(text):
        count = re.search(r"\d+", found[0])
        yield int(count[0]) if count else 1, timedelta(7 if "week" in found[0] else 1)


def _clocks_in(text: str) -> Iterator[tuple[int, int, int]]:
    """The times of day in a folded text. "At 3" and "3:30" may be morning or afternoon, but not "03:30"."""
    text = re.sub(r"\b(?:noon|midday)\b", "12 pm", _RANGE.sub(r"\1 \2 \g<0>", text))
    for found in _CLOCK.finditer(_PAST.sub(_past_in_digits, text)):
        lead, tail = found["lead"] or "", found["tail"] or ""
        if not (lead or tail or re.search("[:h]", found[0])):
            continue
        hour, minute = int(found["hour"]), int(found["minute"] or (30 if "半" in tail else 0))
        if hour > 12 or (re.match(r"0|\d\d:", found[0].removeprefix(lead)) and not re.match(_HALF_DAY, tail)):
            hours = [hour]
        elif re.search(r"^p|afternoon|evening|night|[下晚]", tail + lead):
            hours = [hour % 12 + 12]
        elif re.search(r"^a\.?m|morning|上午|早", tail + lead):
            hours = [hour % 12]
        else:
            hours = [hour, hour + 12]
        yield from ((one, minute, int(found["second"] or 0)) for one in hours)


def _past_in_digits(found: re.Match[str]) -> str:
    hour = int(found[2])
    return {"half past": f"{hour}:30", "quarter past": f"{hour}:15"}.get(found[1], f"{hour - 1 or 12}:45")


def _day_in_digits(found: re.Match[str]) -> str:
    tens = {"twenty": 20, "thirty": 30}.get(found[1], 0)
    day = tens + (_ORDINALS.index(found[2]) + 1 if found[2] in _ORDINALS else 30)
    # "The first" is more often an option than a day, unless a month is beside it.
    beside = found.string[max(0, found.start() - 15) : found.end() + 14]
    return f"{day}th" if day > 5 or re.search(rf"\b(?:{MONTH_NAME})\b", beside) else found[0]


def _relative_days(text: str, today: date) -> Iterator[date]:
    yield from map(date.fromisoformat, days_from(today.isoformat(), text.replace("tonight", "today")))
    for count, unit in _IN_DAYS.findall(text):
        yield today + timedelta((1 if count == "a" else int(count)) * (7 if unit == "week" else 1))
    for before, name in re.findall(rf"\b(?:(last|next) )?({'|'.join(_WEEKDAYS)})\b", text):
        ahead = (_WEEKDAYS.index(name) - today.weekday()) % 7
        weeks = {"last": [-1], "next": [0, 1] if ahead else [1]}.get(before, [0] if ahead else [0, 1])
        yield from (today + timedelta(ahead + 7 * week) for week in weeks)


def _with_english_months(text: str) -> str:
    def translated(found: re.Match[str]) -> str:
        month = _months().get(found[2])
        return f"{found[1]} {month} {found[3] or ''}" if month else found[0]

    return re.sub(r"\b(\d\d?)(?:\.|er|o)? (?:de )?([^\W\d]{3,})(?: (?:de )?(\d{4}))?", translated, text)


@cache
def _months() -> dict[str, str]:
    return {
        fold(name): MONTHS[number - 1].lower()
        for language in _LANGUAGES
        for number, name in get_month_names(locale=language).items()
    }
