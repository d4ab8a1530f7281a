"""Finding the release that caused a request to be decided as it was."""

from dataclasses import dataclass

from rules_app.authoring.versions.differences import EntryEdit, entry_edits
from rules_app.authoring.versions.drafts import approvers
from rules_app.gate.versions.behaviour import Contrast
from rules_app.models import Entry, Version
from rules_app.store.versions import Data, rulebook_of

from .recorded import Recorded
from .replayer import replay

MAX_REPLAYS = 20
MAX_EDITS = 5

_WORDING = ("name", "description", "overrides")


@dataclass(frozen=True)
class Release:
    """A published version, with its authors, its reviewers and the edits that matter to the request."""

    version: Version
    edits: list[EntryEdit]
    contrast: Contrast | None = None

    @property
    def authors(self) -> list[str]:
        return sorted(self.version.editors.values_list("username", flat=True)) or [self.version.created_by]

    @property
    def reviewers(self) -> list[str]:
        return approvers(self.version)


def rule_origin(recorded: Recorded) -> Release | None:
    """The release that last changed the deciding rule, other than in its name or description."""
    rule = recorded.decision.rule
    if rule is None or recorded.version is None:
        return None
    line = _ancestry(recorded.version)
    entries = Entry.objects.filter(version__in=line, section="rules", name=rule)
    bodies = {entry.version_id: _substance(entry.data) for entry in entries}
    changing = (version for version in line if bodies.get(version.base_id or 0) != bodies.get(version.pk))
    origin = next(changing, line[-1])
    return Release(origin, [edit for edit in _edits(origin) if edit.key == ("rules", rule)])


def turning_point(recorded: Recorded) -> Release | None:
    """The latest release before which the request would have been decided differently.

    The cause is often an edit of another rule, which no longer matches the request.
    """
    for version in _ancestry(recorded.version)[:MAX_REPLAYS] if recorded.version else ():
        earlier = replay(recorded, rulebook_of(version.base)).contrast if version.base else None
        if earlier is None or earlier.result == "unknown":
            break
        if earlier.result == "different" and earlier.before and earlier.after:
            involved = {("rules", earlier.before.rule), ("rules", earlier.after.rule)}
            edits = _edits(version)
            relevant = [edit for edit in edits if edit.key in involved]
            return Release(version, relevant or edits[:MAX_EDITS], earlier)
    return None


def release_of(version: Version) -> Release:
    return Release(version, _edits(version)[:MAX_EDITS])


def descendants(version: Version) -> list[int]:
    """The numbers of a version and of all published versions that descend from it."""
    found = {version.pk: version.number}
    published = version.agent.versions.filter(status=Version.Status.PUBLISHED).order_by("published_at")
    for pk, base_id, number in published.values_list("pk", "base", "number"):
        if base_id in found:
            found[pk] = number
    return list(found.values())


def _ancestry(version: Version) -> list[Version]:
    published = {row.pk: row for row in version.agent.versions.filter(status=Version.Status.PUBLISHED)}
    line = [published[version.pk]]
    while line[-1].base_id in published:
        line[-1].base = published[line[-1].base_id or 0]
        line.append(line[-1].base)
    return line


def _substance(rule: Data) -> Data:
    return {key: value for key, value in rule.items() if key not in _WORDING}


def _edits(version: Version) -> list[EntryEdit]:
    if version.base is None:
        return []
    edits = entry_edits(rulebook_of(version.base).document, rulebook_of(version).document)
    return [edit for edit in edits if edit.key[0] not in ("scenarios", "invariants")]
