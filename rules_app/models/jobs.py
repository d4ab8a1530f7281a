"""The job queue, the schedule of recurring jobs, and the processes that run them."""

from django.db import models
from django.utils import timezone


class Job(models.Model):
    """One piece of queued work, deleted when it is done. `subject` is an id, never content.

    While a process runs it, `due_at` is when that process's `lease` ends. A job that has failed too often
    keeps its `error`, and its `due_at` becomes null.
    """

    kind = models.CharField(max_length=50)
    subject = models.CharField(max_length=100)
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    lease = models.UUIDField(null=True)
    failures = models.PositiveSmallIntegerField(default=0)
    announced_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.kind} {self.subject}"


class Chore(models.Model):
    """When a recurring kind of job is next due to start."""

    kind = models.CharField(max_length=50, primary_key=True)
    due_at = models.DateTimeField()


class Process(models.Model):
    """A server or worker, as of its last heartbeat. `calls` says how its calls to other systems went."""

    class Role(models.TextChoices):
        SERVER = "server"
        WORKER = "worker"

    name = models.CharField(max_length=300, primary_key=True)
    role = models.CharField(max_length=10, choices=Role)
    seen_at = models.DateTimeField()
    memory = models.PositiveBigIntegerField(null=True)
    calls = models.JSONField(default=list)
