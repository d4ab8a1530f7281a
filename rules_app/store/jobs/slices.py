"""Long work runs a few seconds at a time, so that other jobs get their turn."""

from collections.abc import Callable
from time import monotonic
from typing import TypeVar

from django.db.models import QuerySet

from audit_app.models.progress import Progress

SLICE_SECONDS = 3

P = TypeVar("P", bound=Progress)


def run_slice(work: QuerySet[P], step: Callable[[P], float | None]) -> float | None:
    """Calls `step` on the one row of `work` until the work ends, must wait, or has used up its slice.

    The row is read again before each step, so a cancellation takes effect at once. A step that must wait
    returns for how many seconds. The result is a job's: the seconds until it should run again, or None.
    """
    until = monotonic() + SLICE_SECONDS
    while row := work.filter(status__in=Progress.OPEN).first():
        if seconds := step(row):
            return seconds
        if monotonic() >= until:
            return 0
    return None
