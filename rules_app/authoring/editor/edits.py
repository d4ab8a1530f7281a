"""Editing a draft. Each edit is applied, validated, logged and made undoable in one transaction.

An invalid edit is rolled back, so a draft is always a valid rulebook and can always be simulated.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import F

from audit_app.recording.events import Change
from rules_app import engine
from rules_app.errors import Refused
from rules_app.gate.sensitive import masked_case
from rules_app.models import Edit, Entry, Version
from rules_app.store.versions import CATALOG_SECTIONS, Data, compile_draft, excerpt, record_on, take_apart

# An entry's name, body and position.
EntryState = dict[str, Any]
# One change to one entry, as stored for undo: its `id` and `section`, and its state `before` and `after`.
EditStep = dict[str, Any]

DELETED = "Someone deleted this while you were editing it."
CHANGED = "Someone changed this while you were editing it."


class StaleEdit(Refused):
    """Someone else changed or deleted the entry after the user loaded it."""


class InvalidEdit(Refused):
    def __init__(self, problems: tuple[engine.Problem, ...]) -> None:
        super().__init__("That would make the rulebook invalid:", tuple(map(str, problems)))
        self.problems = problems


class Editor:
    """Changes a draft's entries, and records each change as a step to undo. Get one from `editing`."""

    def __init__(self, version: Version) -> None:
        self.version = version
        self.summary = ""
        self.steps: list[EditStep] = []
        self.undoable = True

    def get(self, entry_id: int, section: str, token: str | None = None) -> Entry:
        entry = self.version.entries.filter(pk=entry_id, section=section).first()
        if entry is None:
            raise StaleEdit(DELETED)
        if token is not None and token != entry.token:
            raise StaleEdit(CHANGED)
        return entry

    def insert(self, entry: Entry, position: int | None = None) -> Entry:
        """Add an unsaved entry, by default at the end of its section."""
        self._check_name_is_free(entry)
        siblings = self._section(entry)
        count = siblings.count()
        entry.version, entry.position = self.version, count if position is None else min(position, count)
        siblings.filter(position__gte=entry.position).update(position=F("position") + 1)
        entry.save(force_insert=True)
        self._add_step(entry, None, state_of(entry))
        return entry

    def put(self, entry: Entry, name: str, body: str) -> None:
        before = state_of(entry)
        entry.name, entry.body = name, body
        if name != before["name"]:
            self._check_name_is_free(entry)
            if entry.section == "rules":
                self.version.comments.filter(rule=before["name"]).update(rule=name)
        entry.save(update_fields=["name", "body"])
        self._add_step(entry, before, state_of(entry))

    def move(self, entry: Entry, position: int) -> None:
        before, siblings = state_of(entry), self._section(entry)
        position = max(0, min(position, siblings.count() - 1))
        between = siblings.filter(position__range=sorted((position, entry.position))).exclude(pk=entry.pk)
        between.update(position=F("position") + (1 if position < entry.position else -1))
        entry.position = position
        entry.save(update_fields=["position"])
        self._add_step(entry, before, state_of(entry))

    def remove(self, entry: Entry) -> None:
        self._add_step(entry, state_of(entry), None)
        self._section(entry).filter(position__gt=entry.position).update(position=F("position") - 1)
        Entry.objects.filter(pk=entry.pk).delete()

    def _section(self, entry: Entry) -> Any:
        return Entry.objects.filter(version=self.version, section=entry.section)

    def _check_name_is_free(self, entry: Entry) -> None:
        if entry.name and self._section(entry).filter(name=entry.name).exclude(pk=entry.pk).exists():
            message = f"{engine.quote(entry.name)} is taken; choose another"
            raise InvalidEdit((engine.Problem((entry.section, entry.name, "name"), message),))

    def _add_step(self, entry: Entry, before: EntryState | None, after: EntryState | None) -> None:
        self.steps.append({"id": entry.pk, "section": entry.section, "before": before, "after": after})


def state_of(entry: Entry) -> EntryState:
    return {"name": entry.name, "body": entry.body, "position": entry.position}


def lock_open(version: Version) -> None:
    """Lock the version's row and reload `version`. Raises `Refused` if it can no longer be edited."""
    version.refresh_from_db(from_queryset=Version.objects.select_for_update(no_key=True))
    if not version.is_open:
        raise Refused(
            f"Version {version.number} is {version.status}, so it cannot change. Start a new draft from it."
        )


def mark_edited(version: Version, user: Any, summary: str, changes: list[Change]) -> None:
    """Log an edit. It revokes the version's approvals, and bars its author from approving."""
    revoked = sorted(version.approvals.values_list("user__username", flat=True))
    if revoked:
        version.approvals.all().delete()
        changes = [*changes, Change("approvals", revoked, [])]
    if any(change.place.startswith("scenario ") for change in changes):
        catalog = excerpt(version).catalog
        changes = [_masked(catalog, one) if one.place.startswith("scenario ") else one for one in changes]
    version.revision = uuid4()
    if version.status == Version.Status.APPROVED:
        version.status = Version.Status.IN_REVIEW
    version.save(update_fields=["revision", "status", "base"])
    version.editors.add(user)
    record_on(version, user.username, summary, changes)


def _masked(catalog: engine.Catalog, change: Change) -> Change:
    """Mask a change to a scenario, since someone may have typed a real customer's values into it."""
    before, after = (side and masked_case(catalog, side) for side in (change.before, change.after))
    return Change(change.place, before, after)


@contextmanager
def editing(version: Version, user: Any) -> Iterator[Editor]:
    """Make one edit. Set the editor's `summary`, which the change log and undo show."""
    with transaction.atomic():
        lock_open(version)
        editor = Editor(version)
        yield editor
        _validate_and_normalise(editor)
        if steps := [step for step in editor.steps if step["before"] != step["after"]]:
            if editor.undoable:
                Edit.objects.create(version=version, user=user, summary=editor.summary, steps=steps)
            mark_edited(version, user, editor.summary, [_change(step) for step in steps])


def _validate_and_normalise(editor: Editor) -> None:
    """Validate the draft, and store the changed entries in the engine's canonical form."""
    written = {step["id"]: step["after"] for step in editor.steps if step["after"]}
    stored = Entry.objects.filter(version=editor.version)
    entries = list(stored.filter(pk__in=written))
    rules = [entry for entry in entries if entry.section == "rules"]
    try:
        rulebook = _validated(editor, rules)
    except engine.InvalidRulebook as error:
        raise InvalidEdit(error.problems) from None
    tidy = {}
    if len(rules) < len(entries):
        others = take_apart(engine.with_rules(rulebook, (), whole=False).document)
        tidy = {(entry.section, entry.position): entry.body for entry in others}
    for entry in rules:
        rule = rulebook.rules_by_id[str(entry.data["id"])]
        tidy["rules", entry.position] = engine.dump_json(rule.to_data())
    for entry in entries:
        if (body := tidy[entry.section, entry.position]) != entry.body:
            written[entry.pk]["body"] = body
            stored.filter(pk=entry.pk).update(body=body)


def _validated(editor: Editor, rules: list[Entry]) -> engine.Rulebook:
    """The draft, compiled with the written `rules`, and with the others only if the edit can affect them."""
    version, steps = editor.version, editor.steps
    if all(step["section"] == "rules" for step in steps):
        rulebook = excerpt(version, rules)
        if not rulebook.catalog.calls_tools or all(_keeps(step, _what_it_runs) for step in steps):
            return rulebook
    elif all(
        step["section"] == "tables" and _keeps(step, lambda table: table | {"rows": []}) for step in steps
    ):
        return excerpt(version, version.entries.exclude(section__in=(*CATALOG_SECTIONS, "rules")))
    return compile_draft(version)


def _keeps(step: EditStep, part: Callable[[Data], object]) -> bool:
    """Whether a step leaves an entry its name, and that part of its data."""
    sides = (
        side and (side["name"], part(Entry(body=side["body"]).data))
        for side in (step["before"], step["after"])
    )
    before, after = map(engine.dump_json, sides)
    return before == after


def _what_it_runs(rule: Data) -> object:
    """All of a rule that bears on whether a lookup's tool has an effect."""
    return rule.get("when", {}).get("intent"), rule.get("action"), rule.get("fallback")


def _with_rows_by_id(table: Data) -> Data:
    """A value table for the log, in which adding or moving one row does not seem to change those below it."""
    rows = {row.pop("id"): row for row in table.pop("rows", [])}
    return table | {"rows": rows, "order": list(rows)}


def _change(step: EditStep) -> Change:
    before, after = step["before"], step["after"]
    moved = bool(before and after) and before["position"] != after["position"]
    renamed = bool(before and after) and before["name"] != after["name"] and step["section"] != "rules"

    def facts(state: EntryState | None) -> dict[str, Any] | None:
        if state is None:
            return None
        extra = {"row": state["position"] + 1} if moved else {"called": state["name"]} if renamed else {}
        data = Entry(body=state["body"]).data
        return (_with_rows_by_id(data) if step["section"] == "tables" else data) | extra

    state = after or before
    return Change(Entry(section=step["section"], **state).label, facts(before), facts(after))
