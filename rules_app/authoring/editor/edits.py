"""One edit of a draft: applied, checked, recorded and made undoable, or else not made at all.

A draft is therefore always a valid rulebook, and can always be simulated.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import F

from audit_app.recording.events import Change, record_change
from rules_app import engine
from rules_app.errors import Refused
from rules_app.gate.sensitive import masked_case
from rules_app.models import Edit, Entry, Version
from rules_app.store.versions import assemble, excerpt, take_apart

Step = dict[str, Any]


class Stale(Refused):
    """Someone else changed or deleted the entry since the editor saw it."""


class Invalid(Refused):
    def __init__(self, problems: tuple[engine.Problem, ...]) -> None:
        super().__init__("That would make the rulebook invalid:", tuple(map(str, problems)))
        self.problems = problems


class Editor:
    def __init__(self, version: Version) -> None:
        self.version = version
        self.summary = ""
        self.steps: list[Step] = []
        self.undoable = True

    def get(self, entry_id: int, section: str, token: str | None = None) -> Entry:
        entry = self.version.entries.filter(pk=entry_id, section=section).first()
        if entry is None:
            raise Stale("Someone deleted this while you were editing it.")
        if token is not None and token != entry.token:
            raise Stale("Someone changed this while you were editing it.")
        return entry

    def insert(self, entry: Entry, position: int | None = None) -> Entry:
        """Add an unsaved entry, by default at the end of its section."""
        self._check_free(entry)
        siblings = self._section(entry)
        count = siblings.count()
        entry.version, entry.position = self.version, count if position is None else min(position, count)
        siblings.filter(position__gte=entry.position).update(position=F("position") + 1)
        entry.save(force_insert=True)
        self._note(entry, None, state_of(entry))
        return entry

    def put(self, entry: Entry, name: str, body: str) -> None:
        before = state_of(entry)
        entry.name, entry.body = name, body
        if name != before["name"]:
            self._check_free(entry)
            if entry.section == "rules":
                self.version.comments.filter(rule=before["name"]).update(rule=name)
        entry.save(update_fields=["name", "body"])
        self._note(entry, before, state_of(entry))

    def move(self, entry: Entry, position: int) -> None:
        before, siblings = state_of(entry), self._section(entry)
        position = max(0, min(position, siblings.count() - 1))
        between = siblings.filter(position__range=sorted((position, entry.position))).exclude(pk=entry.pk)
        between.update(position=F("position") + (1 if position < entry.position else -1))
        entry.position = position
        entry.save(update_fields=["position"])
        self._note(entry, before, state_of(entry))

    def remove(self, entry: Entry) -> None:
        self._note(entry, state_of(entry), None)
        self._section(entry).filter(position__gt=entry.position).update(position=F("position") - 1)
        Entry.objects.filter(pk=entry.pk).delete()

    def _section(self, entry: Entry) -> Any:
        return Entry.objects.filter(version=self.version, section=entry.section)

    def _check_free(self, entry: Entry) -> None:
        if entry.name and self._section(entry).filter(name=entry.name).exclude(pk=entry.pk).exists():
            message = f"{engine.quote(entry.name)} is taken; choose another"
            raise Invalid((engine.Problem((entry.section, entry.name, "name"), message),))

    def _note(self, entry: Entry, before: Step | None, after: Step | None) -> None:
        self.steps.append({"id": entry.pk, "section": entry.section, "before": before, "after": after})


def state_of(entry: Entry) -> Step:
    return {"name": entry.name, "body": entry.body, "position": entry.position}


def lock_open(version: Version) -> None:
    """Take the version's row for this transaction, and bring `version` up to date."""
    version.refresh_from_db(from_queryset=Version.objects.select_for_update(no_key=True))
    if not version.is_open:
        raise Refused(
            f"Version {version.number} is {version.status}, so it cannot change. Start a new draft from it."
        )


def mark_edited(version: Version, user: Any, summary: str, changes: list[Change]) -> None:
    """An edit revokes approvals, and bars its author from approving."""
    revoked = sorted(version.approvals.values_list("user__username", flat=True))
    if revoked:
        version.approvals.all().delete()
        changes = [*changes, Change("approvals", revoked, [])]
    changes = [
        _masked(version, change) if change.place.startswith("scenario ") else change for change in changes
    ]
    version.revision = uuid4()
    if version.status == Version.Status.APPROVED:
        version.status = Version.Status.IN_REVIEW
    version.save(update_fields=["revision", "status", "base"])
    version.editors.add(user)
    record_change(
        actor=user.username,
        summary=summary,
        agent=version.agent.slug,
        version=version.number,
        changes=changes,
    )


def _masked(version: Version, change: Change) -> Change:
    """Someone may have typed a real customer's values into a scenario."""
    catalog = excerpt(version).catalog
    before, after = (side and masked_case(catalog, side) for side in (change.before, change.after))
    return Change(change.place, before, after)


@contextmanager
def editing(version: Version, user: Any) -> Iterator[Editor]:
    with transaction.atomic():
        lock_open(version)
        editor = Editor(version)
        yield editor
        _check_and_tidy(editor)
        if steps := [step for step in editor.steps if step["before"] != step["after"]]:
            if editor.undoable:
                Edit.objects.create(version=version, user=user, summary=editor.summary, steps=steps)
            mark_edited(version, user, editor.summary, [_change(step) for step in steps])


def _check_and_tidy(editor: Editor) -> None:
    """Store the touched entries as the engine writes them. Rules alone are checked without the rest."""
    written = {step["id"]: step["after"] for step in editor.steps if step["after"]}
    rules_only = all(step["section"] == "rules" for step in editor.steps)
    stored = Entry.objects.filter(version=editor.version)
    entries = list(stored.filter(pk__in=written) if rules_only else stored)
    try:
        rulebook = excerpt(editor.version, entries) if rules_only else engine.build(assemble(entries))
    except engine.InvalidRulebook as error:
        raise Invalid(error.problems) from None
    tidy = {(entry.section, entry.position): entry.body for entry in take_apart(rulebook.document)}
    for index, entry in enumerate(entries):
        body = tidy[entry.section, index if rules_only else entry.position]
        if entry.pk in written and body != entry.body:
            written[entry.pk]["body"] = body
            stored.filter(pk=entry.pk).update(body=body)


def _change(step: Step) -> Change:
    before, after = step["before"], step["after"]
    moved = bool(before and after) and before["position"] != after["position"]
    renamed = bool(before and after) and before["name"] != after["name"] and step["section"] != "rules"

    def facts(state: Step | None) -> dict[str, Any] | None:
        if state is None:
            return None
        extra = {"row": state["position"] + 1} if moved else {"called": state["name"]} if renamed else {}
        return Entry(body=state["body"]).data | extra

    state = after or before
    return Change(Entry(section=step["section"], **state).label, facts(before), facts(after))
