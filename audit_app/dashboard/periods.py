"""The periods that a dashboard covers, in the site's time zone. Each ends with the present hour or day."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from django.utils import timezone

PERIODS = {"24h": "24 hours", "7d": "7 days", "30d": "30 days", "90d": "90 days"}
DEFAULT_PERIOD = "7d"


@dataclass(frozen=True)
class Period:
    """`edges` are the starts of its hours or days, and then its end, in UTC."""

    edges: list[datetime]
    hourly: bool

    @classmethod
    def ending(cls, now: datetime, name: str) -> "Period":
        local, count = timezone.localtime(now), int(name[:-1])
        steps = range(1 - count, 2)
        if name.endswith("h"):
            hour = local.replace(minute=0, second=0, microsecond=0).astimezone(UTC)
            return cls([hour + timedelta(hours=step) for step in steps], hourly=True)
        days = (local.date() + timedelta(days=step) for step in steps)
        return cls(
            [datetime.combine(day, time(), local.tzinfo).astimezone(UTC) for day in days], hourly=False
        )

    @property
    def since(self) -> datetime:
        return self.edges[0]

    @property
    def until(self) -> datetime:
        return self.edges[-1]

    @property
    def seconds(self) -> list[int]:
        return [int(edge.timestamp()) for edge in self.edges]
