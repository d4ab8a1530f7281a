"""Uploaded transcripts, and what a version makes of their tool calls."""

from django.db import models
from django.utils import timezone

from audit_app.models.progress import Progress

from .agents import Agent, Version


class TranscriptSet(models.Model):
    """The conversations of one uploaded file. They belong to the agent, so any version can replay them."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="transcript_sets")
    name = models.CharField(max_length=100)
    uploaded_by = models.TextField()
    uploaded_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class UploadedTranscript(models.Model):
    """One conversation, unmasked and encrypted. `line` is its line in the file."""

    set = models.ForeignKey(TranscriptSet, models.CASCADE, related_name="transcripts")
    line = models.PositiveIntegerField()
    encrypted = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["set", "line"], name="one_transcript_per_line")]


class TranscriptReplay(Progress):
    """A set's replay under `version`. Its progress counts conversations, and it has come to line `reached`.

    The results hold for any version whose `behaviour` is this one, and no longer for a draft that was edited.
    `skipped` lists the lines whose `context` the version does not accept.
    """

    set = models.ForeignKey(TranscriptSet, models.CASCADE, related_name="replays")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    behaviour = models.CharField(max_length=64)
    reached = models.PositiveIntegerField(default=0)
    skipped = models.JSONField(default=list)


class CallVerdict(models.Model):
    """The verdict on a conversation's `number`th tool call. It has only the rulebook's words, and no values.

    `tool` is empty if the version does not know the tool. `unread` names the state that a call with an
    `effect` needed, and that the agent had not read.
    """

    replay = models.ForeignKey(TranscriptReplay, models.CASCADE, related_name="calls")
    transcript = models.ForeignKey(UploadedTranscript, models.CASCADE, related_name="calls")
    number = models.PositiveIntegerField()
    tool = models.TextField(blank=True)
    verdict = models.CharField(max_length=20)
    rule = models.TextField(blank=True)
    effect = models.BooleanField(default=False)
    unread = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["replay", "transcript", "number"], name="one_verdict_per_call")
        ]
