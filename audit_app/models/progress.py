"""The progress of long work. It is here, in the lowest layer, because verifications use it too."""

from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone


class Progress(models.Model):
    """Who started a piece of background work, how far it has come, and when and why it ended.

    `done` and `total` count the work's own units, such as requests or messages. `total` is null until it is
    known. `ended_at` is null while the work is open, and for old work whose end was not timed.

    Two processes may run the same job, and a person may cancel it at any moment. So progress changes only
    through `advance`, `end` and `cancel`, which each make one conditional UPDATE.
    """

    class Status(models.TextChoices):
        WAITING = "waiting"  # For a person, or for other work.
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    OPEN = (Status.WAITING, Status.RUNNING)

    status = models.CharField(max_length=20, choices=Status, default=Status.RUNNING)
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(null=True)
    started_by = models.TextField()
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True)

    class Meta:
        abstract = True

    @property
    def is_open(self) -> bool:
        return self.status in self.OPEN

    def advance(self, *only_if: Q, **changes: Any) -> bool:
        """Saves `changes`. Returns False, and saves nothing, if the work has ended or a condition fails."""
        row = type(self)._default_manager.filter(*only_if, pk=self.pk, status__in=self.OPEN)
        if not row.update(**changes):
            return False
        for name, value in changes.items():
            setattr(self, name, value)
        return True

    def end(self, status: str, note: str = "", *only_if: Q, **changes: Any) -> bool:
        """Ends the work, with `note` as the reason. Only the first ending counts."""
        return self.advance(*only_if, status=status, note=note, ended_at=timezone.now(), **changes)

    def cancel(self, actor: str) -> bool:
        return self.end(self.Status.CANCELLED, f"{actor} cancelled it.")
