"""Finding the release that caused a request to be decided as it was."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

from audit_app.display.labels import Labels
from rules_app.authoring.versions.differences import EntryEdit, entry_edits, moved_rules
from rules_app.authoring.versions.drafts import approvers
from rules_app.gate.versions.behaviour import Contrast
from rules_app.models import Entry, Version
from rules_app.store.labels import labels_of
from rules_app.store.versions import Data, rulebook_of

from .recorded import Recorded
from .replayer import replay

MAX_REPLAYS = 20
MAX_EDITS = 5

_WORDING = ("name", "description", "overrides")


@dataclass(frozen=True)
class Release:
    """A published version, with its authors, its reviewers and its edits.

    The edits are those from its base, or from `since`. If some are of the `rules` that matter to a request,
    only those are shown. `contrast` compares that request's decision with the one before this release.
    """

    version: Version
    rules: frozenset[str | None] = frozenset()
    contrast: Contrast | None = None
    since: Version | None = None

    @cached_property
    def _documents(self) -> tuple[Data, Data]:
        before = self.since or self.version.base or self.version
        return rulebook_of(before).document, rulebook_of(self.version).document

    @cached_property
    def _all_edits(self) -> list[EntryEdit]:
        return [
            edit for edit in entry_edits(*self._documents) if edit.key[0] not in ("scenarios", "invariants")
        ]

    @cached_property
    def edits(self) -> list[EntryEdit]:
        relevant = [edit for edit in self._all_edits if edit.key[0] == "rules" and edit.key[1] in self.rules]
        return relevant or self._all_edits[:MAX_EDITS]

    @property
    def other_edits(self) -> int:
        return len(self._all_edits) - len(self.edits)

    @property
    def moved(self) -> list[str]:
        return [self.labels.of_rule(rule) for rule in sorted(moved_rules(*self._documents))[:MAX_EDITS]]

    @cached_property
    def labels(self) -> Labels:
        """Its labels, and the names of any rules that it removed."""
        own = labels_of(self.version.agent, self.version)
        earlier = {rule["id"]: rule.get("name", "") for rule in self._documents[0]["rules"]}
        return replace(own, rules={**earlier, **own.rules})

    @property
    def otherwise(self) -> str:
        """What the version before it would have done with the request."""
        assert self.contrast
        return self.labels.in_text(", ".join(filter(None, [str(self.contrast.after), self.contrast.note])))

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
    return Release(origin, frozenset([rule]))


def turning_point(recorded: Recorded) -> Release | None:
    """The latest release before which the request would have been decided differently.

    The cause is often an edit of another rule, which no longer matches the request.
    """
    return next(turning_points([recorded]))


def turning_points(records: Iterable[Recorded]) -> Iterator[Release | None]:
    ancestry = cache(_ancestry)
    for recorded in records:
        line = ancestry(recorded.version) if recorded.version and recorded.reached_the_table else []
        yield _turn_in(line[:MAX_REPLAYS], recorded)


def _turn_in(line: list[Version], recorded: Recorded) -> Release | None:
    for version in line:
        earlier = replay(recorded, rulebook_of(version.base)).contrast if version.base else None
        if earlier is None or earlier.result == "unknown":
            break
        if earlier.result == "different" and earlier.before and earlier.after:
            return Release(version, frozenset([earlier.before.rule, earlier.after.rule]), earlier)
    return None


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
