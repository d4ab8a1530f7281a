"""Every change to an incident.

Typed text may name a customer, so the record notes that the text changed but not what it says. A function
that refuses a change raises `ValidationError` and changes nothing.
"""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit_app.display.plurals import counted
from audit_app.models import RequestSummary
from audit_app.models.incidents import Gathered, Incident, Note
from audit_app.recording.events import Change, record_change
from audit_app.recording.masks import without_personal_values
from audit_app.search.releases import releases_of

from .replays import replays

MAX_AT_ONCE = 5000
NEVER_RELEASED = "Version %(value)s has never been live or a canary."
# What the record calls each of the findings.
_NAMES = {
    "title": "title",
    "cause": "cause",
    "cause_words": "cause",
    "caused_in": "version that caused it",
    "mended_in": "version with the fix",
}


@transaction.atomic
def open_incident(*, actor: str, agent: str, title: str) -> Incident:
    incident = Incident.objects.create(agent=agent, title=without_personal_values(title), opened_by=actor)
    _record(incident, actor, f"Opened {incident}")
    return incident


@transaction.atomic
def add_requests(*, actor: str, incident: Incident, requests: QuerySet[RequestSummary]) -> int:
    """Add those of the requests that belong to the incident's agent, and return how many were new."""
    incident = _lock_open(incident)
    ids = list(requests.filter(agent=incident.agent).values_list("pk", flat=True)[: MAX_AT_ONCE + 1])
    if len(ids) > MAX_AT_ONCE:
        raise ValidationError(f"At most {MAX_AT_ONCE:,} requests can be added at once. Narrow the filters.")
    new = set(ids) - set(incident.gathered.values_list("request_id", flat=True))
    if new:
        Gathered.objects.bulk_create(Gathered(incident=incident, request_id=pk) for pk in new)
        summary = f"Added {counted(len(new), 'request')} to {incident}"
        _record(incident, actor, summary, [Change("requests", None, sorted(map(str, new)))])
    return len(new)


@transaction.atomic
def remove_request(*, actor: str, incident: Incident, request_id: UUID) -> None:
    if _lock_open(incident).gathered.filter(request_id=request_id).delete()[0]:
        change = Change("requests", [str(request_id)], None)
        _record(incident, actor, f"Took a request out of {incident}", [change])


@transaction.atomic
def add_note(*, actor: str, incident: Incident, text: str) -> None:
    Note.objects.create(incident=incident, author=actor, text=without_personal_values(text))
    _record(incident, actor, f"Added a note to {incident}")


def note_cause(*, actor: str, incident: Incident) -> None:
    """Name the version that a replay blames, unless one is named. It stays once the requests are erased.

    Replaying takes time, so call it outside a transaction.
    """
    if incident.caused_in is None and (number := replays[0].likely_cause(incident)):
        with transaction.atomic():
            if Incident.objects.filter(pk=incident.pk, caused_in=None).update(caused_in=number):
                change = Change(_NAMES["caused_in"], None, number)
                _record(incident, actor, f"A replay traced {incident} to version {number}", [change])


def state_findings(
    *,
    actor: str,
    incident: Incident,
    revision: int,
    title: str,
    cause: str,
    cause_words: str,
    caused_in: int | None,
    mended_in: int | None,
) -> None:
    """Save the title, cause and fix, unless the incident has changed since the user's `revision`.

    A fix is checked by replaying, which takes time, so call it outside a transaction.
    """
    title, cause_words = without_personal_values([title, cause_words])
    versions = {"caused_in": caused_in, "mended_in": mended_in}
    released = {None, *(release.number for release in releases_of(incident.agent))}
    for name, number in versions.items():
        if number not in {*released, getattr(incident, name)}:
            raise ValidationError({name: NEVER_RELEASED % {"value": number}})
    if mended_in and (cause, caused_in, mended_in) != (
        incident.cause,
        incident.caused_in,
        incident.mended_in,
    ):
        is_both = mended_in == caused_in and f"Version {mended_in} cannot be both the cause and the fix."
        if why := is_both or replays[0].why_no_fix(incident, mended_in, cause):
            raise ValidationError({"mended_in": why})
    _save_findings(
        actor, incident, revision, {"title": title, "cause": cause, "cause_words": cause_words} | versions
    )


@transaction.atomic
def _save_findings(actor: str, incident: Incident, revision: int, new: dict[str, Any]) -> None:
    old = _lock_open(incident)
    if old.revision != revision:
        raise ValidationError(
            "Someone changed this incident while you were writing, so nothing was saved. "
            "Compare the current findings with your text, and save again to replace them.",
            code="stale",
        )
    changed = {name: value for name, value in new.items() if getattr(old, name) != value}
    if not changed:
        return
    Incident.objects.filter(pk=old.pk).update(**changed, revision=revision + 1)
    changes = [
        Change(_NAMES[name], getattr(old, name) or None, changed[name] or None)
        for name in ("cause", "caused_in", "mended_in")
        if name in changed
    ]
    what = " and the ".join(dict.fromkeys(_NAMES[name] for name in changed))
    _record(old, actor, f"Changed the {what} of {old}", changes)


@transaction.atomic
def set_closed(*, actor: str, incident: Incident, closed: bool) -> None:
    to_change = Incident.objects.filter(pk=incident.pk, closed_at__isnull=closed)
    if to_change.update(closed_at=timezone.now() if closed else None):
        _record(incident, actor, f"{'Closed' if closed else 'Reopened'} {incident}")


def _lock_open(incident: Incident) -> Incident:
    locked = Incident.objects.select_for_update(no_key=True).get(pk=incident.pk)
    if locked.closed_at:
        raise ValidationError("This incident is closed. Reopen it to change it.")
    return locked


def _record(incident: Incident, actor: str, summary: str, changes: Sequence[Change] = ()) -> None:
    record_change(actor=actor, agent=incident.agent, summary=summary, changes=changes)
