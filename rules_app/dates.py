"""What the readers of dates in spreadsheets, customers' messages and chat exports share. It needs no Django.

They differ in what they do with an ambiguous date such as 03/04/2026: an import asks, a message names both
days, and a chat export is settled by the order of its messages.
"""

from collections.abc import Sequence

# Not from `calendar`, whose names follow the server's locale.
MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905

# Patterns, to be matched against lower case or ignoring case.
MONTH_NAME = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS).lower() + "|sept"
ORDINAL = "st|nd|rd|th"

# Where the year, the month and the day stand among a date's three numbers.
DATE_ORDERS = {"day_first": (2, 1, 0), "month_first": (2, 0, 1), "year_first": (0, 1, 2)}

_MONTH_NUMBERS = {name[:3].upper(): number for number, name in enumerate(MONTHS, 1)}
_BUDDHIST_ERA = 543


def month_number(month: str) -> int:
    """Reads a month that is written in digits, or matches `MONTH_NAME`."""
    return int(month) if month.isdigit() else _MONTH_NUMBERS[month[:3].upper()]


def year_month_day(numbers: Sequence[int], order: str) -> tuple[int, int, int]:
    year, month, day = (numbers[place] for place in DATE_ORDERS[order])
    return year, month, day


def usual_orders(separator: str) -> list[str]:
    """Returns the orders in use for a date that ends in its year. No locale writes month.day.year."""
    return ["day_first"] if separator.strip() == "." else ["day_first", "month_first"]


def full_year(year: int) -> int:
    """Expands a recent year of two digits, and converts one of the Buddhist era, which Thai phones use."""
    if year < 100:
        year += 2000 if year < 50 else 2500
    return year - _BUDDHIST_ERA if year > 2500 else year


def in_words(year: int, month: int, day: int) -> str:
    return f"{day} {MONTHS[month - 1]} {year}"
