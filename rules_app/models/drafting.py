"""Rules that a model drafts for clauses of a version's policy."""

from django.db import models

from audit_app.models.progress import Progress

from .agents import Version


class Drafting(Progress):
    """One run of “Draft rules”. Its progress counts clauses, and `questions` counts what the model was asked.

    `rulebook` is a copy of the draft's document without its scenarios, because the draft may be edited
    meanwhile.
    """

    version = models.ForeignKey(Version, models.CASCADE, related_name="draftings")
    rulebook = models.TextField()
    provider = models.CharField(max_length=100)
    questions = models.PositiveIntegerField(default=0)
    tokens = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return f"drafting {self.pk}"


class DraftedClause(models.Model):
    """A clause, as it was worded then, and how drafting for it went.

    `answer` is the model's last answer, and `faults` what was wrong with it. `usable` is its last answer that
    could be proposed. `effects` and `findings` are what the proposals would change and cause.
    """

    drafting = models.ForeignKey(Drafting, models.CASCADE, related_name="clauses")
    name = models.CharField(max_length=100)
    text = models.TextField()
    rounds = models.PositiveSmallIntegerField(default=0)
    done = models.BooleanField(default=False)
    answer = models.TextField(blank=True)
    faults = models.JSONField(default=list)
    usable = models.TextField(blank=True)
    note = models.TextField(blank=True)
    effects = models.JSONField(default=list)
    findings = models.JSONField(default=list)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"clause {self.name}"


class ProposedEntry(models.Model):
    """A field, value table, rule or scenario that a model proposed. A rule goes `above` the rule named there.

    `reads` names the fields and tables that it uses. It counts as accepted while the draft has the entry
    `accepted_as`, so undoing the edit opens it again.
    """

    clause = models.ForeignKey(DraftedClause, models.CASCADE, related_name="proposals")
    section = models.CharField(max_length=20)
    name = models.CharField(max_length=100)
    body = models.TextField()
    above = models.CharField(max_length=100, blank=True)
    words = models.TextField()
    reads = models.JSONField(default=list)
    accepted_as = models.BigIntegerField(null=True)
    dismissed = models.BooleanField(default=False)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.section} {self.name}"
