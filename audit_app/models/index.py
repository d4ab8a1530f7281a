"""The search index, derived from the events."""

import json
from decimal import Decimal
from urllib.parse import urlencode

from django.db import models

# Flags from this bit up are uncommon, and have an index.
UNCOMMON_FLAGS = 8


class RequestSummary(models.Model):
    """The search index: one row for each request, derived from its events."""

    request_id = models.UUIDField(primary_key=True)
    at = models.DateTimeField()
    agent = models.CharField(max_length=50)
    version = models.PositiveIntegerField()
    conversation = models.TextField()
    intent = models.TextField(blank=True)
    rule = models.CharField(max_length=100, blank=True)
    action = models.TextField(blank=True)
    outcome = models.CharField(max_length=20)
    reason = models.CharField(max_length=20)
    status = models.CharField(max_length=30)
    customer = models.TextField(blank=True)
    trial = models.PositiveBigIntegerField(null=True)
    erased = models.BooleanField(default=False)
    # For a call that was let through, what enforcing would have done. The rule, action, outcome and reason
    # are then those that enforcing would have given. The version is 0 if there was none.
    observed = models.CharField(max_length=20, blank=True, default="")
    level = models.TextField(blank=True, default="")
    effect = models.BooleanField(default=False)
    # JSON that maps each name to its exact number as text, or to its mask token. `largest` is for filtering.
    amounts = models.TextField(blank=True, default="")
    largest = models.FloatField(null=True)
    currency = models.TextField(blank=True, default="")
    flags = models.PositiveIntegerField(default=0)
    milliseconds = models.PositiveBigIntegerField(null=True)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    # Every write except the indexer's marks the row stale and raises its revision.
    stale = models.BooleanField(default=True)
    revision = models.PositiveIntegerField(default=0)
    # The values of the changeable columns when the tallies last counted this row. Empty until first counted.
    counted = models.TextField(blank=True, default="")

    class Meta:
        indexes = [
            models.Index(fields=["-at"], name="requests_by_time"),
            models.Index(fields=["agent", "-at"], name="requests_by_agent"),
            models.Index(
                fields=["trial", "version", "-at"],
                condition=models.Q(trial__isnull=False),
                name="requests_by_trial",
            ),
            models.Index(fields=["agent", "rule", "-at"], name="requests_by_rule"),
            models.Index(fields=["agent", "version", "-at"], name="requests_by_version"),
            models.Index(fields=["agent", "-at"], condition=~models.Q(observed=""), name="requests_observed"),
            models.Index(fields=["status", "-at"], name="requests_by_status"),
            models.Index(
                fields=["-at", "flags"],
                condition=models.Q(flags__gte=UNCOMMON_FLAGS),
                name="requests_flagged",
            ),
            models.Index(fields=["-at"], condition=models.Q(stale=True), name="requests_stale"),
        ]

    @property
    def named_amounts(self) -> list[tuple[str, Decimal | None]]:
        return list(read_amounts(self.amounts).items())


def read_amounts(text: str) -> dict[str, Decimal | None]:
    """Parse the `amounts` column. A masked amount becomes None."""
    amounts = json.loads(text or "{}")
    return {name: None if value.startswith("[") else Decimal(value) for name, value in amounts.items()}


class Term(models.Model):
    """A value that a request can be found by, stored as 64 bits of its keyed hash."""

    class Kind(models.IntegerChoices):
        PLAIN = 0
        MASKED = 1
        APPROVER = 2

    pk = models.CompositePrimaryKey("key", "kind", "request")
    key = models.BigIntegerField()
    kind = models.SmallIntegerField(choices=Kind)
    request = models.ForeignKey(RequestSummary, models.CASCADE, related_name="terms")


class Tally(models.Model):
    """How many of an agent's requests had one `value` of one `facet` during one span of time.

    The span lasts `span` seconds from the Unix time `start`. `total` sums their milliseconds or tokens.
    """

    pk = models.CompositePrimaryKey("agent", "span", "facet", "start", "value")
    agent = models.CharField(max_length=50)
    span = models.IntegerField()
    facet = models.CharField(max_length=20)
    start = models.BigIntegerField()
    value = models.TextField()
    requests = models.BigIntegerField()
    total = models.BigIntegerField()


class Selection(models.Model):
    """A saved set of requests that no filter could find, such as the ones that a backtest changed."""

    agent = models.CharField(max_length=50)
    title = models.TextField()


class Selected(models.Model):
    selection = models.ForeignKey(Selection, models.CASCADE, related_name="members", db_index=False)
    request = models.ForeignKey(RequestSummary, models.CASCADE, related_name="selected")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["selection", "request"], name="selected_once")]


class SavedSearch(models.Model):
    """One person's named filters. `filters` is JSON that maps each to its values."""

    owner = models.CharField(max_length=150)
    name = models.TextField()
    agent = models.CharField(max_length=50, blank=True)
    filters = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_search_per_name")]

    @property
    def query(self) -> str:
        return urlencode(json.loads(self.filters), doseq=True)

    @property
    def sought(self) -> str:
        """Its typed values as JSON, for an erasure. The search box ignores case, and may hold a customer."""
        filters = json.loads(self.filters)
        cases = (str, str.lower, str.upper, str.title)
        searched = [case(text) for text in filters.get("q", ()) for case in cases]
        people = [*filters.get("customer", ()), *searched]
        return json.dumps({"customer": people, "conversation": filters.get("conversation", [])})
