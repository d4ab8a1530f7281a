"""The periods that lists are limited to: quick ranges, and times typed in the site's zone."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone

QUICK = {
    "1h": "Last hour",
    "today": "Today",
    "yesterday": "Yesterday",
    "24h": "Last 24 hours",
    "7d": "Last 7 days",
    "30d": "Last 30 days",
}


def midnight(day: date) -> datetime:
    """When a day begins in the site's zone, in UTC."""
    return datetime.combine(day, time(), timezone.get_current_timezone()).astimezone(UTC)


def limits_of(name: str) -> dict[str, datetime]:
    """A quick range, as lookups on `at`. Hours are elapsed time, and days are calendar days up to today."""
    if name.endswith("h"):
        return {"at__gte": timezone.now() - timedelta(hours=int(name[:-1]))}
    today = timezone.localdate()
    if name == "yesterday":
        return {"at__gte": midnight(today - timedelta(days=1)), "at__lt": midnight(today)}
    return {"at__gte": midnight(today - timedelta(days=0 if name == "today" else int(name[:-1]) - 1))}


class MomentInput(forms.DateTimeInput):
    """A date and time picker. It becomes a text box for a value that it cannot show, such as an offset."""

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        context = super().get_context(name, value, attrs)
        if not value or re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d", str(value)):
            context["widget"]["type"] = "datetime-local"
        return context


class MomentField(forms.DateTimeField):
    """One end of a period. A time that the clocks repeat or skip is read so that the period loses nothing."""

    widget = MomentInput

    def __init__(self, *, is_end: bool = False, required: bool = False, **options: Any) -> None:
        super().__init__(required=required, **options)
        self.is_end = is_end

    def to_python(self, value: Any) -> datetime | None:
        # Django refuses such a time, so it is first read in a zone that has none.
        with timezone.override(_AS_TYPED):
            moment: datetime | None = super().to_python(value)
        if moment is None:
            return None
        if not 1900 <= moment.year <= 9000:
            raise ValidationError("Enter a year from 1900 to 9000.")
        if moment.tzinfo is not _AS_TYPED:
            return moment
        zone = timezone.get_current_timezone()
        readings = [moment.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1)]
        return max(readings) if self.is_end else min(readings)


_AS_TYPED = timezone.get_fixed_timezone(0)
