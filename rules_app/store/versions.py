"""Stored versions: a rulebook as rows and back, what is computed from it, and recording changes to it."""

from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from threading import Lock
from typing import Any, Generic, TypeVar
from uuid import UUID

from audit_app.recording.events import Change, record_change
from rules_app import engine
from rules_app.errors import Refused
from rules_app.models import Entry, Version

SECTIONS = (*engine.NAMED_SECTIONS, *engine.LISTED_SECTIONS)
CATALOG_SECTIONS = ("settings", "policy", *engine.NAMED_SECTIONS)
_DRAFTS_KEPT = 8
_ONLY_SHOWN = {"intents": "label", "fields": "label", "tables": "label", "lookups": "sample"}

Data = dict[str, Any]
_Stored = tuple[str, str, str]  # An entry's section, name and body.
T = TypeVar("T")


class PerRevision(Generic[T]):
    """Caches a function of a version until the version is edited, which changes its revision."""

    def __init__(self, compute: Callable[[Version], T], size: int) -> None:
        self._compute, self._size = compute, size
        self._cache: OrderedDict[UUID, T] = OrderedDict()
        self._lock = Lock()

    def __call__(self, version: Version) -> T:
        with self._lock:
            if version.revision in self._cache:
                self._cache.move_to_end(version.revision)
                return self._cache[version.revision]
        result = self._compute(version)
        # If an edit landed meanwhile, the result belongs to another revision.
        if Version.objects.filter(pk=version.pk, revision=version.revision).exists():
            with self._lock:
                self._cache[version.revision] = result
                if len(self._cache) > self._size:
                    self._cache.popitem(last=False)
        return result


def assemble(entries: Iterable[Entry]) -> Data:
    """Builds a document from entries. Every section is present, so the engine infers none."""
    document: Data = {key: {} if key in engine.NAMED_SECTIONS else [] for key in SECTIONS}
    for entry in entries:
        if entry.section == "settings":
            document |= entry.data
        elif entry.section in engine.NAMED_SECTIONS:
            document[entry.section][entry.name] = entry.data
        else:
            document[entry.section].append(entry.data)
    return document


def take_apart(document: Data) -> Iterator[Entry]:
    """Splits a validated document into unsaved entries."""
    settings = {key: value for key, value in document.items() if key not in SECTIONS}
    yield Entry(section="settings", position=0, body=engine.dump_json(settings))
    for section in SECTIONS:
        parts = document.get(section, [])
        named = parts.items() if isinstance(parts, dict) else ((part.get("id", ""), part) for part in parts)
        for position, (name, part) in enumerate(named):
            yield Entry(section=section, name=name, position=position, body=engine.dump_json(part))


def excerpt(version: Version, rules: Iterable[Entry] = ()) -> engine.Rulebook:
    """Compiles the version's catalog with only `rules`, so the cost does not grow with the table."""
    return engine.build(assemble([*version.entries.filter(section__in=CATALOG_SECTIONS), *rules]))


def _compile(version: Version) -> engine.Rulebook:
    return engine.build(assemble(Entry.objects.filter(version=version)))


def without_rows(table: str) -> str:
    """A value table's stored text without its rows, which leaves all that makes a rule on it valid."""
    return engine.dump_json(Entry(body=table).data | {"rows": []})


def _build(stored: Iterable[_Stored]) -> engine.Rulebook:
    return engine.build(
        assemble(Entry(section=section, name=name, body=body) for section, name, body in stored)
    )


@dataclass(frozen=True)
class _Compiled:
    """A compiled draft. `rules` are keyed by their stored text, and `others` are all the other entries."""

    version: int
    rulebook: engine.Rulebook
    rules: dict[str, engine.Rule]
    others: list[_Stored]

    def base_for(self, others: list[_Stored]) -> engine.Rulebook | None:
        """A rulebook of these other entries that can take the compiled rules, if they still hold."""
        if others == self.others:
            return self.rulebook
        if len(others) == len(self.others) and all(
            old[:2] == new[:2] and new[0] == "tables" and without_rows(old[2]) == without_rows(new[2])
            for old, new in zip(self.others, others, strict=True)
            if old != new
        ):
            return engine.with_tables_of(self.rulebook, _build(others))
        return None


class _DraftCompiler:
    """Compiles drafts. After edits to rules and to the rows of value tables, it keeps the unchanged rules."""

    def __init__(self) -> None:
        self._recent: deque[_Compiled] = deque(maxlen=_DRAFTS_KEPT)

    def __call__(self, version: Version) -> engine.Rulebook:
        rows = list(Entry.objects.filter(version=version).values_list("section", "name", "body"))
        bodies = [body for section, _, body in rows if section == "rules"]
        others = [row for row in rows if row[0] != "rules"]
        for last in self._recent.copy():
            if last.version == version.pk and (base := last.base_for(others)):
                rules = (last.rules.get(body) or Entry(body=body).data for body in bodies)
                rulebook = engine.with_rules(base, rules)
                break
        else:
            rulebook = _build(rows)
        by_body = dict(zip(bodies, rulebook.rules, strict=True))
        self._recent.appendleft(_Compiled(version.pk, rulebook, by_body, others))
        return rulebook


# Drafts change often, so they have their own cache and cannot evict a live version.
_published = PerRevision(_compile, size=128)
_drafts = PerRevision(_DraftCompiler(), size=_DRAFTS_KEPT)


@cache
def _no_rules() -> engine.Rulebook:
    return engine.build({"fields": {}, "rules": []})


def rulebook_of(version: Version | None) -> engine.Rulebook:
    """A call that was observed with no version has an empty rulebook."""
    if version is None:
        return _no_rules()
    return (_published if version.status == Version.Status.PUBLISHED else _drafts)(version)


analysis_of = PerRevision(lambda version: engine.analyze(rulebook_of(version)), size=16)


def refuse_if_blocked(analysis: engine.Analysis) -> None:
    if analysis.blocking:
        raise Refused(
            "It cannot be published until these are fixed:", tuple(f.message for f in analysis.blocking)
        )


def _behaviour(version: Version) -> str:
    document: Data = engine.without_policy(rulebook_of(version).document) | {
        "scenarios": [],
        "invariants": [],
    }
    for section in document.keys() & _ONLY_SHOWN:
        document[section] = {
            name: {key: value for key, value in entry.items() if key != _ONLY_SHOWN[section]}
            for name, entry in document[section].items()
        }
    return sha256(engine.dump_json(document, sort_keys=True).encode()).hexdigest()


# A digest of how a version decides. Checks, labels, samples and the written policy change no decision.
behaviour_of = PerRevision(_behaviour, size=128)


def record_on(version: Version, actor: str, summary: str, changes: Sequence[Change] = ()) -> None:
    """Adds an entry about this version to the change log."""
    record_change(
        actor=actor, agent=version.agent.slug, version=version.number, summary=summary, changes=changes
    )
